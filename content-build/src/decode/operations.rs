//! `$add`, `$times`, `$append` and `$drop`, which make a value from the one beneath.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use precast_core::model::{Shape, SpanSort, Structure, Target};
use precast_core::pack::changes::{Amount, Change};
use precast_core::schema::value::Value;

use super::decoder::Decoder;
use super::describe;
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::source::{JsonType, Node, parse_integer};

pub(crate) const ON_NUMBERS: [&str; 2] = ["$times", "$add"];
pub(crate) const ON_LISTS: [&str; 2] = [DROP, APPEND];
pub(crate) const DROP: &str = "$drop";
pub(super) const APPEND: &str = "$append";

/// The first key by which an object changes a value of this shape, in place of giving one. A map's `$drop` stands among
/// its other keys, and does not count.
pub(super) fn operation_in<'n>(node: Node<'n>, shape: &Shape) -> Option<Node<'n>> {
    let span = shape.required().target().and_then(Target::span);
    let is_map = span.is_some_and(|span| span.sort == SpanSort::Map);
    let is_operation = |key: &Node<'_>| {
        let mut names = ON_NUMBERS.iter().chain(&ON_LISTS);
        names.any(|name| key.is_text(name) && !(is_map && *name == DROP))
    };
    node.members().map(|(key, _)| key).find(is_operation)
}

impl Decoder<'_, '_> {
    /// Decodes an object that has the operation `key`.
    pub(super) fn operation(
        &mut self,
        (node, key): (Node<'_>, Node<'_>),
        beneath: Option<&Value>,
        shape: &Shape,
    ) -> Option<Change> {
        let model = self.scope.model;
        let name = key.string().unwrap_or_default();
        let item = shape.list_item(model.pools());
        let is_on_number = ON_NUMBERS.contains(&&*name);
        if !(if is_on_number { shape.is_number() } else { item.is_some() }) {
            let wanted = match &*name {
                DROP => "a list or a map",
                APPEND => "a list",
                _ => "a number",
            };
            let message =
                format!("`{name}` changes {wanted}, and this is {}", describe::shape(model, shape));
            return self.reader.fail(
                key.span(),
                Code::WrongType,
                &message,
                "give the new value itself",
            );
        }
        let beneath = self.needed_beneath(key, beneath)?;
        let Some((item, _)) = item else {
            let [times, add] = self.reader.fields(node, ON_NUMBERS, 0);
            let (times, add) = (self.amount(times, 1), self.amount(add, 0));
            return Some(Change::Scale { times: times?, add: add? });
        };
        let [drop, append] = self.reader.fields(node, ON_LISTS, 0);
        if let (Some(drop), Value::List(items)) = (drop, beneath) {
            let known = HashSet::from_iter(items.iter().filter_map(Value::as_str));
            self.blob.spend(items.len())?;
            // Only names are compared here, since it takes the decoded values to compare the rest.
            let is_named = known.len() == items.len() && shape_is_named(item);
            for item in drop.items().filter(|_| is_named) {
                self.warn_unless_known(
                    item,
                    |name| known.contains(name),
                    items.iter().filter_map(Value::as_str),
                );
            }
        }
        let mut items = |list: Option<Node<'_>>, is_dropped: bool| {
            let Some(list) = list else { return Some(Vec::new()) };
            let nodes = self.reader.expect(list, JsonType::Array, "an array")?.items();
            let mut rows = Vec::new();
            let others = Vec::from_iter(nodes.filter(|&node| {
                let row = is_dropped.then(|| self.dropped_row(item, node)).flatten();
                row.map(|row| rows.extend(row.to_le_bytes())).is_none()
            }));
            Some([rows, self.items(item, others.into_iter(), false)?].concat())
        };
        let (drop, append) = (items(drop, true), items(append, false));
        Some(Change::Edit { drop: drop?, append: append? })
    }

    /// The row of a record of the base that a layer drops from a list. It is not looked up as a reference is, since the
    /// layer does not need it, and may well remove it.
    fn dropped_row(&self, item: &Shape, node: Node<'_>) -> Option<u32> {
        let Structure::Reference(Target::Definition { table }) = item.structure() else {
            return None;
        };
        let key = node.string().unwrap_or(node.raw().into());
        let row = self.scope.base?.raw_table(table).find_printed(&key)? as u32;
        self.scope.dropped.lock().ok()?.insert((table, row, key.into()));
        Some(row)
    }

    fn needed_beneath<'v>(
        &mut self,
        key: Node<'_>,
        beneath: Option<&'v Value>,
    ) -> Option<&'v Value> {
        beneath.or_else(|| {
            let name = key.string().unwrap_or_default();
            let message = format!("`{name}` changes the base's value, and there is none");
            self.reader.fail(key.span(), Code::MissingField, &message, "give the value itself")
        })
    }

    fn amount(&mut self, node: Option<Node<'_>>, if_absent: u64) -> Option<Amount> {
        let Some(node) = node else {
            return Some(Amount::Integer { is_negative: false, size: if_absent });
        };
        let text = self.reader.expect(node, JsonType::Number, "a number")?.raw();
        let whole = parse_integer(text).ok().and_then(|integer| {
            Some(Amount::Integer {
                is_negative: integer < 0,
                size: integer.unsigned_abs().try_into().ok()?,
            })
        });
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        whole.or(number.map(Amount::Number)).or_else(|| {
            let message = format!("{} is out of range", quoted(text));
            self.reader.fail(node.span(), Code::OutOfRange, &message, "")
        })
    }

    /// The keys in a map's `$drop`, which are taken out of `known`.
    pub(super) fn dropped_keys(
        &mut self,
        list: Node<'_>,
        beneath: Option<&Value>,
        known: &mut HashMap<&str, &Value>,
    ) -> Option<BTreeSet<String>> {
        let Value::Object(members) = self.needed_beneath(list.key(), beneath)? else { return None };
        let mut dropped = BTreeSet::new();
        for item in self.reader.items(list) {
            let Some(key) = self.reader.string(item, "a key, as a string") else { continue };
            self.warn_unless_known(
                item,
                |key| known.contains_key(key),
                members.iter().map(|(key, _)| &**key),
            );
            dropped.insert(key.into_owned());
        }
        known.retain(|&key, _| !dropped.contains(key));
        Some(dropped)
    }

    /// It is no error, since an update of the base or another layer may yet bring what is dropped.
    fn warn_unless_known<'k>(
        &mut self,
        item: Node<'_>,
        is_known: impl Fn(&str) -> bool,
        known: impl Iterator<Item = &'k str>,
    ) {
        let Some(name) = item.string().filter(|name| !is_known(name)) else { return };
        let place = self.reader.source.place(item.span());
        self.reader.faults.warning(|| {
            let message = format!("the base has no {} to drop", quoted(&name));
            Fault::new(Code::UnknownReference, place, message).help(nearest_help(&name, known))
        });
    }
}

/// Whether each value of this shape has one spelling, which is a string.
fn shape_is_named(shape: &Shape) -> bool {
    let is_link = matches!(shape.target(), Some(Target::Entity | Target::FarEntity));
    shape.choices().is_some() || shape.target().is_some() && !is_link
}
