//! Copies values out of a pack into a new blob, with the catalog's numbers and the game's layout.

use rkyv::vec::ArchivedVec;

use super::stack::{Culprit, Layer, Numbers, REMOVED, Renumbering, Stack};
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID, encode_items};
use crate::memory::try_vec;
use crate::model::{
    Field, Items, Leaf, Model, RecordShape, RecordWriter, Reference, SpanType, Target, View, Writer,
};
use crate::pack::blobs::Data;
use crate::pack::{MAX_BLOB, Pools, StoredPools};
use crate::schema::plain::{Entity, Span};
use crate::schema::value::{MAX_DEPTH, Value};

const NO_SPACE: &str = "there is no room for it";
const ADOPTED: Leaf = Leaf::SPAN.union(Leaf::ENTITY).union(Leaf::FAR_ENTITY);

/// A blob that values are copied from.
#[derive(Clone, Copy, Default)]
pub(super) struct SourceBlob<'a> {
    /// `None` for the base.
    pub layer: Option<&'a Layer>,
    pub pools: &'a [ArchivedVec<u8>],
    pub links: Links<'a>,
}

/// How a blob's links number their entities.
#[derive(Clone, Copy, Default)]
pub(super) enum Links<'a> {
    /// As the level's own pack does.
    #[default]
    Authored,
    /// As a patch of the level does.
    Patch(&'a Renumbering),
    /// As the catalog does, so they stay as they are.
    Mounted,
}

impl<'a> SourceBlob<'a> {
    pub fn new(layer: Option<&'a Layer>, pools: &'a [ArchivedVec<u8>]) -> Self {
        Self { layer, pools, links: Links::Authored }
    }
}

pub(super) struct Copier<'a> {
    pub source: SourceBlob<'a>,
    pools: Pools<'a>,
    model: &'a Model,
    /// `None` while a base pack is compiled.
    stack: Option<&'a Stack>,
    /// The new blob's place among the tables and levels.
    blob: usize,
    /// Whether its values are only drafts, which may still link to a removed entity.
    is_scratch: bool,
    /// Each item of a pool belongs to one span, so this bounds the work that forged spans could cause.
    bytes_left: usize,
    /// The bytes that have been stored, which its user may reset.
    pub stored_bytes: usize,
    /// The removed entity that a link has been refused for.
    pub dangling: Option<Box<Culprit>>,
    depth: usize,
}

impl<'a> Copier<'a> {
    pub fn new(model: &'a Model, stack: Option<&'a Stack>, blob: usize) -> Self {
        Self {
            source: SourceBlob::default(),
            pools: Pools::new(model, blob),
            model,
            stack,
            blob,
            is_scratch: false,
            bytes_left: 0,
            stored_bytes: 0,
            dangling: None,
            depth: 0,
        }
    }

    /// A copier for the same blob, in whose pools values can be changed again and again. The verifier refuses an item
    /// that belongs to no list, as one that was replaced would, so only what they hold in the end is [adopted](Self::adopt).
    pub fn scratch(&self) -> Self {
        let empty = Self::new(self.model, self.stack, self.blob);
        Self { is_scratch: true, bytes_left: self.bytes_left, ..empty }
    }

    /// Makes a blob the source, and allows each of its items to be read once more.
    pub fn open(&mut self, source: SourceBlob<'a>) {
        let bytes = source.pools.iter().map(|pool| pool.len()).sum();
        self.bytes_left = self.bytes_left.saturating_add(bytes);
        self.source = source;
    }

    /// The new blob's pools.
    pub fn finish(self) -> Vec<Data> {
        self.pools.finish()
    }

    /// The model that the source was written with.
    pub fn old_model(&self) -> &'a Model {
        self.source.layer.map_or(self.model, |layer| &layer.model)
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
        self.stored_bytes += bytes.len();
        Ok(self.pools.push(ty, bytes).ok_or(NO_SPACE)?)
    }

    /// The bytes of a span that `store` gave.
    pub fn stored(&self, ty: SpanType, span: Span) -> Result<&[u8], ConvertError> {
        Ok(self.pools.get(ty, span).ok_or(INVALID)?)
    }

    /// Copies what a record holds from the pools of `scratch`, and points the record at the copies.
    pub fn adopt(
        &mut self,
        scratch: &Self,
        record: &'a RecordShape,
        bytes: &mut [u8],
    ) -> Result<(), ConvertError> {
        let mut to = RecordWriter::new(self.model, record, bytes);
        record.fields.iter().try_for_each(|field| {
            let adopted = self.adopt_value(&scratch.pools, to.field(field));
            adopted.map_err(|error| error.under(format_args!(".{}", field.name.id)))
        })
    }

    fn adopt_value(
        &mut self,
        scratch: &Pools<'_>,
        mut value: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        value.try_rewrite(ADOPTED, &mut |from, mut to| {
            let Some(ty) = from.target.span() else { return self.check_link(from) };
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
        let model = self.model;
        let mut items = scratch.get(ty, span).ok_or(INVALID)?.to_vec();
        if model.item(ty).can_hold(ADOPTED) {
            Writer::each(model, model.item(ty), &mut items)
                .try_for_each(|it| self.adopt_value(scratch, it))?;
        }
        self.store(ty, &items)
    }

    /// The number of the level that is being written. A table has that of no level.
    fn level(&self) -> u32 {
        self.blob.wrapping_sub(self.model.tables().len()) as u32
    }

    /// The ordinal that the catalog has for the entity with this number in a level.
    fn ordinal(&self, level: u32, number: u32) -> u32 {
        self.stack.map_or(number, |stack| stack.ordinal(level, number))
    }

    /// Refuses a link to an entity that a patch has removed.
    fn check_link(&mut self, link: Reference) -> Result<(), ConvertError> {
        let (level, ordinal) = match link.target {
            Target::FarEntity => (link.number(), link.ordinal()),
            _ => (self.level(), link.number()),
        };
        let Some(stack) = self.stack.filter(|_| ordinal & REMOVED != 0 && !self.is_scratch) else {
            return Ok(());
        };
        let removed = stack.rosters.get(&level).and_then(|it| it.removed.get(&(ordinal ^ REMOVED)));
        let (id, pack) = removed.ok_or(INVALID)?;
        self.dangling = Some(Culprit::Entity { level: level as usize, id: id.clone() }.into());
        Err(format!("it links to `{id}`, which `{}` removes", stack.id(*pack)).into())
    }

    /// A value of the new blob as content would write it. `name` names each reference that is no span.
    pub fn export(&self, reference: Reference, name: &dyn Fn(Reference) -> Value) -> Value {
        let Some(ty) = reference.target.span() else { return name(reference) };
        let items = |ty, span| self.pools.get(ty, span).unwrap_or_default();
        let keys = ty.keys().map_or(&[][..], |keys| items(keys, reference.span()));
        let keys = keys
            .chunks_exact(size_of::<Span>())
            .map(|key| str::from_utf8(items(SpanType::TEXT, Span::read(key))).unwrap_or_default());
        ty.export(self.model, items(ty, reference.span()), keys, &|it| self.export(it, name))
    }

    /// A text that is the same for equal values of the new blob, wherever their items lie.
    pub fn identity(&self, value: View<'_, '_>) -> String {
        let number = |it: Reference| Value::list([it.number(), it.ordinal()]);
        format!("{:?}", value.export(&|reference| self.export(reference, &number)))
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
        self.model
    }

    fn write_key(&self, key: &str, mut to: Writer<'_, '_>) -> Option<()> {
        self.stack?.base.write_key(key, to.reborrow())?;
        let written = to.view().reference()?;
        if written.target == Target::FarEntity {
            let ordinal = self.ordinal(written.number(), written.ordinal());
            to.set_far_link(written.number(), Some(ordinal).filter(|it| it & REMOVED == 0)?);
        }
        Some(())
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
            Target::Entity => {
                let number = match self.source.links {
                    Links::Patch(imports) => imports.of(from.number()),
                    Links::Authored | Links::Mounted => from.number(),
                };
                to.set_entity(Entity { slot: self.ordinal(self.level(), number), ..from.entity() });
                self.check_link(to.view().reference().ok_or(INVALID)?)?
            }
            Target::FarEntity if matches!(self.source.links, Links::Mounted) => {
                to.set_far_link(from.number(), from.ordinal())
            }
            Target::FarEntity => {
                let level = renumbered(&|it| &it.levels);
                let moved = numbers.and_then(|it| it.objects.get(&(from.number(), from.ordinal())));
                to.set_far_link(level, self.ordinal(level, *moved.unwrap_or(&from.ordinal())));
                self.check_link(to.view().reference().ok_or(INVALID)?)?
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
