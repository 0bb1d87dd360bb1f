//! Values that are found by their type: a world's resources, each player's states, and the game instance's.

use std::sync::Arc;

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{AnyVec, SnapshotCopier, try_vec};
use precast_core::model::undeclared;
use precast_core::save::format::SavedValue;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Record;
use precast_core::storage::StateHasher;
use precast_core::values::{AnyValue, StateType};
#[cfg(feature = "inspector")]
use precast_core::{model::Model, values::Patch};

use super::part::{SaveContext, Setup, StatePart};

/// One declared type of value, and what it starts as.
#[derive(Clone)]
pub(crate) struct ResourceSpec {
    pub ty: StateType,
    /// It may take a megabyte, so nothing here holds one on the stack.
    initial: Arc<AnyValue<Vec<u8>>>,
}

impl ResourceSpec {
    pub fn new(ty: StateType, initial: AnyValue<&[u8]>) -> Self {
        Self { ty, initial: Arc::new(initial.to_owned()) }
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
            let values = AnyVec::reserve(spec.ty.item(), owners, budget).await?;
            resources.values.push((spec.clone(), values));
        }
        (0..if specs.is_empty() { 0 } else { owners }).for_each(|owner| resources.reset(owner));
        Ok(resources)
    }

    /// Gives one owner the initial value of each type.
    pub(super) fn reset(&mut self, owner: usize) {
        for (spec, values) in &mut self.values {
            let initial = AnyValue::as_ref(&spec.initial);
            if owner < values.count() {
                values.set_value(owner, initial);
            } else {
                values.push_value(initial);
            }
        }
    }

    #[track_caller]
    pub(in crate::world) fn position<T: Record>(&self) -> usize {
        let Some(at) = self.values.iter().position(|(_, values)| values.is::<T>()) else {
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

    /// The value of a type that Rust does not know, if it is here.
    #[doc(hidden)]
    pub fn untyped(&self, ty: &StateType) -> Option<&[u8]> {
        let (_, values) = self.values.iter().find(|(spec, _)| spec.ty.item() == ty.item())?;
        Some(values.values(ty).at(0).bytes())
    }

    #[doc(hidden)]
    pub fn untyped_mut(&mut self, ty: &StateType) -> Option<&mut [u8]> {
        let (_, values) = self.values.iter_mut().find(|(spec, _)| spec.ty.item() == ty.item())?;
        Some(values.untyped_mut(ty, 0))
    }

    /// The type and the value of each that one owner has.
    fn each(&self, owner: usize) -> impl Iterator<Item = (&StateType, AnyValue<&[u8]>)> {
        self.values.iter().map(move |(spec, values)| (&spec.ty, values.values(&spec.ty).at(owner)))
    }

    pub(super) fn hash_values(&self, owner: usize, hasher: &mut StateHasher<'_>) {
        self.each(owner).for_each(|(ty, value)| hasher.state(ty, value));
    }

    pub(crate) fn save_values(&self, owner: usize, saver: &mut Saver<'_>) -> Vec<SavedValue> {
        self.each(owner).map(|(ty, value)| saver.value(ty, value.bytes())).collect()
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
        for (ResourceSpec { ty, initial }, values) in &mut self.values {
            let Some((_, saved)) = matched.iter().find(|(id, _)| *id == ty.id) else {
                loader.note_added_state(state, ty.id);
                continue;
            };
            if let Some(value) = loader.value(ty, saved, Some(AnyValue::as_ref(initial)))? {
                values.set_value(owner, value.as_ref());
            }
        }
        Ok(())
    }

    /// The id and the bytes of each of one owner's values.
    #[cfg(feature = "inspector")]
    pub(crate) fn named(&self, owner: usize) -> impl Iterator<Item = (&'static str, &[u8])> {
        self.each(owner).map(|(ty, value)| (ty.id, value.bytes()))
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn patch(&mut self, id: &str, owner: usize, model: &Model, patch: &Patch) {
        for (ResourceSpec { ty, .. }, values) in
            self.values.iter_mut().filter(|it| it.0.ty.id == id)
        {
            values.set_value(owner, patch.apply(model, ty, values.values(ty).at(owner)).as_ref());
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
