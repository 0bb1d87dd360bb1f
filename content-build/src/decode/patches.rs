//! A layer's patches. Records and maps merge by member, and any other value replaces.
//!
//! The values that a patch gives go in its row, as in any record, and a list of members says which
//! they are. The merging is done when the layer is mounted, since other layers may then lie beneath
//! it.

use foldhash::HashMap;
use precast_core::model::{
    RecordWriter, SpanSort, SpanType, Structure, TableModel, Target, UnionShape, Writer,
};
use precast_core::pack::blobs::{Change, Member};
use precast_core::schema::value::Value;

use super::decoder::Decoder;
use crate::diagnostics::Code;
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

impl Decoder<'_, '_> {
    /// Decodes the fields that a patch gives, except its key. `beneath` is the base's record.
    pub fn patch(
        &mut self,
        table: &TableModel,
        node: Node<'_>,
        beneath: &Value,
        ignore: Option<&str>,
        row: &mut [u8],
    ) -> Patched {
        let mut out = RecordWriter::new(self.scope.model, &table.record, row);
        let fields = &table.record.fields;
        let mut patched = Patched::default();
        let mut found = vec![Found::Nothing; fields.len() + 1];
        let shapes = self.scope.model.shapes_of(&table.record);
        let chosen =
            shapes.map(|union| self.patched_variant(union, Part { node, beneath: Some(beneath) }));
        match shapes.zip(chosen) {
            Some((_, None)) => return patched,
            Some((union, Some((variant, _)))) => {
                found =
                    self.match_flattened(node, (&table.record, union, variant), &[PATCH], ignore)
            }
            None => {
                let name = |index: usize| fields.get(index).map_or(PATCH, |field| &field.name.id);
                let find = |key: Node<'_>| match &*key.string()? {
                    PATCH => Some(fields.len()),
                    id => table.record.field(id),
                };
                self.reader.match_keys_with(node, name, find, ignore, &mut found);
            }
        }
        let of_variant = &found[fields.len()..found.len() - 1];
        for (index, (field, found)) in fields.iter().zip(&found).enumerate() {
            if let Some((variant, part)) =
                chosen.flatten().filter(|_| Some(index) == table.record.flattened)
            {
                if part.beneath.is_none() || of_variant.iter().any(|it| *it != Found::Nothing) {
                    let mut members = vec![Member {
                        name: field.name.id.clone(),
                        change: part.change(),
                        inside: 0,
                    }];
                    self.merge_found(
                        part,
                        of_variant,
                        out.field(field).variant(variant),
                        &mut members,
                    );
                    members[0].inside = members.len() as u32 - 1;
                    patched.merges.push(members);
                }
                continue;
            }
            let Some(node) = found.node(node).filter(|_| !table.is_key(index)) else { continue };
            let mut members = Vec::new();
            let beneath = beneath.get(&field.name.id);
            self.member(&field.name.id, Part { node, beneath }, out.field(field), &mut members);
            match members[0].change {
                Change::Replace => patched.fields.push(index as u32),
                _ => patched.merges.push(members),
            }
        }
        patched
    }

    /// Decodes one member of a patch and adds it to `members`, followed by the members nested in
    /// it.
    fn member(
        &mut self,
        name: &str,
        Part { node, beneath }: Part<'_>,
        out: Writer<'_, '_>,
        members: &mut Vec<Member>,
    ) {
        let at = members.len();
        members.push(Member { name: name.into(), change: Change::Replace, inside: 0 });
        if let Some(whole) = node.get(REPLACE) {
            self.check_alone(whole, node);
            self.value(whole, out);
            return;
        }
        let beneath = beneath.filter(|&value| *value != Value::Null);
        if let Some(change) = self.merge(Part { node, beneath }, out, members) {
            members[at].change = change;
            members[at].inside = (members.len() - at - 1) as u32;
        }
    }

    fn check_alone(&mut self, whole: Node<'_>, object: Node<'_>) {
        let mut keys = object.members().filter(|(_, value)| value.index() != whole.index());
        if let Some((other, _)) = keys.next() {
            let message = format!("nothing can stand beside `{REPLACE}`");
            let help = format!("give the whole value inside `{REPLACE}`");
            self.reader.error(other.span(), Code::UnknownField, &message, &help);
        }
    }

    /// Decodes a member, and says how it changes the base's. Only an object can merge.
    fn merge(
        &mut self,
        part: Part<'_>,
        mut out: Writer<'_, '_>,
        members: &mut Vec<Member>,
    ) -> Option<Change> {
        let model = self.scope.model;
        let shape = out.shape;
        match shape.structure() {
            _ if part.node.json_type() != JsonType::Object => {}
            Structure::Optional(_) => return self.merge(part, out.some(), members),
            Structure::Record(record) if model.records()[record].is_tuple => {}
            Structure::Union(union) if model.unions()[union].is_untagged() => {}
            Structure::Record(_) => {
                return Some(self.merge_record(part, None, out.fields(), members));
            }
            Structure::Union(union) => {
                let union = &model.unions()[union];
                let (variant, part) = self.patched_variant(union, part)?;
                return Some(self.merge_record(
                    part,
                    Some(&union.tag),
                    out.variant(variant),
                    members,
                ));
            }
            Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Map => {
                return self.merge_map(ty, part, out, members);
            }
            Structure::Reference(Target::Span(ty)) if ty.sort == SpanSort::Boxed => {
                let mut item = self.blob.reserve(1, model.item(ty).size)?;
                let change =
                    self.merge(part, Writer::new(model, model.item(ty), &mut item), members);
                out.set_span(self.blob.push(ty, &item)?);
                return change;
            }
            Structure::Scalar(_) | Structure::Reference(_) | Structure::Sequence(_) => {}
        }
        self.value(part.node, out).map(|()| Change::Replace)
    }

    fn merge_record(
        &mut self,
        part: Part<'_>,
        tag: Option<&str>,
        out: RecordWriter<'_, '_>,
        members: &mut Vec<Member>,
    ) -> Change {
        let mut found = vec![Found::Nothing; out.record.fields.len()];
        self.reader.match_fields(part.node, out.record, tag, &mut found);
        self.merge_found(part, &found, out, members);
        part.change()
    }

    fn merge_found(
        &mut self,
        part: Part<'_>,
        found: &[Found],
        mut out: RecordWriter<'_, '_>,
        members: &mut Vec<Member>,
    ) {
        for (field, &found) in out.record.fields.iter().zip(found) {
            match found.node(part.node) {
                Some(node) => {
                    let beneath = part.beneath.and_then(|record| record.get(&field.name.id));
                    self.member(&field.name.id, Part { node, beneath }, out.field(field), members)
                }
                None if part.beneath.is_some() => {}
                None if field.may_be_left_out() => self.default(field, out.field(field)),
                None => self.missing_field(field, part.node, found, None),
            }
        }
    }

    /// A patch of the base's own variant merges into it, and needs no tag. Any other variant must
    /// be complete.
    fn patched_variant<'p>(
        &mut self,
        union: &UnionShape,
        Part { node, beneath }: Part<'p>,
    ) -> Option<(usize, Part<'p>)> {
        let record = |variant: usize| &self.scope.model.records()[union.variants[variant]];
        let id = beneath.and_then(|value| value.get(&union.tag)?.as_str());
        let before = (0..union.variants.len()).find(|&at| id == Some(&record(at).name.id));
        let variant = match before {
            Some(before) if node.get(&union.tag).is_none() => before,
            _ => self.variant(union, node)?,
        };
        Some((variant, Part { node, beneath: beneath.filter(|_| before == Some(variant)) }))
    }

    fn merge_map(
        &mut self,
        ty: SpanType,
        part: Part<'_>,
        mut out: Writer<'_, '_>,
        members: &mut Vec<Member>,
    ) -> Option<Change> {
        let item = self.scope.model.item(ty);
        let entries = self.reader.entries(part.node);
        let known: HashMap<&str, &Value> = match part.beneath {
            Some(Value::Object(known)) => known.iter().map(|(key, it)| (&**key, it)).collect(),
            _ => HashMap::default(),
        };
        let mut total = known.len();
        let mut values = self.blob.reserve(entries.len(), item.size)?;
        for ((key, node), out) in
            entries.iter().zip(Writer::each(self.scope.model, item, &mut values))
        {
            let beneath = known.get(&**key).copied();
            // Otherwise a typo for `$replace` would become a key of the map.
            if beneath.is_none() && key.starts_with('$') {
                let message = "a patch cannot add a key that starts with `$`";
                let help =
                    format!("to give the whole map, with any keys, put it inside `{REPLACE}`");
                self.reader.error(node.key().span(), Code::UnknownField, message, &help);
                continue;
            }
            total += usize::from(beneath.is_none());
            self.member(key, Part { node: *node, beneath }, out, members);
        }
        self.count(out.shape.allowed_keys(), total, ("object, once patched,", "key"), part.node)?;
        let keys = Vec::from_iter(entries.iter().map(|(key, _)| &**key));
        out.set_span(self.blob.push_map(ty, &values, &keys)?);
        Some(part.change())
    }
}

impl Part<'_> {
    fn change(self) -> Change {
        if self.beneath.is_some() { Change::Merge } else { Change::MergeOrAdd }
    }
}
