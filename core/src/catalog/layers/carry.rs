//! Copies values out of a pack into a new blob, with the catalog's numbers and the game's layout.

use rkyv::vec::ArchivedVec;

use super::Layer;
use crate::catalog::Catalog;
use crate::convert::{Basis, Convert, Flaw, INVALID};
use crate::model::{Field, Form, Model, Shape, TEXT_POOL, unsigned};
use crate::pack::MAX_BLOB;
use crate::pack::blobs::Data;
use crate::schema::plain::Span;
use crate::schema::value::{MAX_DEPTH, Value};

/// A blob that values are taken from.
#[derive(Clone, Copy, Default)]
pub(super) struct Donor<'a> {
    /// `None` for the base.
    pub layer: Option<&'a Layer>,
    pub pools: &'a [ArchivedVec<u8>],
}

pub(super) struct Carrier<'a> {
    pub donor: Donor<'a>,
    pub pools: Vec<Data>,
    base: &'a Catalog,
    /// The new blob's place among the tables and levels.
    source: usize,
    /// Each item of a pool belongs to one span, so this bounds the work that forged ones could cause.
    bytes_left: usize,
    depth: usize,
}

impl<'a> Carrier<'a> {
    pub fn new(base: &'a Catalog, source: usize, donors: impl Iterator<Item = Donor<'a>>) -> Self {
        let bytes_left = donors.flat_map(|donor| donor.pools).map(|pool| pool.len()).sum();
        let pools = vec![Data::default(); base.model.stored_pools()];
        Self { donor: Donor::default(), pools, base, source, bytes_left, depth: 0 }
    }

    /// The bytes of a span in one of the donor's pools.
    pub fn take(&mut self, pool: usize, span: Span) -> Result<&'a [u8], Flaw> {
        let range = span.bytes(self.old_model().pools()[pool].item.size);
        let bytes =
            range.and_then(|range| self.donor.pools.get(pool)?.get(range)).ok_or(INVALID)?;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or(INVALID)?;
        Ok(bytes)
    }

    pub fn keep(&mut self, pool: usize, bytes: &[u8]) -> Result<Span, Flaw> {
        let model = &self.base.model;
        let kept = &mut self.pools.get_mut(pool).ok_or(INVALID)?.0;
        let size = model.pools()[pool].item.size;
        if bytes.is_empty() {
            return Ok(Span::default());
        } else if kept.len() + bytes.len() > MAX_BLOB || kept.try_reserve(bytes.len()).is_err() {
            return Err(NO_ROOM.into());
        }
        let source = u32::try_from((self.source as u64) << model.pool_bits() | pool as u64)
            .map_err(|_| NO_ROOM)?;
        let span =
            Span { source, start: (kept.len() / size) as u32, len: (bytes.len() / size) as u32 };
        kept.extend_from_slice(bytes);
        Ok(span)
    }

    /// The bytes of a span that `keep` gave.
    pub fn kept(&self, pool: usize, span: Span) -> Result<&[u8], Flaw> {
        in_pools(&self.base.model, &self.pools, pool, span)
    }

    /// Lets `write` make a value in scratch pools, and keeps only the items that it holds in the end.
    /// The verifier refuses an item that belongs to no list, as one that was replaced would.
    pub fn without_garbage<E>(
        &mut self,
        shape: &Shape,
        to: &mut [u8],
        write: impl FnOnce(&mut Self, &mut [u8]) -> Result<(), E>,
    ) -> Result<Result<(), Flaw>, E> {
        let scratch = vec![Data::default(); self.pools.len()];
        let pools = std::mem::replace(&mut self.pools, scratch);
        write(self, to)?;
        let scratch = std::mem::replace(&mut self.pools, pools);
        Ok(self.adopt(&scratch, shape, to))
    }

    /// Copies what a value holds from `scratch`, and points the value at the copies.
    fn adopt(&mut self, scratch: &[Data], shape: &Shape, mut value: &mut [u8]) -> Result<(), Flaw> {
        let base = self.base;
        let mut result = Ok(());
        base.model.references(shape, &mut value, 0, &mut |shape, value, at| {
            if result.is_ok() {
                result = self.adopt_span(scratch, &shape.form, &mut value[at..][..shape.size]);
            }
        });
        result
    }

    fn adopt_span(&mut self, scratch: &[Data], form: &Form, value: &mut [u8]) -> Result<(), Flaw> {
        let model = &*self.base.model;
        if let Form::Text(_) = form {
            let text = in_pools(model, scratch, TEXT_POOL, Span::read(value))?;
            self.keep(TEXT_POOL, text)?.write(value);
        }
        let Some(pool) = form.pool() else { return Ok(()) };
        let span = Span::read(value);
        let mut adopt_items = |pool: usize| {
            let item = &model.pools()[pool].item;
            let mut items = in_pools(model, scratch, pool, span)?.to_vec();
            for bytes in items.chunks_exact_mut(item.size) {
                self.adopt(scratch, item, bytes)?;
            }
            self.keep(pool, &items)
        };
        adopt_items(pool)?.write(value);
        if let Form::Map { .. } = form {
            adopt_items(pool + 1)?;
        }
        Ok(())
    }

    /// Adds an item to a pool for each of `values`. What they hold is added first, since it may share the pool.
    fn keep_each<T>(
        &mut self,
        pool: usize,
        values: impl ExactSizeIterator<Item = T>,
        write: impl Fn(&mut Self, T, &'a Shape, &mut [u8]) -> Result<(), Flaw>,
    ) -> Result<Span, Flaw> {
        if self.depth >= MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        let item = &self.base.model.pools()[pool].item;
        let mut items = zeros(values.len(), item.size)?;
        self.depth += 1;
        values
            .zip(items.chunks_exact_mut(item.size))
            .try_for_each(|(value, to)| write(self, value, item, to))?;
        self.depth -= 1;
        self.keep(pool, &items)
    }

    fn carry_items(&mut self, [old, new]: [usize; 2], span: Span) -> Result<Span, Flaw> {
        let item = &self.old_model().pools()[old].item;
        let items = self.take(old, span)?.chunks_exact(item.size);
        self.keep_each(new, items, |carrier, from, shape, to| {
            carrier.convert(item, from, shape, to, Basis::Nothing)
        })
    }
}

fn in_pools<'p>(
    model: &Model,
    pools: &'p [Data],
    pool: usize,
    span: Span,
) -> Result<&'p [u8], Flaw> {
    let range = span.bytes(model.pools()[pool].item.size);
    Ok(range.and_then(|range| pools.get(pool)?.0.get(range)).ok_or(INVALID)?)
}

const NO_ROOM: &str = "there is no room for it";

/// Room for `count` values of `size`.
pub(super) fn zeros(count: usize, size: usize) -> Result<Vec<u8>, Flaw> {
    let len = count.checked_mul(size).filter(|&len| len <= MAX_BLOB).ok_or(NO_ROOM)?;
    let mut bytes = crate::memory::try_vec(len).map_err(|_| NO_ROOM)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

impl<'a> Convert<'a> for Carrier<'a> {
    fn old_model(&self) -> &'a Model {
        self.donor.layer.map_or(&self.base.model, |layer| &layer.model)
    }

    fn catalog(&self) -> &'a Catalog {
        self.base
    }

    fn may_drop(&self, field: &Field) -> Result<(), Flaw> {
        self.donor.layer.map_or(Ok(()), |layer| layer.undeclared.may_drop(field))
    }

    fn reference(
        &mut self,
        old: &'a Shape,
        from: &[u8],
        new: &'a Shape,
        to: &mut [u8],
    ) -> Result<(), Flaw> {
        to.copy_from_slice(from);
        let number = unsigned(&from[..4]) as u32;
        let numbers = self.donor.layer.map(|layer| &layer.numbers);
        let renumbering = match (&old.form, &new.form, numbers) {
            (Form::Text(_), ..) => {
                let text = self.take(TEXT_POOL, Span::read(from))?;
                return self.keep(TEXT_POOL, text).map(|span| span.write(to));
            }
            (old, new, _) if old.pool().is_some() => {
                let pools = [old, new].map(|form| form.pool().unwrap_or_default());
                let span = Span::read(from);
                self.carry_items(pools, span)?.write(to);
                if matches!(old, Form::Map { .. }) {
                    self.carry_items(pools.map(|pool| pool + 1), span)?;
                }
                return Ok(());
            }
            (&Form::Definition { table: old }, &Form::Definition { table: new }, Some(numbers)) => {
                if numbers.successors[old] != Some(new) {
                    return Err("it now names a record of another table".into());
                }
                &numbers.tables[old]
            }
            (Form::FarEntity { .. }, _, Some(numbers)) => {
                let moved = numbers.objects.get(&(number, unsigned(&from[4..]) as u32));
                moved
                    .into_iter()
                    .for_each(|ordinal| to[4..].copy_from_slice(&ordinal.to_le_bytes()));
                &numbers.levels
            }
            (Form::Level, _, Some(numbers)) => &numbers.levels,
            (Form::Asset { .. }, _, Some(numbers)) => &numbers.assets,
            _ => return Ok(()),
        };
        to[..4].copy_from_slice(&renumbering.of(number).to_le_bytes());
        Ok(())
    }

    fn default_span(&mut self, value: &Value, shape: &'a Shape, to: &mut [u8]) -> Result<(), Flaw> {
        let encode = |carrier: &mut Self, value: &Value, item, to: &mut [u8]| {
            carrier.encode(value, item, to)
        };
        let span = match (&shape.form, value) {
            (Form::Text(_), Value::Text(text)) => self.keep(TEXT_POOL, text.as_bytes())?,
            (Form::List { pool, .. }, Value::List(items)) => {
                self.keep_each(*pool, items.iter(), encode)?
            }
            (Form::Boxed { pool }, _) => self.keep_each(*pool, [value].into_iter(), encode)?,
            (Form::Map { pool, .. }, Value::Object(members)) => {
                let sorted = std::collections::BTreeMap::from_iter(
                    members.iter().map(|(key, value)| (key, value)),
                );
                let values = self.keep_each(*pool, sorted.values().copied(), encode)?;
                self.keep_each(pool + 1, sorted.keys(), |carrier, key, _, to| {
                    carrier.keep(TEXT_POOL, key.as_bytes()).map(|span| span.write(to))
                })?;
                values
            }
            _ => return Err(INVALID.into()),
        };
        span.write(to);
        Ok(())
    }
}
