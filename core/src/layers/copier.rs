//! Copies values out of a pack into a new blob, with the catalog's numbers and the game's layout.

use rkyv::vec::ArchivedVec;

use super::stack::{Layer, Numbers, Renumbering};
use crate::catalog::Catalog;
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID, encode_items};
use crate::memory::try_vec;
use crate::model::{Field, Items, Leaf, Model, Reference, SpanType, Target, Writer};
use crate::pack::blobs::Data;
use crate::pack::{MAX_BLOB, Pools, StoredPools};
use crate::schema::plain::Span;
use crate::schema::value::{MAX_DEPTH, Value};

const NO_SPACE: &str = "there is no room for it";

/// A blob that values are copied from.
#[derive(Clone, Copy, Default)]
pub(super) struct SourceBlob<'a> {
    /// `None` for the base.
    pub layer: Option<&'a Layer>,
    pub pools: &'a [ArchivedVec<u8>],
}

pub(super) struct Copier<'a> {
    pub source: SourceBlob<'a>,
    pools: Pools<'a>,
    base: &'a Catalog,
    /// The new blob's place among the tables and levels.
    blob: usize,
    /// Each item of a pool belongs to one span, so this bounds the work that forged spans could cause.
    bytes_left: usize,
    depth: usize,
}

impl<'a> Copier<'a> {
    /// `sources` are all the blobs that it will be asked to copy from.
    pub fn new(
        base: &'a Catalog,
        blob: usize,
        sources: impl Iterator<Item = SourceBlob<'a>>,
    ) -> Self {
        let bytes_left = sources.flat_map(|source| source.pools).map(|pool| pool.len()).sum();
        let pools = Pools::new(base.model(), blob);
        Self { source: SourceBlob::default(), pools, base, blob, bytes_left, depth: 0 }
    }

    /// The new blob's pools.
    pub fn finish(self) -> Vec<Data> {
        self.pools.finish()
    }

    /// The model that the source was written with.
    pub fn old_model(&self) -> &'a Model {
        self.source.layer.map_or(self.base.model(), |layer| &layer.model)
    }

    /// The items of a span in the source.
    pub fn read(&mut self, ty: SpanType, span: Span) -> Result<Items<'a, 'a>, ConvertError> {
        let model = self.old_model();
        Ok(Items::new(model, model.item(ty), self.read_bytes(ty, span)?))
    }

    fn read_bytes(&mut self, ty: SpanType, span: Span) -> Result<&'a [u8], ConvertError> {
        let range = span.bytes(self.old_model().item(ty).size);
        let pool = StoredPools::new(self.old_model(), self.source.pools).get(ty.pool);
        let bytes = range.and_then(|range| pool.get(range)).ok_or(INVALID)?;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or(INVALID)?;
        Ok(bytes)
    }

    /// Adds items to the new blob.
    pub fn store(&mut self, ty: SpanType, bytes: &[u8]) -> Result<Span, ConvertError> {
        Ok(self.pools.push(ty, bytes).ok_or(NO_SPACE)?)
    }

    /// The bytes of a span that `store` gave.
    pub fn stored(&self, ty: SpanType, span: Span) -> Result<&[u8], ConvertError> {
        Ok(self.pools.get(ty, span).ok_or(INVALID)?)
    }

    /// Lets `write` make a value in scratch pools, and keeps only the items that it holds in the end.
    /// The verifier refuses an item that belongs to no list, as one that was replaced would.
    pub fn without_garbage<E>(
        &mut self,
        mut to: Writer<'a, '_>,
        write: impl FnOnce(&mut Self, Writer<'a, '_>) -> Result<(), E>,
    ) -> Result<Result<(), ConvertError>, E> {
        let scratch = Pools::new(self.model(), self.blob);
        let pools = std::mem::replace(&mut self.pools, scratch);
        write(self, to.reborrow())?;
        let scratch = std::mem::replace(&mut self.pools, pools);
        Ok(self.adopt(&scratch, to))
    }

    /// Copies what a value holds from `scratch`, and points the value at the copies.
    fn adopt(
        &mut self,
        scratch: &Pools<'_>,
        mut value: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        value.try_rewrite(Leaf::SPAN, &mut |from, mut to| {
            let ty = from.target.span().ok_or(INVALID)?;
            to.set_span(self.adopt_items(scratch, ty, from.span())?);
            ty.keys().map_or(Ok(()), |keys| self.adopt_items(scratch, keys, from.span()).map(drop))
        })
    }

    fn adopt_items(
        &mut self,
        scratch: &Pools<'_>,
        ty: SpanType,
        span: Span,
    ) -> Result<Span, ConvertError> {
        let model = self.model();
        let mut items = scratch.get(ty, span).ok_or(INVALID)?.to_vec();
        if model.item(ty).can_hold(Leaf::SPAN) {
            Writer::each(model, model.item(ty), &mut items)
                .try_for_each(|it| self.adopt(scratch, it))?;
        }
        self.store(ty, &items)
    }

    fn nested<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, ConvertError>,
    ) -> Result<T, ConvertError> {
        if self.depth >= MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        self.depth += 1;
        let done = work(self)?;
        self.depth -= 1;
        Ok(done)
    }

    /// What the items hold is stored before they are, since it may share their pool.
    fn copy_span(
        &mut self,
        old: SpanType,
        new: SpanType,
        span: Span,
    ) -> Result<Span, ConvertError> {
        if new == SpanType::TEXT {
            let text = self.read_bytes(old, span)?;
            return self.store(new, text);
        }
        let model = self.model();
        let from = self.read(old, span)?;
        let mut items = zeros(from.len(), model.item(new).size)?;
        self.nested(|this| {
            let mut pairs = from.zip(Writer::each(model, model.item(new), &mut items));
            pairs.try_for_each(|(from, to)| this.convert(from, to, Basis::Nothing))
        })?;
        let copied = self.store(new, &items)?;
        if let Some((old, new)) = old.keys().zip(new.keys()) {
            self.copy_span(old, new, span)?;
        }
        Ok(copied)
    }
}

/// Space for `count` values of `size`.
pub(super) fn zeros(count: usize, size: usize) -> Result<Vec<u8>, ConvertError> {
    let len = count.checked_mul(size).filter(|&len| len <= MAX_BLOB).ok_or(NO_SPACE)?;
    let mut bytes = try_vec(len).map_err(|_| NO_SPACE)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

impl<'a> Encoder<'a> for Copier<'a> {
    fn model(&self) -> &'a Model {
        self.base.model()
    }

    fn write_key(&self, key: &str, to: Writer<'_, '_>) -> Option<()> {
        self.base.write_key(key, to)
    }

    fn store_default(&mut self, value: &Value, ty: SpanType) -> Result<Span, ConvertError> {
        let items = self.nested(|this| encode_items(this, value, ty, |_, len| zeros(len, 1)))?;
        Ok(self.pools.push_with_keys(ty, &items.bytes, &items.keys).ok_or(NO_SPACE)?)
    }
}

impl<'a> Converter<'a> for Copier<'a> {
    fn may_drop(&self, field: &Field) -> Result<(), ConvertError> {
        self.source.layer.map_or(Ok(()), |layer| layer.undeclared.may_drop(field))
    }

    fn reference(
        &mut self,
        from: Reference,
        target: Target,
        mut to: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        // The base's numbers never change.
        let numbers = self.source.layer.map(|layer| &layer.numbers);
        let renumbered = |list: &dyn Fn(&Numbers) -> &Renumbering| {
            numbers.map_or(from.number(), |numbers| list(numbers).of(from.number()))
        };
        match from.target {
            Target::Entity => to.set_entity(from.entity()),
            Target::FarEntity => {
                let moved = numbers.and_then(|it| it.objects.get(&(from.number(), from.ordinal())));
                to.set_far_link(renumbered(&|it| &it.levels), *moved.unwrap_or(&from.ordinal()))
            }
            Target::Asset => to.set_number(renumbered(&|it| &it.assets)),
            Target::Level => to.set_number(renumbered(&|it| &it.levels)),
            Target::Definition { table } => {
                let successor = numbers.map_or(Some(table), |it| it.successors[table]);
                if successor.map(|table| Target::Definition { table }) != Some(target) {
                    return Err("it now names a record of another table".into());
                }
                to.set_number(renumbered(&|it| &it.tables[table]))
            }
            Target::Span(old) => {
                to.set_span(self.copy_span(old, target.span().ok_or(INVALID)?, from.span())?)
            }
        }
        Ok(())
    }
}
