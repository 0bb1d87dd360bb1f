//! Values that a world has one of.

use std::any::TypeId;
use std::sync::Arc;

use precast_core::fault::OutOfMemory;
use precast_core::memory::{AnyVec, try_vec};
use precast_core::model::{Model, undeclared};
use precast_core::plain::{Record, bytes_of};
use precast_core::storage::StateHasher;

type Hash = fn(&AnyVec, &Model, &mut StateHasher<'_>);

#[derive(Clone)]
pub(crate) struct ResourceSpec {
    ty: TypeId,
    create: Arc<dyn Fn() -> Result<AnyVec, OutOfMemory> + Send + Sync>,
    hash: Hash,
}

impl ResourceSpec {
    pub fn new<T: Record>(initial: T) -> Self {
        let create = move || {
            let mut cell = AnyVec::new::<T>(1)?;
            cell.push(initial);
            Ok(cell)
        };
        let hash: Hash = |cell, model, hasher| {
            let Some(shape) = model.shape_of::<T>() else { undeclared::<T>("resource(value)") };
            hasher.value(shape, bytes_of(&cell.items::<T>()[0]));
        };
        Self { ty: TypeId::of::<T>(), create: Arc::new(create), hash }
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.ty == TypeId::of::<T>()
    }
}

/// A world's resources, by type.
pub struct Resources(Vec<(ResourceSpec, AnyVec)>);

impl Resources {
    pub(crate) fn new(specs: &[ResourceSpec]) -> Result<Self, OutOfMemory> {
        let mut cells = try_vec(specs.len())?;
        for spec in specs {
            cells.push((spec.clone(), (spec.create)()?));
        }
        Ok(Self(cells))
    }

    #[track_caller]
    fn position<T: Record>(&self) -> usize {
        let Some(at) = self.0.iter().position(|(spec, _)| spec.is::<T>()) else {
            undeclared::<T>("resource(value)")
        };
        at
    }

    /// The world's `T`.
    #[track_caller]
    pub fn get<T: Record>(&self) -> &T {
        &self.0[self.position::<T>()].1.items()[0]
    }

    /// The world's `T`, to change.
    #[track_caller]
    pub fn get_mut<T: Record>(&mut self) -> &mut T {
        let at = self.position::<T>();
        &mut self.0[at].1.items_mut()[0]
    }

    pub(crate) fn hash(&self, model: &Model, hasher: &mut StateHasher<'_>) {
        self.0.iter().for_each(|(spec, cell)| (spec.hash)(cell, model, hasher));
    }
}
