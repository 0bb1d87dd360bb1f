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
    pub fn value(&mut self, node: Node<'_>, mut out: Writer<'_, '_>) -> Option<()> {
        let shape = out.shape;
        let model = self.scope.model;
        match &shape.form {
            Form::Scalar(Scalar::Boolean) => out.set_boolean(self.reader.boolean(node)?),
            Form::Scalar(Scalar::Integer(range)) => {
                out.set_integer(integer(&mut self.reader, range, shape.size, node)?)
            }
            Form::Scalar(Scalar::Floats(floats)) => {
                write_floats(&mut self.reader, floats, node, out)?
            }
            Form::Scalar(Scalar::Uuid) => out.set_uuid(uuid(&mut self.reader, node)?),
            Form::Scalar(Scalar::Enum(choices)) => {
                let known = node.string().and_then(|id| choices.choice(&id));
                out.set_integer(
                    known.or_else(|| choice(&mut self.reader, choices.iter(), node))? as i128
                )
            }
            Form::Scalar(Scalar::SmallText(limits)) => self.small_text(limits, node, out)?,
            Form::Text(limits) => {
                let text = self.text(limits, node)?;
                self.blob.grow(text.len())?;
                out.set_span(self.blob.push(SpanType::TEXT, text.as_bytes())?);
            }
            Form::Entity { requires } => out.set_entity(self.entity(requires, node)?),
            Form::FarEntity { requires } => {
                let (level, ordinal) = self.far_entity(requires, node)?;
                out.set_far_link(level, ordinal);
            }
            Form::Asset { kind } => out.set_number(self.asset(kind.as_deref(), node)?),
            Form::Level => out.set_number(self.level(node)?),
            Form::Definition { table } => out.set_number(self.definition(*table, node)?),
            Form::Optional(inner) => self.optional(inner, node, out)?,
            Form::Record(record) if model.records()[*record].is_tuple => {
                self.nested(|it| it.tuple(node, out.fields()))?
            }
            Form::Union(union) if model.unions()[*union].tag.is_empty() => {
                self.nested(|it| it.either(&model.unions()[*union], node, out))?
            }
            Form::Record(_) => self.nested(|it| it.record(node, None, out.fields()))?,
            Form::Union(union) => self.nested(|it| it.union(&model.unions()[*union], node, out))?,
            &Form::Boxed { pool } => {
                let ty = SpanType { sort: SpanSort::Boxed, pool };
                let item = self.items(model.item(ty), std::iter::once(node), false)?;
                out.set_span(self.blob.push(ty, &item)?);
            }
            &Form::List { pool, count, unique } => {
                let ty = SpanType { sort: SpanSort::List, pool };
                self.nested(|it| it.list(ty, count, unique, node, out))?
            }
            &Form::Map { pool, count } => {
                let ty = SpanType { sort: SpanSort::Map, pool };
                self.nested(|it| it.map(ty, count, node, out))?
            }
            Form::SmallList { item, capacity, count, unique } => {
                let count = count.at_most(*capacity);
                self.nested(|it| it.inline_list(item, count, *unique, node, out))?
            }
            Form::Array { item, length } => {
                self.nested(|it| it.inline_list(item, Count::exactly(*length), false, node, out))?
            }
        }
        Some(())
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
