//! Declares the state that is as large as a map: buffers, caches and live grids.

use std::sync::Arc;

use precast_core::catalog::{GridShape, Level};
use precast_core::schema::State;
use precast_core::schema::plain::{Plain, Record};
use precast_core::values::{AnyValue, StateType};

use super::Game;
use crate::grids::GridSpec;
use crate::world::{BufferSpec, CacheSpec, World, replace_or_push};

/// Maps. Checkpoints and the hash cost only the parts of these that have been written.
impl Game {
    /// Declares an array of `T`s that each world has, with the length that `len` gives for its level, and what each
    /// item starts as.
    pub fn buffer<T: Record>(mut self, initial: T, len: fn(Level<'_>) -> usize) -> Self {
        self.spec.caches.retain(|cache| !cache.ty.is::<T>());
        self.add_array(Some(StateType::of::<T>()), item(&initial), len)
            .declare(|declarations| declarations.state::<T>(State::Buffer))
    }

    /// As [`buffer`](Self::buffer), for an array that follows from the rest of the world. It is not hashed or saved.
    ///
    /// `rebuild` fills it once a level is populated or a save is loaded, starting from `initial`. From then on the
    /// game's systems must keep it just as `rebuild` would make it.
    pub fn cache<T: Plain>(
        mut self,
        initial: T,
        len: fn(Level<'_>) -> usize,
        rebuild: fn(&World, &mut [T]),
    ) -> Self {
        let cache = CacheSpec::new(initial, rebuild);
        let ty = cache.ty;
        replace_or_push(&mut self.spec.caches, cache, |known| known.ty == ty);
        self.add_array(None, item(&initial), len)
    }

    /// A cache has no `ty`.
    #[doc(hidden)]
    pub fn add_array(
        mut self,
        ty: Option<StateType>,
        initial: AnyValue<&[u8]>,
        len: impl Fn(Level<'_>) -> usize + Send + Sync + 'static,
    ) -> Self {
        let spec = BufferSpec { ty, initial: Arc::new(initial.to_owned()), len: Arc::new(len) };
        replace_or_push(&mut self.spec.buffers, spec, |known| known.initial.ty() == initial.ty());
        self
    }

    /// Lets systems [change](crate::Grids::set) the cells of the level's grid with this id.
    pub fn live_grid(self, id: &'static str) -> Self {
        self.add_grid(GridSpec { id, generate: None })
    }

    /// As [`live_grid`](Self::live_grid), and a level that has no such grid gets an empty one of this shape, for
    /// `populate` to fill.
    pub fn generated_grid(self, id: &'static str, shape: fn(Level<'_>) -> GridShape) -> Self {
        self.add_generated_grid(id, shape)
    }

    #[doc(hidden)]
    pub fn add_generated_grid(
        self,
        id: &'static str,
        shape: impl Fn(Level<'_>) -> GridShape + Send + Sync + 'static,
    ) -> Self {
        self.add_grid(GridSpec { id, generate: Some(Arc::new(shape)) })
    }

    #[doc(hidden)]
    pub fn live_grids(&self) -> impl Iterator<Item = &'static str> {
        self.spec.grids.iter().map(|grid| grid.id)
    }

    fn add_grid(mut self, spec: GridSpec) -> Self {
        let id = spec.id;
        replace_or_push(&mut self.spec.grids, spec, |known| known.id == id);
        self
    }
}

fn item<T: Plain>(initial: &T) -> AnyValue<&[u8]> {
    const { assert!(size_of::<T>() > 0, "the items of a buffer must have a field") };
    AnyValue::of(initial)
}
