//! Arrays that are sized at load and found by the type of their items. A buffer is state. A cache is derived from
//! other state, so it is rolled back, but not hashed or saved.

use std::any::{Any, TypeId, type_name};
use std::pin::Pin;
use std::sync::Arc;

use precast_core::catalog::Level;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_box, try_vec};
use precast_core::model::{Leaf, Model, RecordShape, undeclared};
use precast_core::save::format::{SavedItems, SavedValue};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::{Plain, Record};
use precast_core::storage::{BufferMut, Paged, StateHasher};
#[cfg(feature = "inspector")]
use precast_core::{schema::plain::bytes_of, values::Patch};

use super::part::{SaveContext, Setup, StatePart};

const SECTION: &str = "buffers";

/// A `Paged<T>`.
pub(crate) type Erased = dyn Any + Send + Sync;
type Reserving<'a> = Pin<Box<dyn Future<Output = Result<Box<Erased>, OutOfMemory>> + Send + 'a>>;

/// One declared array, with its type erased.
trait Array: Send + Sync {
    fn reserve<'a>(
        &'a self,
        setup: &'a Setup<'_>,
        budget: &'a mut Budget<'_>,
    ) -> Result<Reserving<'a>, OutOfMemory>;
    fn checkpoint(&self, paged: &mut Erased, copier: &mut SnapshotCopier<'_>);
    fn untouched_bytes(&self, paged: &Erased) -> usize;
}

/// What only a buffer can do.
trait Kept: Send + Sync {
    fn id(&self) -> &'static str;
    fn hash(&self, paged: &Erased, hasher: &mut StateHasher<'_>);
    fn save(&self, paged: &Erased, saver: &mut Saver<'_>) -> SavedItems;
    fn load(
        &self,
        paged: &mut Erased,
        saved: Option<&SavedValue>,
        loader: &mut SaveLoader<'_>,
    ) -> Result<(), SaveError>;
    #[cfg(feature = "inspector")]
    fn item<'a>(&self, paged: &'a Erased, index: usize) -> (usize, Option<&'a [u8]>);
    #[cfg(feature = "inspector")]
    fn patch(&self, paged: &mut Erased, index: usize, model: &Model, patch: &Patch);
}

struct Declared<T> {
    initial: T,
    len: fn(Level<'_>) -> usize,
    record: fn(&Model) -> Option<&RecordShape>,
}

pub(crate) fn typed<T: Plain>(paged: &Erased) -> &Paged<T> {
    paged.downcast_ref().expect("it was found by its type")
}

pub(crate) fn typed_mut<T: Plain>(paged: &mut Erased) -> &mut Paged<T> {
    paged.downcast_mut().expect("it was found by its type")
}

impl<T: Plain> Array for Declared<T> {
    fn reserve<'a>(
        &'a self,
        setup: &'a Setup<'_>,
        budget: &'a mut Budget<'_>,
    ) -> Result<Reserving<'a>, OutOfMemory> {
        let reserving = try_box(async move {
            let model = &*setup.plan.model;
            let unhashed = RecordShape::default();
            let record = (self.record)(model).unwrap_or(&unhashed);
            let items = (&self.initial, (self.len)(setup.level));
            let paged =
                Paged::new(items, (model, record), setup.plan.limits.checkpoints, budget).await?;
            Ok(try_box(paged)? as Box<Erased>)
        })?;
        Ok(Box::into_pin(reserving))
    }

    fn checkpoint(&self, paged: &mut Erased, copier: &mut SnapshotCopier<'_>) {
        typed_mut::<T>(paged).checkpoint(copier);
    }

    fn untouched_bytes(&self, paged: &Erased) -> usize {
        typed::<T>(paged).untouched_bytes()
    }
}

impl<T: Record> Kept for Declared<T> {
    fn id(&self) -> &'static str {
        T::ID
    }

    fn hash(&self, paged: &Erased, hasher: &mut StateHasher<'_>) {
        let model = hasher.model();
        let record = (self.record)(model).expect("a buffer's type is in the schema");
        hasher.number(typed::<T>(paged).digest(model, record));
    }

    fn save(&self, paged: &Erased, saver: &mut Saver<'_>) -> SavedItems {
        saver.buffer(typed::<T>(paged).items())
    }

    fn load(
        &self,
        paged: &mut Erased,
        saved: Option<&SavedValue>,
        loader: &mut SaveLoader<'_>,
    ) -> Result<(), SaveError> {
        let items = &mut typed_mut::<T>(paged).writer()[..];
        if let Some(saved) = saved {
            return loader.buffer(items, &self.initial, saved);
        }
        loader.note_added_state(State::Buffer, T::ID);
        // What `populate` has made of it stays, unless that may name entities that are gone.
        if (self.record)(loader.model()).is_some_and(|record| record.can_hold(Leaf::ENTITY)) {
            items.fill(self.initial);
        }
        Ok(())
    }

    #[cfg(feature = "inspector")]
    fn item<'a>(&self, paged: &'a Erased, index: usize) -> (usize, Option<&'a [u8]>) {
        let items = typed::<T>(paged).items();
        (items.len(), items.get(index).map(bytes_of))
    }

    #[cfg(feature = "inspector")]
    fn patch(&self, paged: &mut Erased, index: usize, model: &Model, patch: &Patch) {
        patch.apply(model, &mut typed_mut::<T>(paged).writer()[index]);
    }
}

/// What a game declares about one buffer or cache.
#[derive(Clone)]
pub(crate) struct BufferSpec {
    pub ty: TypeId,
    array: Arc<dyn Array>,
    /// `None` for a cache.
    kept: Option<Arc<dyn Kept>>,
}

impl BufferSpec {
    pub fn buffer<T: Record>(initial: T, len: fn(Level<'_>) -> usize) -> Self {
        let declared = Arc::new(Declared {
            initial,
            len,
            record: |model| model.record_of(model.shape_of::<T>()?),
        });
        Self { ty: TypeId::of::<T>(), array: declared.clone(), kept: Some(declared) }
    }

    pub fn cache<T: Plain>(initial: T, len: fn(Level<'_>) -> usize) -> Self {
        Self {
            ty: TypeId::of::<T>(),
            array: Arc::new(Declared { initial, len, record: |_| None }),
            kept: None,
        }
    }
}

/// A world's [buffers](crate::Game::buffer) and [caches](crate::Game::cache), by the type of their items.
pub struct Buffers {
    /// An array is `None` while it is being rebuilt.
    pub(in crate::world) all: Vec<(BufferSpec, Option<Box<Erased>>)>,
}

impl Buffers {
    pub(super) async fn new(
        setup: &Setup<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let specs = &setup.plan.spec.buffers;
        let mut all = try_vec(specs.len())?;
        for spec in specs {
            all.push((spec.clone(), Some(spec.array.reserve(setup, budget)?.await?)));
        }
        Ok(Self { all })
    }

    pub(in crate::world) fn untouched_bytes(&self) -> usize {
        let arrays = self.all.iter().filter_map(|(spec, paged)| Some((spec, paged.as_deref()?)));
        arrays.map(|(spec, paged)| spec.array.untouched_bytes(paged)).sum()
    }

    #[inline]
    #[track_caller]
    pub(in crate::world) fn position<T: Plain>(&self) -> usize {
        match self.all.iter().position(|(spec, _)| spec.ty == TypeId::of::<T>()) {
            Some(at) if self.all[at].1.is_some() => at,
            Some(_) => {
                panic!("the cache of `{}` cannot be read while it is rebuilt", type_name::<T>())
            }
            None => undeclared::<T>("buffer(initial, len)"),
        }
    }

    /// The items of type `T`.
    #[inline]
    #[track_caller]
    pub fn get<T: Plain>(&self) -> &[T] {
        self.all[self.position::<T>()].1.as_deref().map_or(&[], |paged| typed(paged).items())
    }

    /// The same, to write.
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Plain>(&mut self) -> BufferMut<'_, T> {
        let at = self.position::<T>();
        typed_mut(self.all[at].1.as_deref_mut().expect("`position` has found it")).writer()
    }

    fn kept(&self) -> impl Iterator<Item = (&dyn Kept, &Erased)> {
        self.all.iter().filter_map(|(spec, paged)| spec.kept.as_deref().zip(paged.as_deref()))
    }
}

#[cfg(feature = "inspector")]
impl Buffers {
    /// The id and the length of each buffer.
    pub(crate) fn lengths(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.kept().map(|(kept, paged)| (kept.id(), kept.item(paged, 0).0))
    }

    pub(crate) fn item(&self, id: &str, index: usize) -> Option<&[u8]> {
        let (kept, paged) = self.kept().find(|(kept, _)| kept.id() == id)?;
        kept.item(paged, index).1
    }

    pub(crate) fn patch(&mut self, id: &str, index: usize, model: &Model, patch: &Patch) {
        let all = self.all.iter_mut();
        let kept = all.filter_map(|(spec, paged)| spec.kept.as_deref().zip(paged.as_deref_mut()));
        for (kept, paged) in kept.filter(|(kept, _)| kept.id() == id) {
            kept.patch(paged, index, model, patch);
        }
    }
}

impl StatePart for Buffers {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { all } = self;
        for (spec, paged) in all {
            paged.iter_mut().for_each(|paged| spec.array.checkpoint(&mut **paged, copier));
        }
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.kept().for_each(|(kept, paged)| kept.hash(paged, hasher));
    }

    fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>) {
        let model = context.level.catalog().model();
        let is_wanted = |id| {
            !context.values_only || model.named(id).is_some_and(|it| it.can_hold(Leaf::REFERENCE))
        };
        let wanted = self.kept().filter(|(kept, _)| is_wanted(kept.id()));
        let fields =
            Vec::from_iter(wanted.map(|(kept, paged)| (kept.id(), kept.save(paged, saver))));
        if !fields.is_empty() {
            saver.add_section(SECTION, fields);
        }
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let mut matched = Vec::new();
        for field in loader.section(SECTION)?.into_iter().flat_map(|section| &section.fields) {
            let SavedItems::Buffer(saved) = &field.items else {
                return Err(SaveError::Damaged("its buffers are broken"));
            };
            matched.extend(loader.match_value(State::Buffer, saved)?.map(|id| (id, saved)));
        }
        for (spec, paged) in &mut self.all {
            let Some((kept, paged)) = spec.kept.as_deref().zip(paged.as_deref_mut()) else {
                continue;
            };
            let saved = matched.iter().find(|(id, _)| *id == kept.id());
            kept.load(paged, saved.map(|&(_, saved)| saved), loader)?;
        }
        Ok(())
    }
}
