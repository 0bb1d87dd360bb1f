//! The way to a field, such as `transform.position[1]`.

use std::fmt::Write;

use crate::schema::value::Value;

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// To a field, by its id.
    Member(String),
    /// To an item, or to a lane of a vector.
    Index(usize),
}

impl Step {
    /// Reads a path as `desync` prints one. `None` if it is empty or malformed.
    pub fn parse(text: &str) -> Option<Vec<Self>> {
        let mut steps = Vec::new();
        for part in text.split('.') {
            let mut pieces = part.split('[');
            steps.push(Self::Member(pieces.next().filter(|id| !id.is_empty())?.into()));
            for index in pieces {
                steps.push(Self::Index(index.strip_suffix(']')?.parse().ok()?));
            }
        }
        Some(steps)
    }

    /// The reverse of `parse`.
    pub fn spell(path: &[Self]) -> String {
        let mut text = String::new();
        for step in path {
            _ = match step {
                Self::Member(id) if text.is_empty() => write!(text, "{id}"),
                Self::Member(id) => write!(text, ".{id}"),
                Self::Index(index) => write!(text, "[{index}]"),
            };
        }
        text
    }

    /// What `find` makes of the id that a path starts with, and the rest of the path. An id may have dots in it, and
    /// so take several steps. The longest wins.
    pub fn find_id<T>(path: &[Self], find: impl Fn(&str) -> Option<T>) -> Option<(T, &[Self])> {
        let members = path.iter().take_while(|step| matches!(step, Self::Member(_))).count();
        (1..=members).rev().find_map(|len| Some((find(&Self::spell(&path[..len]))?, &path[len..])))
    }

    /// What lies at the end of a path through a value.
    pub fn follow<'v>(path: &[Self], value: &'v Value) -> Option<&'v Value> {
        path.iter().try_fold(value, |value, step| match step {
            Self::Member(id) => value.get(id),
            Self::Index(index) => value.as_list()?.get(*index),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_spelt_as_it_was_read() {
        for text in ["a", "transform.position[1]", "grids.ground[3][4]", "a[0].b"] {
            assert_eq!(Step::spell(&Step::parse(text).unwrap()), text);
        }
        for text in ["", "a.", "a..b", "[1]", "a[", "a[x]", "a[-1]", "a[1]b"] {
            assert_eq!(Step::parse(text), None, "{text}");
        }
    }

    #[test]
    fn the_longest_id_wins() {
        let path = Step::parse("game.health.points[0]").unwrap();
        let find = |id: &str| ["game", "game.health"].iter().position(|known| *known == id);
        assert_eq!(Step::find_id(&path, find), Some((1, &path[2..])));
    }
}
