//! A layer's patches. Records and maps merge by member, and any other value replaces.
//!
//! The values that a patch gives go in its row, as in any record, and a list of members says which
//! they are. The merging is done when the layer is mounted, since other layers may then lie beneath
//! it.

use foldhash::HashMap;
use precast_core::model::{Field, Form, RecordShape, Shape, TableModel, UnionShape};
use precast_core::pack::blobs::{Change, Member};
use precast_core::schema::Count;
use precast_core::schema::value::Value;

use super::containers::put_span;
use super::decoder::Decoder;
use crate::diagnostics::{Code, Fault};
use crate::source::{Found, JsonType, Node};

pub(crate) const PATCH: &str = "$patch";
pub(crate) const REPLACE: &str = "$replace";

/// What one patch changes.
#[derive(Default)]
pub(crate) struct Patched {
    /// The fields that the patch replaces whole.
    pub fields: Vec<u32>,
    /// For each field that the patch changes in part, the members that it gives.
    pub merges: Vec<Vec<Member>>,
}

/// An object in a patch.
#[derive(Clone, Copy)]
struct Part<'a> {
    node: Node<'a>,
    /// The base's value at the same path. If there is none to merge into, the object must be
    /// complete.
    beneath: Option<&'a Value>,
}

impl Decoder<'_> {
    /// Decodes the fields that a patch gives, except its key. `beneath` is the base's record.
    pub fn patch(
        &mut self,
        table: &TableModel,
        node: Node<'_>,
        beneath: &Value,
        ignore: Option<&str>,
        out: &mut [u8],
    ) -> Patched {
        let fields = &table.record.fields;
        let mut found = vec![Found::Nothing; fields.len() + 1];
        let name = |index: usize| fields.get(index).map_or(PATCH, |field| &field.name.id);
        self.reader.match_keys(node, name, ignore, &mut found);
        let mut patched = Patched::default();
        for (index, (field, found)) in fields.iter().zip(found).enumerate() {
            let Some(node) = found.node(node).filter(|_| index != table.key) else { continue };
            let mut members = Vec::new();
            self.given_field(field, node, Some(beneath), out, &mut members);
            match members[0].change {
                Change::Replace => patched.fields.push(index as u32),
                _ => patched.merges.push(members),
            }
        }
        patched
    }

    fn given_field(
        &mut self,
        field: &Field,
        node: Node<'_>,
        record: Option<&Value>,
        out: &mut [u8],
        members: &mut Vec<Member>,
    ) {
        let beneath = record.and_then(|record| record.get(&field.name.id));
        let out = &mut out[field.range()];
        self.member(&field.name.id, &field.shape, Part { node, beneath }, out, members);
    }

    /// Decodes one member of a patch and adds it to `members`, followed by the members nested in
    /// it.
    fn member(
        &mut self,
        name: &str,
        shape: &Shape,
        Part { node, beneath }: Part<'_>,
        out: &mut [u8],
        members: &mut Vec<Member>,
    ) {
        let at = members.len();
        members.push(Member { name: name.into(), change: Change::Replace, inside: 0 });
        if let Some(whole) = node.get(REPLACE) {
            self.check_alone(whole, node);
            self.value(shape, whole, out);
            return;
        }
        let beneath = beneath.filter(|&value| *value != Value::Null);
        if let Some(change) = self.merge(shape, Part { node, beneath }, out, members) {
            members[at].change = change;
            members[at].inside = (members.len() - at - 1) as u32;
        }
    }

    fn check_alone(&mut self, whole: Node<'_>, object: Node<'_>) {
        let mut keys = object.members().filter(|(_, value)| value.index() != whole.index());
        if let Some((other, _)) = keys.next() {
            self.reader.report(other.span(), |place| {
                Fault::new(
                    Code::UnknownField,
                    place,
                    format!("nothing can stand beside `{REPLACE}`"),
                )
                .help(format!("give the whole value inside `{REPLACE}`"))
            });
        }
    }

    fn merge(
        &mut self,
        shape: &Shape,
        part: Part<'_>,
        out: &mut [u8],
        members: &mut Vec<Member>,
    ) -> Option<Change> {
        let model = self.scope.model;
        match &shape.form {
            _ if part.node.json_type() != JsonType::Object => {
                self.value(shape, part.node, out).map(|()| Change::Replace)
            }
            Form::Optional(inner) => {
                out[inner.size] = 1;
                self.merge(inner, part, &mut out[..inner.size], members)
            }
            Form::Boxed { pool } => {
                let item = &model.pools()[*pool].item;
                let mut bytes = self.blob.reserve(1, item.size)?;
                let change = self.merge(item, part, &mut bytes, members);
                put_span(out, self.keep(*pool, &bytes));
                change
            }
            Form::Record(record) => {
                Some(self.merge_record(&model.records()[*record], part, None, out, members))
            }
            Form::Union(union) => self.merge_union(&model.unions()[*union], part, out, members),
            Form::Map { pool, count } => self.merge_map(*pool, *count, part, out, members),
            _ => self.value(shape, part.node, out).map(|()| Change::Replace),
        }
    }

    fn merge_record(
        &mut self,
        record: &RecordShape,
        part: Part<'_>,
        tag: Option<&str>,
        out: &mut [u8],
        members: &mut Vec<Member>,
    ) -> Change {
        let mut found = vec![Found::Nothing; record.fields.len()];
        self.reader.match_keys(part.node, |index| &record.fields[index].name.id, tag, &mut found);
        for (field, found) in record.fields.iter().zip(found) {
            match found.node(part.node) {
                Some(node) => self.given_field(field, node, part.beneath, out, members),
                None if part.beneath.is_some() => {}
                None if field.may_be_left_out() => self.default(field, out),
                None => self.missing_field(field, part.node, found, None),
            }
        }
        part.change()
    }

    /// A patch of the base's own variant merges into it, and needs no tag. Any other variant must
    /// be complete.
    fn merge_union(
        &mut self,
        union: &UnionShape,
        Part { node, beneath }: Part<'_>,
        out: &mut [u8],
        members: &mut Vec<Member>,
    ) -> Option<Change> {
        let record = |variant: usize| &self.scope.model.records()[union.variants[variant]];
        let id = beneath.and_then(|value| value.get(&union.tag)?.as_str());
        let before = (0..union.variants.len()).find(|&at| id == Some(&record(at).name.id));
        let variant = match before {
            Some(before) if node.get(&union.tag).is_none() => before,
            _ => self.variant(union, node)?,
        };
        out[0] = variant as u8;
        let part = Part { node, beneath: beneath.filter(|_| before == Some(variant)) };
        let out = &mut out[union.align..];
        Some(self.merge_record(record(variant), part, Some(&union.tag), out, members))
    }

    fn merge_map(
        &mut self,
        pool: usize,
        allowed: Count,
        part: Part<'_>,
        out: &mut [u8],
        members: &mut Vec<Member>,
    ) -> Option<Change> {
        let item = &self.scope.model.pools()[pool].item;
        let entries = self.reader.entries(part.node);
        let known: HashMap<&str, &Value> = match part.beneath {
            Some(Value::Object(known)) => known.iter().map(|(key, it)| (&**key, it)).collect(),
            _ => HashMap::default(),
        };
        let mut total = known.len();
        let mut values = self.blob.reserve(entries.len(), item.size)?;
        for ((key, node), out) in entries.iter().zip(values.chunks_exact_mut(item.size)) {
            let beneath = known.get(&**key).copied();
            // Otherwise a typo for `$replace` would become a key of the map.
            if beneath.is_none() && key.starts_with('$') {
                self.reader.report(node.key().span(), |place| {
                    Fault::new(
                        Code::UnknownField,
                        place,
                        "a patch cannot add a key that starts with `$`",
                    )
                    .help(format!(
                        "to give the whole map, with any keys, put it inside `{REPLACE}`"
                    ))
                });
                continue;
            }
            total += usize::from(beneath.is_none());
            self.member(key, item, Part { node: *node, beneath }, out, members);
        }
        self.count(allowed, total, ("object, once patched,", "key"), part.node)?;
        self.keep_map(pool, &entries, &values, out)?;
        Some(part.change())
    }
}

impl Part<'_> {
    fn change(self) -> Change {
        if self.beneath.is_some() { Change::Merge } else { Change::MergeOrAdd }
    }
}
