//! A layer's patches, and records that have a base. Records and maps merge by member, and any other value replaces.
//!
//! The values that a patch gives go in its row, as in any record, and a list of members says which they are. The merging
//! is left to core, which does it again when layers are mounted.

use foldhash::HashMap;
use precast_core::model::{
    Field, RecordWriter, SpanSort, SpanType, Structure, Target, UnionShape, Writer,
};
use precast_core::pack::changes::{Change, Member};
use precast_core::schema::value::Value;

use super::decoder::Decoder;
use super::operations::{DROP, operation_in};
use super::records::OuterKey;
use crate::diagnostics::Code;
use crate::source::conventions::REPLACE;
use crate::source::{Found, JsonType, Node};

/// A value in a patch.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub node: Node<'a>,
    /// The base's value at the same path. If there is none to merge into, an object must be complete.
    pub beneath: Option<&'a Value>,
    /// Whether it lies in an abstract record, which need not be complete.
    pub is_abstract: bool,
}

/// What a patch or a record has besides the fields that merge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Head<'a, 'b> {
    /// Keys such as `$patch`, which have been read already.
    pub marks: &'a [&'a str],
    /// A key that is allowed and skipped.
    pub ignore: Option<&'a str>,
    /// The fields of the key.
    pub keys: &'a [usize],
    /// Whether the key is decoded. A patch's only finds its record.
    pub gives_key: bool,
    pub outer_key: Option<OuterKey<'b>>,
}

fn leaf(name: &str, change: Change) -> Member {
    Member { name: name.into(), change, inside: 0 }
}

impl<'b> Decoder<'_, 'b> {
    /// Decodes what an object gives of a table's record or of a component, and returns those members in pre-order.
    pub fn patch(
        &mut self,
        part: Part<'_>,
        head: Head<'_, 'b>,
        mut out: RecordWriter<'_, '_>,
    ) -> Vec<Member> {
        let record = out.record;
        let fields = &record.fields;
        let mut members = Vec::new();
        if self.reader.expect(part.node, JsonType::Object, "an object").is_none() {
            return members;
        }
        let has_tag = |union: &&UnionShape| {
            let inherited = part.beneath.and_then(|record| record.get(&union.tag));
            !part.is_abstract || part.node.get(&union.tag).is_some() || inherited.is_some()
        };
        let mut chosen = None;
        let found = match self.scope.model.shapes_of(record).filter(has_tag) {
            Some(union) => {
                let Some((variant, part)) = self.patched_variant(union, part) else {
                    return members;
                };
                chosen = Some((variant, part));
                self.match_flattened(part.node, (record, union, variant), head.marks, head.ignore)
            }
            None => {
                let mut found = vec![Found::Nothing; fields.len() + head.marks.len()];
                let name = |at: usize| {
                    fields.get(at).map_or_else(|| head.marks[at - fields.len()], |it| &it.name.id)
                };
                let find = |key: Node<'_>| {
                    let key = key.string()?;
                    let mark = || Some(fields.len() + head.marks.iter().position(|it| *it == key)?);
                    record.field(&key).filter(|&at| Some(at) != record.flattened).or_else(mark)
                };
                self.reader.match_keys_with(part.node, name, find, head.ignore, &mut found);
                found
            }
        };
        let of_variant = &found[fields.len()..found.len() - head.marks.len()];
        for (index, (field, &found)) in fields.iter().zip(&found).enumerate() {
            let mut out = out.field(field);
            if let Some((variant, part)) = chosen.filter(|_| Some(index) == record.flattened) {
                if part.beneath.is_none() || of_variant.iter().any(|it| *it != Found::Nothing) {
                    let at = members.len();
                    members.push(leaf(&field.name.id, part.change()));
                    self.merge_found(part, of_variant, out.variant(variant), &mut members);
                    members[at].inside = (members.len() - at - 1) as u32;
                }
            } else if !head.keys.contains(&index) {
                self.merge_field(part, (field, found), out, &mut members);
            } else if head.gives_key {
                members.push(leaf(&field.name.id, Change::Replace));
                match (found.node(part.node), head.outer_key) {
                    (Some(node), _) => _ = self.value(node, out),
                    (None, Some(key)) => self.outer_key(key, out),
                    (None, None) => self.missing_field(field, part.node, found, None),
                }
            }
        }
        members
    }

    /// Decodes one member of a patch and adds it to `members`, followed by the members nested in
    /// it.
    fn member(
        &mut self,
        name: &str,
        part: Part<'_>,
        out: Writer<'_, '_>,
        members: &mut Vec<Member>,
    ) {
        let at = members.len();
        members.push(leaf(name, Change::Replace));
        if let Some(whole) = part.node.get(REPLACE) {
            self.check_alone(whole, part.node);
            self.value(whole, out);
            return;
        }
        let part = Part { beneath: part.beneath.filter(|&value| *value != Value::Null), ..part };
        let change = match operation_in(part.node, out.shape) {
            Some(key) => self.operation((part.node, key), part.beneath, out.shape.required()),
            None => self.merge(part, out, members),
        };
        if let Some(change) = change {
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
            self.merge_field(part, (field, found), out.field(field), members);
        }
    }

    /// `part` is the object that has the field, or leaves it out.
    fn merge_field(
        &mut self,
        part: Part<'_>,
        (field, found): (&Field, Found),
        out: Writer<'_, '_>,
        members: &mut Vec<Member>,
    ) {
        let id = &field.name.id;
        match found.node(part.node) {
            Some(node) => {
                let beneath =
                    part.beneath.and_then(|record| record.get(id).or(field.default.as_ref()));
                self.member(id, Part { node, beneath, ..part }, out, members)
            }
            None if part.beneath.is_some() => {}
            None if field.may_be_left_out() => self.default(field, out),
            None if part.is_abstract => members.push(leaf(id, Change::Unset)),
            None => self.missing_field(field, part.node, found, None),
        }
    }

    /// A patch of the base's own variant merges into it, and needs no tag. Any other variant must
    /// be complete.
    fn patched_variant<'p>(
        &mut self,
        union: &UnionShape,
        part: Part<'p>,
    ) -> Option<(usize, Part<'p>)> {
        let record = |variant: usize| &self.scope.model.records()[union.variants[variant]];
        let id = part.beneath.and_then(|value| value.get(&union.tag)?.as_str());
        let before = (0..union.variants.len()).find(|&at| id == Some(&record(at).name.id));
        let variant = match before {
            Some(before) if part.node.get(&union.tag).is_none() => before,
            _ => self.variant(union, part.node)?,
        };
        Some((variant, Part { beneath: part.beneath.filter(|_| before == Some(variant)), ..part }))
    }

    fn merge_map(
        &mut self,
        ty: SpanType,
        part: Part<'_>,
        mut out: Writer<'_, '_>,
        members: &mut Vec<Member>,
    ) -> Option<Change> {
        let item = self.scope.model.item(ty);
        let mut entries = self.reader.entries(part.node);
        let mut known: HashMap<&str, &Value> = match part.beneath {
            Some(Value::Object(known)) => known.iter().map(|(key, it)| (&**key, it)).collect(),
            _ => HashMap::default(),
        };
        self.blob.spend(known.len() * item.size)?;
        if let Some(at) = entries.iter().position(|(key, _)| key == DROP) {
            let dropped = self.dropped_keys(entries.remove(at).1, part.beneath, &mut known)?;
            members.extend(dropped.iter().map(|key| leaf(key, Change::Drop)));
        }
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
            self.member(key, Part { node: *node, beneath, ..part }, out, members);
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
