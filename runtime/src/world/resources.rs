//! Values that are found by their type.

use std::any::TypeId;
use std::sync::Arc;

use precast_core::budget::Budget;
use precast_core::fault::OutOfMemory;
use precast_core::memory::{AnyVec, Region, try_vec};
use precast_core::model::undeclared;
use precast_core::plain::Record;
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
}

impl ResourceSpec {
    pub fn new<T: Record>(initial: T) -> Self {
        let reset = move |values: &mut AnyVec, index: usize| match values.items_mut().get_mut(index)
        {
            Some(value) => *value = initial,
            None => _ = values.push(initial),
        };
        Self {
            id: T::ID,
            ty: TypeId::of::<T>(),
            size: size_of::<T>(),
            wrap: AnyVec::new::<T>,
            reset: Arc::new(reset),
            hash: |values, index, hasher| hasher.declared(&values.items::<T>()[index]),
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
