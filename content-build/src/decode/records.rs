//! Records, unions, and components with their inherited fields.

use std::sync::Arc;

use precast_core::model::{
    ComponentModel, Field, Inheritance, RecordShape, RecordWriter, UnionShape, Writer,
};

use super::decoder::Decoder;
use super::describe;
use super::scalars::{choice, write_floats};
use crate::diagnostics::{Code, Source, Span, nearest};
use crate::source::{Found, JsonType, Node};

/// The key of a record, where it is written outside the record.
#[derive(Clone, Copy)]
pub(crate) struct OuterKey<'b> {
    pub field: usize,
    pub source: &'b Arc<Source>,
    pub node: Node<'b>,
}

impl<'b> Decoder<'_, 'b> {
    /// Decodes a record of a table.
    #[inline]
    pub fn row(
        &mut self,
        key: Option<OuterKey<'b>>,
        node: Node<'_>,
        ignore: Option<&str>,
        out: RecordWriter<'_, '_>,
    ) {
        let Some(union) = self.scope.model.shapes_of(out.record) else {
            self.fields(node, ignore, None, key, out);
            return;
        };
        let Some(variant) = self.variant(union, node) else { return };
        let base = self.blob.found.len();
        let found = self.match_flattened(node, (out.record, union, variant), &[], ignore);
        self.blob.found.extend(found);
        self.found_fields(node, (base, variant), None, key, out);
        self.blob.found.truncate(base);
    }

    /// Matches the keys of a record that has a flattened union. It gives what was found for each of the record's fields, with
    /// the tag in the union's place, then for the variant's fields, and then for the `other` keys.
    pub(super) fn match_flattened(
        &mut self,
        node: Node<'_>,
        (record, union, variant): (&RecordShape, &UnionShape, usize),
        other: &[&str],
        ignore: Option<&str>,
    ) -> Vec<Found> {
        let variant = &self.scope.model.records()[union.variants[variant]];
        let mut names =
            Vec::from_iter(record.fields.iter().chain(&variant.fields).map(|it| &*it.name.id));
        record.flattened.into_iter().for_each(|at| names[at] = &union.tag);
        names.extend(other);
        let find = |key: Node<'_>| {
            let key = key.string()?;
            let own = record.field(&key).filter(|&at| Some(at) != record.flattened);
            let inner = || Some(record.fields.len() + variant.field(&key)?);
            own.or_else(inner).or_else(|| names.iter().position(|name| *name == key))
        };
        let mut found = vec![Found::Nothing; names.len()];
        self.reader.match_keys_with(node, |at| names[at], find, ignore, &mut found);
        found
    }

    /// Decodes a record of which only the value of its one other field is written.
    pub fn bare_row(&mut self, key: OuterKey<'b>, value: Node<'_>, mut out: RecordWriter<'_, '_>) {
        for (index, field) in out.record.fields.iter().enumerate() {
            match index == key.field {
                true => self.outer_key(key, out.field(field)),
                false => _ = self.value(value, out.field(field)),
            }
        }
    }

    pub(super) fn outer_key(&mut self, key: OuterKey<'b>, out: Writer<'_, '_>) {
        let own = std::mem::replace(&mut self.reader.source, key.source);
        self.value(key.node, out);
        self.reader.source = own;
    }

    /// Decodes an object as a record. The key `ignore` is allowed and skipped.
    pub fn record(
        &mut self,
        node: Node<'_>,
        ignore: Option<&str>,
        out: RecordWriter<'_, '_>,
    ) -> Option<()> {
        self.fields(node, ignore, None, None, out).map(drop)
    }

    /// Decodes a component, and returns a mask of the fields that it inherits from its definition.
    pub fn component(&mut self, component: &ComponentModel, node: Node<'_>, out: &mut [u8]) -> u64 {
        let out = RecordWriter::new(self.scope.model, &component.record, out);
        self.fields(node, None, component.inherits.as_ref(), None, out).unwrap_or(0)
    }

    /// Decodes a component only to report its faults.
    pub fn check_component(&mut self, component: &ComponentModel, node: Node<'_>) {
        self.component(component, node, &mut vec![0; component.record.size]);
    }

    /// Decodes a component that the entity at `owner` leaves out, as if it were `{}`. If it has
    /// required fields, reports that `key` is missing.
    pub fn absent_component(
        &mut self,
        component: &ComponentModel,
        owner: Span,
        key: &str,
        found: Found,
        out: &mut [u8],
    ) -> u64 {
        let needed: Vec<_> = needed_fields(component).collect();
        if needed.is_empty() {
            return self.component(component, self.scope.defaults.empty(), out);
        }
        self.reader
            .missing(owner, key, found, || format!("it must give `{}`", needed.join("`, `")));
        0
    }

    fn fields(
        &mut self,
        node: Node<'_>,
        ignore: Option<&str>,
        inherits: Option<&Inheritance>,
        key: Option<OuterKey<'b>>,
        out: RecordWriter<'_, '_>,
    ) -> Option<u64> {
        let record = out.record;
        if node.json_type() != JsonType::Object {
            return match &record.fields[..] {
                [only] => {
                    self.reader.wrong_type(node, &format!("an object with `{}`", only.name.id))
                }
                _ => self.reader.wrong_type(node, "an object"),
            };
        }
        let base = self.blob.found.len();
        self.blob.found.resize(base + record.fields.len(), Found::Nothing);
        self.reader.match_fields(node, record, ignore, &mut self.blob.found[base..]);
        let inherited = self.found_fields(node, (base, 0), inherits, key, out);
        self.blob.found.truncate(base);
        Some(inherited)
    }

    /// Decodes the fields that were found from `base` on, and returns a mask of those that are inherited. `variant` is that
    /// of the record's flattened union, if it has one.
    #[inline]
    fn found_fields(
        &mut self,
        node: Node<'_>,
        (base, variant): (usize, usize),
        inherits: Option<&Inheritance>,
        key: Option<OuterKey<'b>>,
        mut out: RecordWriter<'_, '_>,
    ) -> u64 {
        let record = out.record;
        let names_definition =
            inherits.is_some_and(|inherits| match self.blob.found[base + inherits.source] {
                Found::Value(index) => node.node_at(index).json_type() != JsonType::Null,
                Found::Misspelt => true,
                Found::Nothing => {
                    let source = &record.fields[inherits.source];
                    source.default.is_some() || !source.may_be_left_out()
                }
            });

        let mut inherited = 0;
        for (index, field) in record.fields.iter().enumerate() {
            let found = self.blob.found[base + index];
            let inheritance = inherits.filter(|inherits| inherits.covers(index));
            if Some(index) == record.flattened {
                self.variant_fields(
                    node,
                    base + record.fields.len(),
                    out.field(field).variant(variant),
                );
            } else if let Some(value) = found.node(node) {
                // Most fields are floats, and this spares them a call and an indirect jump.
                match field.shape.floats() {
                    Some(floats) => write_floats(&mut self.reader, floats, value, out.field(field)),
                    None => self.value(value, out.field(field)),
                };
            } else if let Some(key) = key.filter(|key| key.field == index) {
                self.outer_key(key, out.field(field));
            } else if names_definition && inheritance.is_some() {
                inherited |= 1 << index;
            } else if field.may_be_left_out() {
                self.default(field, out.field(field));
            } else {
                let source = inheritance.map(|inherits| &*record.fields[inherits.source].name.id);
                self.missing_field(field, node, found, source);
            }
        }
        inherited
    }

    #[inline(never)]
    fn variant_fields(&mut self, node: Node<'_>, base: usize, out: RecordWriter<'_, '_>) {
        self.found_fields(node, (base, 0), None, None, out);
    }

    /// Reports a missing field. `source` is the field that could have named a definition to inherit
    /// it from.
    pub(super) fn missing_field(
        &mut self,
        field: &Field,
        object: Node<'_>,
        found: Found,
        source: Option<&str>,
    ) {
        let model = self.scope.model;
        self.reader.missing(object.span(), &field.name.id, found, || {
            let instead = source.map(|source| format!(", or name a `{source}` to take it from"));
            let wanted = describe::shape(model, &field.shape) + &instead.unwrap_or_default();
            let stop = if field.name.help.is_empty() { "" } else { ". " };
            format!("give it {wanted}{stop}{}", field.name.help)
        });
    }

    pub(super) fn default(&mut self, field: &Field, out: Writer<'_, '_>) {
        let Some(default) = self.scope.defaults.of(field) else { return };
        if self.blob.halted.is_some() {
            return;
        }
        // A default counts as expansion even where it adds no byte, since decoding it takes as long
        // as if it were written out.
        let muted = std::mem::replace(&mut self.reader.muted, true);
        if self.blob.spend(r#""k":"#.len() + default.raw().len()).is_some() {
            self.value(default, out);
        }
        self.reader.muted = muted;
        if self.blob.halted.is_some() {
            self.blob.halted_in = Some(field.name.id.clone());
        }
    }

    pub(super) fn union(
        &mut self,
        union: &UnionShape,
        node: Node<'_>,
        mut out: Writer<'_, '_>,
    ) -> Option<()> {
        let variant = self.variant(union, node)?;
        self.record(node, Some(&union.tag), out.variant(variant))
    }

    /// The position of the variant that an object's tag names.
    pub(super) fn variant(&mut self, union: &UnionShape, node: Node<'_>) -> Option<usize> {
        self.reader.expect(node, JsonType::Object, "an object")?;
        let records = self.scope.model.records();
        let variants = union.variants.iter().map(|&variant| records[variant].name.id.as_str());
        let Some(tag) = node.get(&union.tag) else {
            let fields = union.variants.iter().flat_map(|&variant| &records[variant].fields);
            let is_field = |key: &str| fields.clone().any(|field| field.name.id == key);
            let typo = node.members().find(|(key, _)| {
                key.string()
                    .is_some_and(|key| !is_field(&key) && nearest(&key, [&*union.tag]).is_some())
            });
            if let Some((key, _)) = typo {
                let message = format!("unknown field `{}`", key.string().unwrap_or_default());
                let help = format!("did you mean `{}`?", union.tag);
                return self.reader.fail(key.span(), Code::UnknownField, &message, &help);
            }
            self.reader.missing(node.span(), &union.tag, Found::Nothing, || {
                format!("give it one of `{}`", variants.collect::<Vec<_>>().join("`, `"))
            });
            return None;
        };
        choice(&mut self.reader, variants, tag)
    }
}

/// The ids of a component's required fields. A component with none may be left out altogether.
pub(crate) fn needed_fields(component: &ComponentModel) -> impl Iterator<Item = &str> {
    let fields = &component.record.fields;
    let inherits =
        component.inherits.as_ref().filter(|inherits| fields[inherits.source].default.is_some());
    let needed = move |(index, field): &(usize, &Field)| {
        !field.may_be_left_out() && inherits.is_none_or(|inherits| !inherits.covers(*index))
    };
    fields.iter().enumerate().filter(needed).map(|(_, field)| field.name.id.as_str())
}
