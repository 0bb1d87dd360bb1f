//! What sorts of value have stood in one place of a file's records.

use std::collections::BTreeMap;

use crate::diagnostics::{Code, quoted};
use crate::source::{JsonType, Node, Reader, parse_integer};

/// The longest array that can be taken for a tuple.
const LONGEST_TUPLE: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Seen {
    /// How many values there have been, `null` included.
    pub count: usize,
    pub has_null: bool,
    pub has_boolean: bool,
    pub has_text: bool,
    /// The least and the greatest of the numbers that are written as integers.
    pub integers: Option<[i128; 2]>,
    pub has_fraction: bool,
    /// Whether a number would not read back from 32 bits as it is written.
    pub needs_64_bits: bool,
    pub items: Option<Box<Seen>>,
    /// While every array has had the same few plain values, what has stood at each position.
    pub positions: Option<Vec<Seen>>,
    pub objects: usize,
    /// Each with its place in the order that they were first met.
    pub members: BTreeMap<String, (usize, Seen)>,
}

impl Seen {
    pub fn add(&mut self, node: Node<'_>, reader: &mut Reader<'_>) {
        self.count += 1;
        match node.json_type() {
            JsonType::Null => self.has_null = true,
            JsonType::Boolean => self.has_boolean = true,
            JsonType::String => self.has_text = true,
            JsonType::Number => self.add_number(node, reader),
            JsonType::Array => {
                let len = node.items().len();
                let is_plain = len <= LONGEST_TUPLE && !node.items().any(Node::is_container);
                if self.items.is_none() {
                    self.positions = is_plain.then(|| vec![Self::default(); len]);
                }
                self.positions.take_if(|known| !is_plain || known.len() != len);
                let mut again =
                    Reader { muted: true, source: reader.source, faults: reader.faults };
                self.positions
                    .iter_mut()
                    .flatten()
                    .zip(node.items())
                    .for_each(|(it, item)| it.add(item, &mut again));
                let items = self.items.get_or_insert_default();
                node.items().for_each(|item| items.add(item, reader));
            }
            JsonType::Object => {
                self.objects += 1;
                let mut entries = reader.entries(node);
                entries.sort_by_key(|(_, value)| value.index());
                entries.into_iter().for_each(|(key, value)| self.member(&key).add(value, reader));
            }
        }
    }

    /// Learns the keys of a sheet's columns, so that they keep their order, and one that is empty is known.
    pub fn outline(&mut self, object: Node<'_>) {
        for (key, value) in object.members() {
            self.member(&key.string().unwrap_or_default()).outline(value);
        }
    }

    fn member(&mut self, key: &str) -> &mut Self {
        let next = self.members.len();
        &mut self.members.entry(key.into()).or_insert_with(|| (next, Self::default())).1
    }

    fn add_number(&mut self, node: Node<'_>, reader: &mut Reader<'_>) {
        let text = node.raw();
        let number: f64 = text.parse().unwrap_or_default();
        let is_integer = !text.contains(['.', 'e', 'E']) && text != "-0";
        let integer =
            parse_integer(text).ok().filter(|it| (i64::MIN.into()..=u64::MAX.into()).contains(it));
        match integer.filter(|_| is_integer) {
            Some(it) => self.add_integers([it; 2]),
            None if is_integer || !number.is_finite() => {
                let message = format!("no type can hold {}", quoted(text));
                reader.error(node.span(), Code::OutOfRange, &message, "write it as text");
            }
            None => self.has_fraction = true,
        }
        self.needs_64_bits =
            self.needs_64_bits || (number as f32).to_string().parse() != Ok(number);
    }

    fn add_integers(&mut self, [least, most]: [i128; 2]) {
        self.integers =
            Some(self.integers.map_or([least, most], |it| [it[0].min(least), it[1].max(most)]));
    }

    /// Takes in what has stood in another place.
    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.objects += other.objects;
        self.has_null |= other.has_null;
        self.has_boolean |= other.has_boolean;
        self.has_text |= other.has_text;
        self.has_fraction |= other.has_fraction;
        self.needs_64_bits |= other.needs_64_bits;
        other.integers.into_iter().for_each(|range| self.add_integers(range));
        if let Some(items) = other.items {
            self.positions = match (self.positions.take(), other.positions) {
                (_, theirs) if self.items.is_none() => theirs,
                (Some(mut own), Some(theirs)) if own.len() == theirs.len() => {
                    own.iter_mut().zip(theirs).for_each(|(own, theirs)| own.merge(theirs));
                    Some(own)
                }
                _ => None,
            };
            self.items.get_or_insert_default().merge(*items);
        }
        in_order(other.members).into_iter().for_each(|(key, seen)| self.member(&key).merge(seen));
    }
}

pub(super) fn in_order(members: BTreeMap<String, (usize, Seen)>) -> Vec<(String, Seen)> {
    let mut members = Vec::from_iter(members);
    members.sort_by_key(|(_, (place, _))| *place);
    members.into_iter().map(|(key, (_, seen))| (key, seen)).collect()
}
