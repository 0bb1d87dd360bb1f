//! Says how two schemas differ, for a pack that was built for another version of a game.

use std::collections::BTreeMap;

use super::Schema;
use crate::schema::value::Value;

impl Schema {
    /// The first way in which `other` would store content differently, as a sentence that
    /// calls the two sides by `names`.
    pub fn difference(&self, other: &Self, names: [&str; 2]) -> Option<String> {
        let sides = [self, other].map(|schema| schema.stored().to_value());
        differ("", [Some(&sides[0]), Some(&sides[1])], names)
    }
}

fn differ(path: &str, sides: [Option<&Value>; 2], names: [&str; 2]) -> Option<String> {
    if sides[0] == sides[1] {
        return None;
    }
    let [ours, theirs] = sides.map(members);
    let nested = |key: &str| match (path, key) {
        ("", _) => key.to_owned(),
        (_, "properties") => path.to_owned(),
        _ => format!("{path}.{key}"),
    };
    let has_id = |value: &Value| value.get("id").is_some();
    match sides {
        [Some(only), None] if has_id(only) => {
            return Some(format!("`{path}` is in {} but not in {}", names[0], names[1]));
        }
        [None, Some(only)] if has_id(only) => {
            return Some(format!("`{path}` is in {} but not in {}", names[1], names[0]));
        }
        _ => {}
    }
    let (Some(ours), Some(theirs)) = (ours, theirs) else {
        let [ours, theirs] = sides.map(|side| side.map_or("not set".to_owned(), Value::to_string));
        return Some(format!("`{path}` is {ours} in {} and {theirs} in {}", names[0], names[1]));
    };
    let by_key = [&ours, &theirs].map(|side| BTreeMap::from_iter(side.iter().rev().copied()));
    let inner = ours.iter().chain(&theirs).find_map(|&(key, _)| {
        let values = by_key.each_ref().map(|side| side.get(key).copied());
        differ(&nested(key), values, names)
    });
    inner.or_else(|| {
        let ((ours, _), (theirs, _)) = ours.iter().zip(&theirs).find(|(a, b)| a.0 != b.0)?;
        let [first, second] = names;
        let ours = nested(ours);
        Some(format!("`{ours}` comes before `{theirs}` in {first} and after it in {second}"))
    })
}

/// An object's members, or a list's items by their ids. What is absent has none.
fn members(value: Option<&Value>) -> Option<Vec<(&str, &Value)>> {
    match value {
        None => Some(Vec::new()),
        Some(Value::Object(members)) => {
            Some(members.iter().map(|(key, value)| (key.as_str(), value)).collect())
        }
        Some(Value::List(items)) => {
            items.iter().map(|item| Some((item.get("id")?.as_str()?, item))).collect()
        }
        Some(_) => None,
    }
}
