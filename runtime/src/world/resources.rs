//! Values that are found by their type.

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

/// Sets the value at an index to the initial one, or appends it.
type Reset = dyn Fn(&mut AnyVec, usize) + Send + Sync;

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
        }
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.ty == TypeId::of::<T>()
    }
}

/// The values of a world or of the game instance, by type.
pub struct Resources {
    /// For each type, as many values as there are owners: one, or one for each player.
    values: Vec<(ResourceSpec, AnyVec)>,
    /// The call of `Game` that declares one.
    declared_by: &'static str,
}

impl Resources {
    pub(crate) fn of_instance(specs: &[ResourceSpec]) -> Result<Self, OutOfMemory> {
        finish(Self::new(specs, 1, "instance_state(value)", &mut Budget::unlimited()))
    }

    pub(crate) async fn new(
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

    pub(super) fn reset(&mut self, owner: usize) {
        self.values.iter_mut().for_each(|(spec, values)| (spec.reset)(values, owner));
    }

    #[track_caller]
    fn position<T: Record>(&self) -> usize {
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

    pub(crate) fn hash(&self, owner: usize, hasher: &mut StateHasher<'_>) {
        self.values.iter().for_each(|(spec, values)| (spec.hash)(values, owner, hasher));
    }
}

/// Checkpoints and saves.
impl Resources {
    pub(crate) fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.values.iter_mut().for_each(|(_, values)| values.checkpoint(copier));
    }

    pub(crate) fn save(&self, owner: usize, saver: &mut Saver<'_>) -> Vec<SavedValue> {
        self.values.iter().map(|(spec, values)| (spec.save)(values, owner, saver)).collect()
    }

    /// One that the save lacks has the value that the game declares, since what `populate` made of it may name
    /// entities that are gone.
    pub(crate) fn load<'a>(
        &mut self,
        (state, owner): (State, usize),
        saved: &'a [SavedValue],
        loader: &mut SaveLoader<'a>,
    ) -> Result<(), SaveError> {
        self.reset(owner);
        let heirs = loader.heirs(state, saved)?;
        for (spec, values) in &mut self.values {
            match heirs.iter().find(|(id, _)| *id == spec.id) {
                Some((_, saved)) => (spec.load)(values, owner, saved, loader)?,
                None => loader.note_added_state(state, spec.id),
            }
        }
        Ok(())
    }
}
