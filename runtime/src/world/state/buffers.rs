//! Arrays that are sized at load and found by the type of their items. A buffer is state. A cache is derived from
//! other state, so it is rolled back, but not hashed or saved.

use std::any::type_name;
use std::sync::Arc;

use precast_core::catalog::Level;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_box, try_vec};
use precast_core::model::{Leaf, Model, RecordShape, undeclared};
use precast_core::save::format::SavedItems;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Plain;
use precast_core::storage::{BufferMut, Paged, StateHasher};
#[cfg(feature = "inspector")]
use precast_core::values::Patch;
use precast_core::values::{AnySlice, AnyValue, StateType};

use super::part::{SaveContext, Setup, StatePart};

const SECTION: &str = "buffers";

/// What a game declares about one buffer or cache.
#[derive(Clone)]
pub(crate) struct BufferSpec {
    /// `None` for a cache.
    pub ty: Option<StateType>,
    pub initial: Arc<AnyValue<Vec<u8>>>,
    pub len: Arc<dyn Fn(Level<'_>) -> usize + Send + Sync>,
}

fn record_of<'m>(ty: &StateType, model: &'m Model) -> &'m RecordShape {
    model.record_of(ty.shape(model)).expect("a buffer's items are records")
}

/// A world's [buffers](crate::Game::buffer) and [caches](crate::Game::cache), by the type of their items.
pub struct Buffers {
    /// An array is `None` while it is being rebuilt.
    pub(in crate::world) all: Vec<(BufferSpec, Option<Box<Paged>>)>,
}

impl Buffers {
    pub(super) async fn new(
        setup: &Setup<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let specs = &setup.plan.spec.buffers;
        let mut all = try_vec(specs.len())?;
        let model = &*setup.plan.model;
        let unhashed = RecordShape::default();
        for spec in specs {
            let record = spec.ty.map_or(&unhashed, |ty| record_of(&ty, model));
            let items = (AnyValue::as_ref(&spec.initial), (spec.len)(setup.level));
            let paged = Paged::new(items, (model, record), setup.plan.limits.checkpoints, budget);
            all.push((spec.clone(), Some(try_box(paged.await?)?)));
        }
        Ok(Self { all })
    }

    pub(in crate::world) fn untouched_bytes(&self) -> usize {
        self.all.iter().filter_map(|(_, paged)| paged.as_deref()).map(Paged::untouched_bytes).sum()
    }

    #[inline]
    #[track_caller]
    pub(in crate::world) fn position<T: Plain>(&self) -> usize {
        match self.all.iter().position(|(spec, _)| spec.initial.ty().is::<T>()) {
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
        self.all[self.position::<T>()].1.as_deref().map_or(&[], Paged::items)
    }

    /// The same, to write.
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Plain>(&mut self) -> BufferMut<'_, T> {
        let at = self.position::<T>();
        self.all[at].1.as_deref_mut().expect("`position` has found it").writer()
    }

    /// Each buffer's type and items.
    #[doc(hidden)]
    pub fn each(&self) -> impl Iterator<Item = (&StateType, AnySlice<'_>)> {
        self.kept().map(|(ty, paged)| (ty, paged.values()))
    }

    /// The array of the buffer whose type has this id.
    #[doc(hidden)]
    pub fn named_mut(&mut self, id: &str) -> Option<(&StateType, &mut Paged)> {
        let mut kept =
            self.all.iter_mut().filter_map(|(spec, it)| spec.ty.as_ref().zip(it.as_deref_mut()));
        kept.find(|(ty, _)| ty.id == id)
    }

    fn kept(&self) -> impl Iterator<Item = (&StateType, &Paged)> {
        self.all.iter().filter_map(|(spec, paged)| spec.ty.as_ref().zip(paged.as_deref()))
    }
}

#[cfg(feature = "inspector")]
impl Buffers {
    /// The id and the length of each buffer.
    pub(crate) fn lengths(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.each().map(|(ty, items)| (ty.id, items.count()))
    }

    pub(crate) fn item(&self, id: &str, index: usize) -> Option<&[u8]> {
        let (_, items) = self.each().find(|(ty, items)| ty.id == id && index < items.count())?;
        Some(items.at(index).bytes())
    }

    pub(crate) fn patch(&mut self, id: &str, index: usize, model: &Model, patch: &Patch) {
        if let Some((ty, paged)) = self.named_mut(id) {
            paged.fill(index..index + 1, patch.apply(model, ty, paged.values().at(index)).as_ref());
        }
    }
}

impl StatePart for Buffers {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { all } = self;
        all.iter_mut().flat_map(|(_, paged)| paged).for_each(|paged| paged.checkpoint(copier));
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        let model = hasher.model();
        self.kept()
            .for_each(|(ty, paged)| hasher.number(paged.digest(model, record_of(ty, model))));
    }

    fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>) {
        let model = context.level.catalog().model();
        let wanted = self
            .each()
            .filter(|(ty, _)| !context.values_only || ty.shape(model).can_hold(Leaf::REFERENCE));
        let fields =
            wanted.map(|(ty, it)| (ty.id, SavedItems::Buffer(saver.value(ty, it.bytes()))));
        let fields = Vec::from_iter(fields);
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
            let Some((ty, paged)) = spec.ty.as_ref().zip(paged.as_deref_mut()) else { continue };
            let initial = AnyValue::as_ref(&spec.initial);
            if let Some((_, saved)) = matched.iter().find(|(id, _)| *id == ty.id) {
                loader.buffer((ty, initial), paged, saved)?;
                continue;
            }
            loader.note_added_state(State::Buffer, ty.id);
            // What `populate` has made of it stays, unless that may name entities that are gone.
            if ty.shape(loader.model()).can_hold(Leaf::ENTITY) {
                paged.fill(0..paged.values().count(), initial);
            }
        }
        Ok(())
    }
}
