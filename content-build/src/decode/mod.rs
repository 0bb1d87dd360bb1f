//! JSON to bytes, as the model directs.
//!
//! The output starts as zeros, and a faulty value is left so. Fields are visited in the
//! schema's order, so the pools do not depend on the order of keys.

mod containers;
mod describe;
mod links;
mod names;
mod patches;
mod records;
mod references;
mod scalars;
mod scope;

use std::sync::Arc;

pub(crate) use names::{Doubts, NameSet, Noun, duplicate, text_order};
pub(crate) use patches::{PATCH, Patched, REPLACE};
use precast_core::model::{Form, Shape};
use precast_core::pack::MAX_BLOB;
use precast_core::pack::blobs::Data;
use precast_core::schema::plain::Span as Items;
use precast_core::schema::value::MAX_DEPTH;
pub(crate) use records::needed_fields;
pub(crate) use scalars::{choice, floats, integer, uuid_v4};
pub(crate) use scope::{Defaults, Makeup, Roster, Scope, keys_by_row};

use crate::diagnostics::{Code, Fault, Faults};
use crate::expansion::Expansion;
use crate::limits::Limit;
use crate::source::{Found, Node, Reader, Sort};
use crate::text::Place;

const EXPANDS: &str = "expands the content by too many bytes";

/// What one table or level has built up, besides its rows.
pub(crate) struct Blob {
    /// Its place among the tables and levels.
    ordinal: usize,
    pools: Vec<Vec<u8>>,
    bytes: usize,
    references: usize,
    pub links: u32,
    /// Where each link starts and its target, if the scope asks for them.
    pub link_spans: Vec<(u32, u32)>,
    /// The table and row of each definition referred to, kept only if the game has rules.
    pub definitions_used: Option<Vec<(usize, usize)>>,
    expansion: Arc<Expansion>,
    /// What `expansion` has yet to be told of.
    uncounted: usize,
    /// Why decoding has stopped. Defaults can make a little JSON stand for a great deal.
    halted: Option<&'static str>,
    /// The field whose default was being filled in then.
    halted_in: Option<String>,
    /// A stack of what each open record has for its fields.
    found: Vec<Found>,
}

impl Blob {
    pub fn new(scope: &Scope<'_>, ordinal: usize) -> Self {
        let pools = vec![Vec::new(); scope.model.pools().len()];
        let definitions_used = scope.model.has_rules().then(Vec::new);
        Self {
            ordinal,
            pools,
            bytes: 0,
            references: 0,
            links: 0,
            link_spans: Vec::new(),
            definitions_used,
            expansion: scope.expansion.clone(),
            uncounted: 0,
            halted: scope.expansion.is_over().then_some(EXPANDS),
            halted_in: None,
            found: Vec::new(),
        }
    }

    /// Zeroed room for `count` values of `size`, if the blob can take them.
    pub fn reserve(&mut self, count: usize, size: usize) -> Option<Vec<u8>> {
        self.grow(count.saturating_mul(size)).map(|bytes| vec![0; bytes])
    }

    fn grow(&mut self, bytes: usize) -> Option<usize> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BLOB {
            self.halted = Some("compiles to more than 2 GiB");
        }
        self.spend(bytes).map(|()| bytes)
    }

    /// Counts bytes against the limit on expansion. `None` if decoding has stopped.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        // Threads share the count, so it is raised in batches.
        const BATCH: usize = 64 << 10;
        self.uncounted = self.uncounted.saturating_add(bytes);
        if self.uncounted >= BATCH && !self.expansion.spend(std::mem::take(&mut self.uncounted)) {
            self.halted.get_or_insert(EXPANDS);
        }
        self.halted.is_none().then_some(())
    }

    /// Takes over what a blob that is thrown away has yet to count.
    pub fn absorb(&mut self, other: &Self) -> Option<()> {
        self.spend(other.uncounted)
    }

    /// Reports what is wrong with the blob as a whole. Returns its pools, unless decoding stopped.
    pub fn finish(
        mut self,
        scope: &Scope<'_>,
        what: &str,
        place: &Place,
        faults: &mut Faults,
    ) -> Option<Vec<Data>> {
        if !scope.gauge.admits(Limit::References, self.references) {
            faults.error(|| {
                Fault::over(
                    Limit::References,
                    scope.gauge,
                    place.clone(),
                    format_args!("{what} has {} references", self.references),
                )
            });
        }
        if u32::try_from((self.ordinal as u64 + 1) << scope.model.pool_bits()).is_err() {
            self.halted = Some("is one too many for a schema with this many lists");
        }
        self.expansion.spend(self.uncounted.saturating_add(size_of_val(&*self.pools)));
        let with =
            self.halted_in.map(|id| format!("with the default of `{id}`, ")).unwrap_or_default();
        if !self.expansion.check(scope.gauge, format_args!("{with}{what}"), place, faults) {
            return None;
        }
        if let Some(why) = self.halted {
            faults.error(|| Fault::new(Code::Limit, place.clone(), format!("{what} {why}")));
            return None;
        }
        Some(self.pools.into_iter().take(scope.model.stored_pools()).map(Data).collect())
    }
}

pub(crate) struct Decoder<'a> {
    pub reader: Reader<'a>,
    pub scope: &'a Scope<'a>,
    /// `None` outside a level.
    pub roster: Option<&'a Roster>,
    pub blob: &'a mut Blob,
    depth: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(
        reader: Reader<'a>,
        scope: &'a Scope<'a>,
        roster: Option<&'a Roster>,
        blob: &'a mut Blob,
    ) -> Self {
        Self { reader, scope, roster, blob, depth: 0 }
    }

    /// Decodes a value into `out`, which has the shape's size.
    pub fn value(&mut self, shape: &Shape, node: Node<'_>, out: &mut [u8]) -> Option<()> {
        let model = self.scope.model;
        match &shape.form {
            Form::Boolean => out[0] = self.reader.boolean(node)?.into(),
            Form::Integer(range) => {
                put(out, integer(&mut self.reader, range, shape.size, node)? as u64)
            }
            Form::Floats(lanes) => floats(&mut self.reader, lanes, node, out)?,
            Form::Uuid => out.copy_from_slice(scalars::uuid(&mut self.reader, node)?.as_bytes()),
            Form::Enum(choices) => put(out, choice(&mut self.reader, choices.iter(), node)? as u64),
            Form::Text(limits) => {
                let text = self.text(limits, node)?;
                let span = self.keep_text(&text)?;
                out.copy_from_slice(bytemuck::bytes_of(&span));
            }
            Form::SmallText(limits) => self.small_text(limits, node, out)?,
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

    /// Appends items to a pool. Their room has been counted already.
    fn keep(&mut self, pool: usize, bytes: &[u8]) -> Items {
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
    node.sort() == Sort::Null
        || (matches!(shape.form, Form::Entity { .. } | Form::FarEntity { .. } | Form::Asset { .. })
            && node.raw() == "\"\"")
}
