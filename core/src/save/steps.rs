//! The hash after each step of the tick before a save, by which `desync` names a system.

use super::format::SavedItems;
use super::{Saved, Saver};

pub(super) const SECTION: &str = "steps";

impl Saver<'_> {
    /// Adds the name of each step and the hash after it. The first entry has the hash before any step.
    pub fn add_steps(&mut self, steps: &[(&str, u64)]) {
        let (names, hashes) = steps.iter().map(|&(name, hash)| (name.to_owned(), hash)).unzip();
        let fields =
            [("names", SavedItems::Texts(names)), ("hashes", SavedItems::Integers(hashes))];
        self.add_section(SECTION, fields);
    }
}

impl Saved {
    fn steps(&self) -> Option<Vec<(&str, u64)>> {
        let mut fields = self.fields_of(SECTION).map(|field| &field.items);
        let (SavedItems::Texts(names), SavedItems::Integers(hashes)) =
            (fields.next()?, fields.next()?)
        else {
            return None;
        };
        Some(names.iter().map(String::as_str).zip(hashes.iter().copied()).collect())
    }

    /// The first step after which two runs differed, if both saves have their steps and the tick began alike.
    pub(super) fn first_differing_step(&self, other: &Self) -> Option<String> {
        first_differing(&self.steps()?, &other.steps()?).map(String::from)
    }
}

/// Only the steps that changed something are compared, since two builds may not have the same systems.
fn first_differing<'a>(ours: &[(&'a str, u64)], theirs: &[(&'a str, u64)]) -> Option<&'a str> {
    if ours.first()?.1 != theirs.first()?.1 {
        return None;
    }
    let [ours, theirs] = [ours, theirs].map(|steps| {
        let pairs = steps.windows(2).enumerate().filter(|(_, pair)| pair[0].1 != pair[1].1);
        Vec::from_iter(pairs.map(|(position, pair)| (position, pair[1].0, pair[1].1)))
    });
    let alike = ours.iter().zip(&theirs).take_while(|(a, b)| a.2 == b.2).count();
    ours.get(alike).into_iter().chain(theirs.get(alike)).min().map(|&(_, name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_step_that_did_something_else_is_named() {
        let run = [("", 1), ("walk", 2), ("idle", 2), ("fight", 3)];
        let differing = |other: &[_]| [first_differing(&run, other), first_differing(other, &run)];
        assert_eq!(differing(&run), [None; 2]);
        assert_eq!(
            differing(&[("", 1), ("walk", 2), ("idle", 2), ("fight", 9)]),
            [Some("fight"); 2]
        );
        assert_eq!(
            differing(&[("", 1), ("walk", 2), ("idle", 8), ("fight", 9)]),
            [Some("idle"); 2]
        );
        assert_eq!(
            differing(&[("", 1), ("log", 1), ("walk", 2), ("fight", 9)]),
            [Some("fight"); 2]
        );
        assert_eq!(differing(&[("", 7), ("walk", 8)]), [None; 2]);
    }
}
