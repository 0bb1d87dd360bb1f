//! A test of one field of an entity, as a search has it.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use precast_core::catalog::Catalog;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::{Part, Step};
use serde::Deserialize;

use super::json::{self, Answer};
use super::names;
use crate::world::World;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Relation {
    #[default]
    Is,
    IsNot,
    Below,
    AtMost,
    Above,
    AtLeast,
    Contains,
}

/// A test of one field.
pub(super) struct Condition {
    pub component: usize,
    pub path: Arc<[Step]>,
    /// `None` if the field need only be there.
    test: Option<(Relation, Value)>,
    /// The verdict on bytes that have been met, since naming a value is slow and most are repeats.
    known: HashMap<Vec<u8>, bool>,
}

impl Condition {
    /// With an empty `value`, the field need only be there.
    pub fn new(field: &str, relation: Relation, value: &str, catalog: &Catalog) -> Answer<Self> {
        let path =
            Step::parse(field).ok_or_else(|| format!("`{field}` is not the path of a field"))?;
        json::check_depth(path.len())?;
        let (component, path) = Step::find_id(&path, |id| catalog.model().component(id))
            .ok_or_else(|| format!("`{field}` does not start with a component"))?;
        let test = (!value.is_empty()).then(|| (relation, json::typed(value)));
        // The page shows a component of one field as that field.
        let path = match &catalog.model().components()[component].record.fields[..] {
            [only] if path.is_empty() && test.is_some() => &[Step::Member(only.name.id.clone())],
            _ => path,
        };
        Ok(Self { component, path: path.into(), test, known: HashMap::new() })
    }

    pub fn holds(&mut self, world: &World, entity: Entity) -> bool {
        let Some(whole) = world.state.store.part(entity, self.component) else { return false };
        let path = self.path.clone();
        let (part, rest) = whole.narrow(&path);
        self.accepts(world, part, rest)
    }

    /// Tests the field that lies `rest` on from a part.
    #[inline]
    pub fn accepts(&mut self, world: &World, part: Part<'_>, rest: &[Step]) -> bool {
        const MOST_KNOWN: usize = 1024;
        match &self.test {
            // Every entity has every list, so having one means having items.
            None if rest.is_empty() => {
                return !matches!(part, Part::List(.., []) | Part::Items(.., []));
            }
            Some((relation, wanted))
                if rest.is_empty() && !matches!(relation, Relation::Contains) =>
            {
                if let Some(order) = part.compare(wanted) {
                    return relation.accepts(Some(order));
                }
            }
            _ => {}
        }
        if let Some(&verdict) = self.known.get(part.bytes()) {
            return verdict;
        }
        let passes =
            |value: Value| self.test.as_ref().is_none_or(|(it, wanted)| it.holds(&value, wanted));
        let verdict = names::export(world, part, rest).is_some_and(passes);
        // Bytes say all only when they are of the field itself, and not of whichever variant the path stopped in.
        if rest.is_empty() && self.known.len() < MOST_KNOWN {
            self.known.insert(part.bytes().into(), verdict);
        }
        verdict
    }
}

impl Relation {
    fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Is | Self::Contains => order == Some(Ordering::Equal),
            Self::IsNot => order != Some(Ordering::Equal),
            Self::Below => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Above => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }

    fn holds(self, value: &Value, wanted: &Value) -> bool {
        let text =
            |value: &Value| value.as_str().map_or_else(|| format!("{value:#}"), String::from);
        let (own, wanted_text) = (text(&json::plain(value)), text(wanted));
        if let Self::Contains = self {
            return own.contains(&wanted_text);
        }
        let is_its_link = value.get("$entity").is_some_and(|handle| {
            handle == wanted || own.split_once('/').is_some_and(|(_, id)| id == wanted_text)
        });
        let numbers = value.as_f64().zip(wanted.as_f64());
        self.accepts(match numbers {
            Some((own, wanted)) => own.partial_cmp(&wanted),
            None => (is_its_link || own == wanted_text).then_some(Ordering::Equal),
        })
    }
}
