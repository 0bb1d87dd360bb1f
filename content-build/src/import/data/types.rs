//! Makes a type that holds every value that has been seen in one place, as `schema.json` spells it.

use std::collections::BTreeSet;

use precast_core::schema::value::Value;

use super::seen::{Seen, in_order};
use crate::import::editors::names::key_of;

/// Objects with more keys than this between them are a map, unless each has most of them.
const FEW_KEYS: usize = 40;
const MOST_FIELDS: usize = 500;
/// Records deeper than this are boxed, since only so many can lie inside each other.
const DEEPEST_INLINE: usize = 8;

type Keys = Vec<(&'static str, Value)>;

/// The named types so far, and every id that a type or a table has.
#[derive(Default)]
pub(super) struct Types {
    pub all: Vec<Value>,
    pub taken: BTreeSet<String>,
}

fn of_type(name: &str) -> Keys {
    vec![("type", name.into())]
}

/// Whether a key can be a property's id.
pub(super) fn is_id(key: &str) -> bool {
    !key.is_empty() && !key.starts_with('$')
}

/// Whether the keys of some objects are themselves data.
fn is_map(seen: &Seen) -> bool {
    let keys = seen.members.len();
    let given: usize = seen.members.values().map(|(_, it)| it.count).sum();
    keys > MOST_FIELDS
        || keys > FEW_KEYS && (4 * given < keys * seen.objects || seen.objects == 1)
        || seen.members.keys().all(|key| key.parse::<i64>().is_ok())
        || !seen.members.keys().all(|key| is_id(key))
}

impl Types {
    pub fn free_id(&mut self, name: &str) -> String {
        let id = key_of(name);
        let numbered = (2..).map(|number| format!("{id:.56}-{number}"));
        [id.clone()]
            .into_iter()
            .chain(numbered)
            .find(|it| self.taken.insert(it.clone()))
            .unwrap_or_default()
    }

    /// The properties of the objects that have been seen. `owner` starts the ids of any types that they need.
    pub fn properties(&mut self, seen: Seen, owner: &str, depth: usize) -> Vec<Value> {
        let property = |(key, mut member): (String, Seen)| {
            member.has_null |= member.count < seen.objects.max(1);
            self.named_property(&key, member, owner, depth)
        };
        in_order(seen.members).into_iter().map(property).collect()
    }

    pub fn named_property(&mut self, id: &str, seen: Seen, owner: &str, depth: usize) -> Value {
        let keys = self.property(seen, &format!("{owner}-{id}"), depth);
        Value::object([("id", id.into())].into_iter().chain(keys))
    }

    fn property(&mut self, mut seen: Seen, name: &str, depth: usize) -> Keys {
        let mut sorts = Vec::new();
        sorts.extend(seen.has_boolean.then(|| of_type("boolean")));
        sorts.extend(numbers(&seen));
        sorts.extend(seen.has_text.then(|| of_type("string")));
        if let Some(items) = seen.items.take() {
            sorts.push(match seen.positions.take().filter(|it| is_tuple(it, &items)) {
                Some(positions) => {
                    let item =
                        |(at, seen)| self.named_property(&format!("item_{at}"), seen, name, depth);
                    let properties = (1..).zip(positions).map(item).collect();
                    self.record(name, vec![("tuple", true.into())], properties, depth)
                }
                None => self.container("list", *items, name),
            });
        }
        let is_optional = seen.has_null;
        if seen.objects > 0 && is_map(&seen) {
            let mut values = Seen::default();
            in_order(seen.members).into_iter().for_each(|(_, value)| values.merge(value));
            sorts.push(self.container("map", values, name));
        } else if seen.objects > 0 || !seen.members.is_empty() {
            let properties = self.properties(seen, name, (depth + 1) % (DEEPEST_INLINE + 1));
            sorts.push(self.record(name, Vec::new(), properties, depth));
        }
        let mut keys = match sorts.len() {
            0 => of_type("string"),
            1 => sorts.remove(0),
            _ => vec![
                ("type", "either".into()),
                ("of", Value::list(sorts.into_iter().map(Value::object))),
            ],
        };
        keys.extend(is_optional.then(|| ("optional", true.into())));
        keys
    }

    fn container(&mut self, sort: &str, items: Seen, name: &str) -> Keys {
        vec![("type", sort.into()), ("items", Value::object(self.property(items, name, 0)))]
    }

    fn record(&mut self, name: &str, options: Keys, properties: Vec<Value>, depth: usize) -> Keys {
        let id = self.free_id(name);
        let keys = [("id", (&id).into())].into_iter().chain(options);
        self.all.push(Value::object(keys.chain([("properties", Value::List(properties))])));
        let boxed = (depth == DEEPEST_INLINE).then(|| ("boxed", true.into()));
        [("type", "record".into()), ("of", id.into())].into_iter().chain(boxed).collect()
    }
}

/// The fewest types that hold the numbers exactly.
fn numbers(seen: &Seen) -> Vec<Keys> {
    let with = |name, options: &[(&'static str, Value)]| [&of_type(name), options].concat();
    let wide = || ("bits", 64.into());
    let number = seen
        .has_fraction
        .then(|| with("number", Vec::from_iter(seen.needs_64_bits.then(wide)).as_slice()));
    let integers = match seen.integers {
        None => Vec::new(),
        Some([least, most]) if seen.has_fraction && most.max(-least) <= 1 << 53 => Vec::new(),
        Some(range) if range.iter().all(|&it| i32::try_from(it).is_ok()) => {
            vec![of_type("integer")]
        }
        Some([least, most]) => {
            let is_huge = i64::try_from(most).is_err();
            let signed = (least < 0 || !is_huge).then(|| with("integer", &[wide()]));
            let unsigned = is_huge.then(|| with("integer", &[wide(), ("signed", false.into())]));
            signed.into_iter().chain(unsigned).collect()
        }
    };
    integers.into_iter().chain(number).collect()
}

fn sort_count(seen: &Seen) -> usize {
    let has_number = seen.integers.is_some() || seen.has_fraction;
    [seen.has_boolean, seen.has_text, has_number].into_iter().filter(|&it| it).count()
}

/// Whether the items differ in sort, and each position keeps to one.
fn is_tuple(positions: &[Seen], items: &Seen) -> bool {
    sort_count(items) > 1 && positions.iter().all(|it| sort_count(it) == 1)
}
