//! Values that are found by their type: a world's resources, each player's states, and the game instance's.

use std::any::TypeId;
use std::slice;
use std::sync::Arc;

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{AnyVec, Region, SnapshotCopier, try_vec};
use precast_core::model::undeclared;
use precast_core::save::format::SavedValue;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Record;
use precast_core::storage::StateHasher;
#[cfg(feature = "inspector")]
use precast_core::{model::Model, schema::plain::bytes_of, values::Patch};

use super::part::{SaveContext, Setup, StatePart};

/// Sets the value at an index to the initial one, or appends it.
type Reset = dyn Fn(&mut AnyVec, usize) + Send + Sync;

/// One declared type of value, with the functions that handle it once the type is erased.
#[derive(Clone)]
pub(crate) struct ResourceSpec {
    pub id: &'static str,
    ty: TypeId,
    size: usize,
    wrap: fn(Region) -> AnyVec,
    reset: Arc<Reset>,
    hash: fn(&AnyVec, usize, &mut StateHasher<'_>),
    save: fn(&AnyVec, usize, &mut Saver<'_>) -> SavedValue,
    load: fn(&mut AnyVec, usize, &SavedValue, &mut SaveLoader<'_>) -> Result<(), SaveError>,
    #[cfg(feature = "inspector")]
    bytes: fn(&AnyVec, usize) -> &[u8],
    #[cfg(feature = "inspector")]
    patch: fn(&mut AnyVec, usize, &Model, &Patch),
}

impl ResourceSpec {
    /// A value may take a megabyte, so nothing here holds one on the stack.
    pub fn new<T: Record>(initial: &T) -> Self {
        let initial = Box::<[T]>::from(slice::from_ref(initial));
        let reset = move |values: &mut AnyVec, index: usize| match values
            .items_mut()
            .get_mut(index..=index)
        {
            Some(value) => value.copy_from_slice(&initial),
            None => _ = values.push_from(&initial[0]),
        };
        Self {
            id: T::ID,
            ty: TypeId::of::<T>(),
            size: size_of::<T>(),
            wrap: AnyVec::new::<T>,
            reset: Arc::new(reset),
            hash: |values, index, hasher| hasher.declared(&values.items::<T>()[index]),
            save: |values, index, saver| saver.value(&values.items::<T>()[index]),
            load: |values, index, saved, loader| {
                loader.overwrite(&mut values.items_mut::<T>()[index], saved)
            },
            #[cfg(feature = "inspector")]
            bytes: |values, index| bytes_of(&values.items::<T>()[index]),
            #[cfg(feature = "inspector")]
            patch: |values, index, model, patch| {
                patch.apply(model, &mut values.items_mut::<T>()[index])
            },
        }
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.ty == TypeId::of::<T>()
    }
}

/// The values of a world or of the game instance, by type.
pub struct Resources {
    /// For each type, as many values as there are owners: one, or one for each player.
    pub(in crate::world) values: Vec<(ResourceSpec, AnyVec)>,
    /// The method of `Game` that declares such a value, for the message when one is not declared.
    declared_by: &'static str,
}

impl Resources {
    pub(crate) fn of_instance(specs: &[ResourceSpec]) -> Result<Self, OutOfMemory> {
        finish(Self::new(specs, 1, "instance_state(value)", &mut Budget::unlimited()))
    }

    pub(super) async fn of_world(
        setup: &Setup<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        Self::new(&setup.plan.spec.resources, 1, "resource(value)", budget).await
    }

    pub(super) async fn new(
        specs: &[ResourceSpec],
        owners: usize,
        declared_by: &'static str,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut resources = Self { values: try_vec(specs.len())?, declared_by };
        for spec in specs {
            let values =
                (spec.wrap)(Region::within(spec.size.saturating_mul(owners), budget).await?);
            resources.values.push((spec.clone(), values));
        }
        (0..if specs.is_empty() { 0 } else { owners }).for_each(|owner| resources.reset(owner));
        Ok(resources)
    }

    /// Gives one owner the initial value of each type.
    pub(super) fn reset(&mut self, owner: usize) {
        self.values.iter_mut().for_each(|(spec, values)| (spec.reset)(values, owner));
    }

    #[track_caller]
    pub(in crate::world) fn position<T: Record>(&self) -> usize {
        let Some(at) = self.values.iter().position(|(spec, _)| spec.is::<T>()) else {
            undeclared::<T>(self.declared_by)
        };
        at
    }

    #[track_caller]
    pub(super) fn all<T: Record>(&self) -> &[T] {
        self.values[self.position::<T>()].1.items()
    }

    #[track_caller]
    pub(super) fn all_mut<T: Record>(&mut self) -> &mut [T] {
        let at = self.position::<T>();
        self.values[at].1.items_mut()
    }

    /// The `T`.
    #[track_caller]
    pub fn get<T: Record>(&self) -> &T {
        &self.all()[0]
    }

    /// The `T`, to change.
    #[track_caller]
    pub fn get_mut<T: Record>(&mut self) -> &mut T {
        &mut self.all_mut()[0]
    }

    pub(super) fn hash_values(&self, owner: usize, hasher: &mut StateHasher<'_>) {
        self.values.iter().for_each(|(spec, values)| (spec.hash)(values, owner, hasher));
    }

    pub(crate) fn save_values(&self, owner: usize, saver: &mut Saver<'_>) -> Vec<SavedValue> {
        self.values.iter().map(|(spec, values)| (spec.save)(values, owner, saver)).collect()
    }

    /// Replaces one owner's values. A value that the save lacks goes back to what the game declares, since what
    /// `populate` made of it may name entities that are gone.
    pub(crate) fn load_values<'a>(
        &mut self,
        state: State,
        owner: usize,
        saved: &'a [SavedValue],
        loader: &mut SaveLoader<'a>,
    ) -> Result<(), SaveError> {
        self.reset(owner);
        let matched = loader.match_values(state, saved)?;
        for (spec, values) in &mut self.values {
            match matched.iter().find(|(id, _)| *id == spec.id) {
                Some((_, saved)) => (spec.load)(values, owner, saved, loader)?,
                None => loader.note_added_state(state, spec.id),
            }
        }
        Ok(())
    }
}

#[cfg(feature = "inspector")]
impl Resources {
    /// The id and the bytes of each of one owner's values.
    pub(crate) fn each(&self, owner: usize) -> impl Iterator<Item = (&'static str, &[u8])> {
        self.values.iter().map(move |(spec, values)| (spec.id, (spec.bytes)(values, owner)))
    }

    pub(crate) fn patch(&mut self, id: &str, owner: usize, model: &Model, patch: &Patch) {
        for (spec, values) in self.values.iter_mut().filter(|(spec, _)| spec.id == id) {
            (spec.patch)(values, owner, model, patch);
        }
    }
}

impl StatePart for Resources {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { values, declared_by: _ } = self;
        values.iter_mut().for_each(|(_, values)| values.checkpoint(copier));
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash_values(0, hasher);
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        saver.world.resources = self.save_values(0, saver);
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        self.load_values(State::Resource, 0, &loader.world().resources, loader)
    }
}
