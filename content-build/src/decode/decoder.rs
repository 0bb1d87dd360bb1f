//! The decoder, which has a case for each field type.

use precast_core::model::{Form, Scalar, Shape};
use precast_core::schema::plain::Span as Items;
use precast_core::schema::value::MAX_DEPTH;

use super::blob::BlobBuilder;
use super::scalars;
use super::scalars::{choice, floats, integer};
use super::scope::{EntityIndex, Scope};
use crate::diagnostics::{Code, Fault};
use crate::source::{JsonType, Node, Reader};

pub(crate) struct Decoder<'a> {
    pub reader: Reader<'a>,
    pub scope: &'a Scope<'a>,
    /// `None` outside a level.
    pub entity_index: Option<&'a EntityIndex>,
    pub blob: &'a mut BlobBuilder,
    depth: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(
        reader: Reader<'a>,
        scope: &'a Scope<'a>,
        entity_index: Option<&'a EntityIndex>,
        blob: &'a mut BlobBuilder,
    ) -> Self {
        Self { reader, scope, entity_index, blob, depth: 0 }
    }

    /// Decodes a value into `out`, which has the shape's size.
    pub fn value(&mut self, shape: &Shape, node: Node<'_>, out: &mut [u8]) -> Option<()> {
        let model = self.scope.model;
        match &shape.form {
            Form::Scalar(Scalar::Boolean) => out[0] = self.reader.boolean(node)?.into(),
            Form::Scalar(Scalar::Integer(range)) => {
                put(out, integer(&mut self.reader, range, shape.size, node)? as u64)
            }
            Form::Scalar(Scalar::Floats(lanes)) => floats(&mut self.reader, lanes, node, out)?,
            Form::Scalar(Scalar::Uuid) => {
                out.copy_from_slice(scalars::uuid(&mut self.reader, node)?.as_bytes())
            }
            Form::Scalar(Scalar::Enum(choices)) => {
                put(out, choice(&mut self.reader, choices.iter(), node)? as u64)
            }
            Form::Text(limits) => {
                let text = self.text(limits, node)?;
                let span = self.keep_text(&text)?;
                out.copy_from_slice(bytemuck::bytes_of(&span));
            }
            Form::Scalar(Scalar::SmallText(limits)) => self.small_text(limits, node, out)?,
            Form::Entity { requires } => self.entity(requires, node, out)?,
            Form::FarEntity { requires } => self.far_entity(requires, node, out)?,
            Form::Asset { kind } => put(out, self.asset(kind.as_deref(), node)?.into()),
            Form::Level => put(out, self.level(node)?.into()),
            Form::Definition { table } => put(out, self.definition(*table, node)?.into()),
            Form::Optional(inner)
                if node.raw() == "\"\""
                    && matches!(inner.form, Form::Definition { .. } | Form::Level) =>
            {
                let help = "write `null` for none, or leave it out";
                self.reader.refuse(node.span(), |place| {
                    Fault::new(Code::UnknownReference, place, "this names nothing").help(help)
                })?
            }
            Form::Optional(inner) if !is_none(inner, node) => {
                out[inner.size] = 1;
                self.value(inner, node, &mut out[..inner.size])?;
            }
            Form::Optional(_) => {}
            Form::Record(record) => {
                self.nested(|decoder| decoder.record(&model.records()[*record], node, None, out))?
            }
            Form::Union(union) => {
                self.nested(|decoder| decoder.union(&model.unions()[*union], node, out))?
            }
            Form::Boxed { pool } => self.boxed(*pool, node, out)?,
            Form::List { .. } | Form::SmallList { .. } | Form::Array { .. } => {
                self.nested(|decoder| decoder.sequence(shape, node, out))?
            }
            Form::Map { pool, count } => {
                self.nested(|decoder| decoder.map(*pool, *count, node, out))?
            }
        }
        Some(())
    }

    pub(super) fn nested(&mut self, decode: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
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

    /// Appends items to a pool. Their room has been counted already.
    pub(super) fn keep(&mut self, pool: usize, bytes: &[u8]) -> Items {
        if bytes.is_empty() {
            return Items::default();
        }
        let model = self.scope.model;
        let kept = &mut self.blob.pools[pool];
        let size = model.pools()[pool].item.size;
        let source = (self.blob.ordinal << model.pool_bits() | pool) as u32;
        let span =
            Items { source, start: (kept.len() / size) as u32, len: (bytes.len() / size) as u32 };
        kept.extend_from_slice(bytes);
        span
    }
}

/// Writes the low bytes of a number.
#[inline]
fn put(out: &mut [u8], number: u64) {
    match out {
        [_, _, _, _] => out.copy_from_slice(&(number as u32).to_le_bytes()),
        _ => out.copy_from_slice(&number.to_le_bytes()[..out.len()]),
    }
}

fn is_none(shape: &Shape, node: Node<'_>) -> bool {
    node.json_type() == JsonType::Null
        || (matches!(shape.form, Form::Entity { .. } | Form::FarEntity { .. } | Form::Asset { .. })
            && node.raw() == "\"\"")
}
