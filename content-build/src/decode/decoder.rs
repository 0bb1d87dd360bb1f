//! The decoder, which has a case for each field type.
#![warn(clippy::wildcard_enum_match_arm)]

use precast_core::model::{Form, Scalar, Shape, SpanSort, SpanType, Writer};
use precast_core::schema::Count;
use precast_core::schema::value::MAX_DEPTH;

use super::blob::BlobBuilder;
use super::scalars::{choice, integer, uuid, write_floats};
use super::scope::{EntityIndex, Scope};
use crate::diagnostics::{Code, Fault};
use crate::source::{JsonType, Node, Reader};

/// Decodes the values of one file into one blob. A method that returns `None` has reported why.
pub(crate) struct Decoder<'a, 'b> {
    pub reader: Reader<'b>,
    pub scope: &'a Scope<'a>,
    /// The entities that a link can name, or `None` outside a level.
    pub entity_index: Option<&'b EntityIndex>,
    pub blob: &'b mut BlobBuilder<'a>,
    depth: usize,
}

impl<'a, 'b> Decoder<'a, 'b> {
    pub fn new(
        reader: Reader<'b>,
        entity_index: Option<&'b EntityIndex>,
        blob: &'b mut BlobBuilder<'a>,
    ) -> Self {
        Self { reader, scope: blob.scope, entity_index, blob, depth: 0 }
    }

    /// Decodes `node` as a value of the writer's type. The writer's bytes must be zero.
    ///
    /// It recurses, so each arm is kept short: an unoptimised build gives every temporary its own stack.
    pub fn value(&mut self, node: Node<'_>, mut out: Writer<'_, '_>) -> Option<()> {
        let model = self.scope.model;
        match &out.shape.form {
            Form::Scalar(scalar) => self.scalar(scalar, node, out),
            Form::Text(limits) => self.text(limits, node).and_then(|text| {
                self.blob.grow(text.len())?;
                self.blob.push(SpanType::TEXT, text.as_bytes()).map(|it| out.set_span(it))
            }),
            Form::Entity { requires } => self.entity(requires, node).map(|it| out.set_entity(it)),
            Form::FarEntity { requires } => {
                self.far_entity(requires, node).map(|(level, at)| out.set_far_link(level, at))
            }
            Form::Asset { kind } => self.asset(kind.as_deref(), node).map(|it| out.set_number(it)),
            Form::Level => self.level(node).map(|it| out.set_number(it)),
            Form::Definition { table } => {
                self.definition(*table, node).map(|it| out.set_number(it))
            }
            Form::Optional(inner) => self.optional(inner, node, out),
            Form::Record(record) => self.nested(|it| match model.records()[*record].is_tuple {
                true => it.tuple(node, out.fields()),
                false => it.record(node, None, out.fields()),
            }),
            Form::Union(union) => self.nested(|it| match &model.unions()[*union] {
                union if union.is_untagged() => it.either(union, node, out),
                union => it.union(union, node, out),
            }),
            &Form::Boxed { pool } => {
                self.boxed(SpanType { sort: SpanSort::Boxed, pool }, node, out)
            }
            &Form::List { pool, count, unique } => {
                let ty = SpanType { sort: SpanSort::List, pool };
                self.nested(|it| it.list(ty, count, unique, node, out))
            }
            &Form::Map { pool, count } => {
                let ty = SpanType { sort: SpanSort::Map, pool };
                self.nested(|it| it.map(ty, count, node, out))
            }
            Form::SmallList { item, capacity, count, unique } => {
                let count = count.at_most(*capacity);
                self.nested(|it| it.inline_list(item, count, *unique, node, out))
            }
            Form::Array { item, length } => {
                self.nested(|it| it.inline_list(item, Count::exactly(*length), false, node, out))
            }
        }
    }

    #[inline]
    fn scalar(&mut self, scalar: &Scalar, node: Node<'_>, mut out: Writer<'_, '_>) -> Option<()> {
        match scalar {
            Scalar::Boolean => out.set_boolean(self.reader.boolean(node)?),
            Scalar::Integer(range) => {
                out.set_integer(integer(&mut self.reader, range, out.shape.size, node)?)
            }
            Scalar::Floats(floats) => write_floats(&mut self.reader, floats, node, out)?,
            Scalar::Uuid => out.set_uuid(uuid(&mut self.reader, node)?),
            Scalar::Enum(choices) => {
                let known = node.string().and_then(|id| choices.choice(&id));
                out.set_integer(
                    known.or_else(|| choice(&mut self.reader, choices.iter(), node))? as i128
                )
            }
            Scalar::SmallText(limits) => self.small_text(limits, node, out)?,
        }
        Some(())
    }

    fn boxed(&mut self, ty: SpanType, node: Node<'_>, mut out: Writer<'_, '_>) -> Option<()> {
        let item = self.items(self.scope.model.item(ty), std::iter::once(node), false)?;
        self.blob.push(ty, &item).map(|it| out.set_span(it))
    }

    fn optional(&mut self, inner: &Shape, node: Node<'_>, mut out: Writer<'_, '_>) -> Option<()> {
        match inner.target().filter(|target| target.span().is_none() && node.raw() == "\"\"") {
            Some(target) if target.empty_text_is_none() => Some(()),
            Some(_) => self.reader.refuse(node.span(), |place| {
                Fault::new(Code::UnknownReference, place, "this names nothing")
                    .help("write `null` for none, or leave it out")
            }),
            None if node.json_type() == JsonType::Null => Some(()),
            None => self.value(node, out.some()),
        }
    }

    /// Decodes the inside of a container, unless defaults have nested too deeply.
    fn nested(&mut self, decode: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if self.depth >= MAX_DEPTH - 1 {
            self.blob.halted = Some("nests without end once defaults are filled in");
        }
        if self.blob.halted.is_some() {
            return None;
        }
        self.depth += 1;
        let decoded = decode(self);
        self.depth -= 1;
        decoded
    }
}
