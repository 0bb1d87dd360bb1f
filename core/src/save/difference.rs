//! Finds where two states part: the way to the cause of a desync.

use std::collections::BTreeMap;
use std::fmt;

use super::Saved;
use crate::schema::value::Value;

/// The first thing that two saves disagree about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// How many ticks the first had run.
    pub tick: u64,
    /// The entity, as `dump` names it, if it is in one.
    pub entity: Option<String>,
    /// That entity's component, if it is in one.
    pub component: Option<String>,
    /// The path to the value from there, such as `position[1]` or `resources.score.points`.
    pub field: String,
    /// The value in each save.
    pub values: [String; 2],
    /// The first system, or step of the engine, after which they differed. Only saves from `--states` can tell.
    pub system: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, entity, component, field, values: [ours, theirs], system } = self;
        write!(f, "after {tick} ticks, ")?;
        match (component, field.is_empty()) {
            (Some(component), false) => write!(f, "`{component}.{field}`")?,
            (Some(component), true) => write!(f, "`{component}`")?,
            (None, _) => write!(f, "`{field}`")?,
        }
        entity.iter().try_for_each(|entity| write!(f, " of entity `{entity}`"))?;
        write!(f, " is {ours} in one run and {theirs} in the other")?;
        system.iter().try_for_each(|system| write!(f, "; the first system to differ is `{system}`"))
    }
}

impl Saved {
    /// Compares the game, content, level and tick first, then the entities in order, then all other state, and the
    /// hash last, if both were taken the same way.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let under = |start: &str, [ours, theirs]: [Value; 2]| {
            let (path, values) = first_difference(Some(&ours), Some(&theirs))?;
            let field = format!("{start}{path}").trim_start_matches('.').into();
            let tick = self.blob.engine.ticks;
            Some(Difference { tick, entity: None, component: None, field, values, system: None })
        };
        let outside_entities = |members: fn(&Self) -> Vec<(&'static str, Value)>| {
            under("", [self, other].map(|save| Value::object(members(save))))
        };
        let hashes_compare = self.blob.has_version1_hash == other.blob.has_version1_hash;
        outside_entities(Self::heading)
            .or_else(|| self.entity_difference(other))
            .or_else(|| outside_entities(|save| save.other_state(false)))
            .or_else(|| self.buffer_difference(other).and_then(|(path, items)| under(&path, items)))
            .or_else(|| outside_entities(Self::hash).filter(|_| hashes_compare))
            .map(|found| Difference { system: self.first_differing_step(other), ..found })
    }

    fn entity_difference(&self, other: &Self) -> Option<Difference> {
        let mut ours = self.entities();
        let mut theirs = other.entities();
        let mut pairs = std::iter::from_fn(|| {
            Some([ours.next(), theirs.next()]).filter(|pair| pair != &[None, None])
        });
        pairs.find_map(|pair| {
            let (mut path, mut values) = first_difference(pair[0].as_ref(), pair[1].as_ref())?;
            if path.is_empty() {
                path = ".alive".into();
                values = pair.each_ref().map(|entity| entity.is_some().to_string());
            } else if path == ".handle" {
                values = values.map(|quoted| quoted.trim_matches('"').into());
            }
            let components = pair.iter().flatten().filter_map(|entity| {
                if let Value::Object(all) = entity.get("components")? { Some(all) } else { None }
            });
            // A component's id may have dots in it.
            let inside = path.strip_prefix(".components.").and_then(|rest| {
                components
                    .flatten()
                    .filter_map(|(id, _)| Some((id, rest.strip_prefix(id.as_str())?)))
                    .min_by_key(|(_, rest)| rest.len())
            });
            Some(Difference {
                tick: self.blob.engine.ticks,
                entity: pair.iter().flatten().next()?.get("id")?.as_str().map(String::from),
                component: inside.map(|(id, _)| id.clone()),
                field: inside.map_or(&*path, |(_, rest)| rest).trim_start_matches('.').into(),
                values,
                system: None,
            })
        })
    }
}

/// The path to the first values that differ, and those values.
fn first_difference(ours: Option<&Value>, theirs: Option<&Value>) -> Option<(String, [String; 2])> {
    let under = |step: String, (path, values): (String, _)| (step + &path, values);
    match (ours, theirs) {
        _ if ours == theirs => None,
        (Some(Value::Object(first)), Some(Value::Object(second))) => {
            let [a, b] = [first, second].map(|members| {
                BTreeMap::from_iter(members.iter().rev().map(|(key, value)| (key, value)))
            });
            first.iter().chain(second).find_map(|(key, _)| {
                Some(under(
                    format!(".{key}"),
                    first_difference(a.get(key).copied(), b.get(key).copied())?,
                ))
            })
        }
        (Some(Value::List(a)), Some(Value::List(b))) => (0..a.len().max(b.len()))
            .find_map(|at| Some(under(format!("[{at}]"), first_difference(a.get(at), b.get(at))?))),
        _ => {
            let show = |value: Option<&Value>| value.map_or("absent".into(), Value::to_string);
            Some((String::new(), [show(ours), show(theirs)]))
        }
    }
}
