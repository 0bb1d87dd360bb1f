//! Builds a world's caches from its state, and checks that they still follow from it.

use std::any::type_name;
use std::sync::Arc;

use precast_core::determinism::float_mode::StandardFloats;
use precast_core::memory::ItemType;
use precast_core::schema::plain::{Plain, bytes_of};

use super::World;

/// A cache that is not what its `rebuild` function makes of the world, so that loading a save would change the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("item {index} of the cache of `{name}` is not what rebuilding it gives")]
#[non_exhaustive]
pub struct StaleCache {
    /// The type of its items.
    pub name: &'static str,
    /// The first item that differs.
    pub index: usize,
}

type Check = dyn Fn(&World) -> Option<StaleCache> + Send + Sync;

/// What a game declares about one cache, besides its size.
#[derive(Clone)]
pub(crate) struct CacheSpec {
    pub ty: ItemType,
    pub rebuild: Arc<dyn Fn(&mut World) + Send + Sync>,
    check: Arc<Check>,
}

impl CacheSpec {
    pub fn new<T: Plain>(initial: T, rebuild: fn(&World, &mut [T])) -> Self {
        let in_place = move |world: &mut World| {
            let at = world.state.buffers.position::<T>();
            let mut paged = world.state.buffers.all[at].1.take();
            if let Some(paged) = paged.as_deref_mut() {
                let items = &mut paged.writer::<T>()[..];
                items.fill(initial);
                rebuild(world, items);
            }
            world.state.buffers.all[at].1 = paged;
        };
        let check = move |world: &World| {
            let kept = world.buffers().get::<T>();
            let mut fresh = vec![initial; kept.len()];
            rebuild(world, &mut fresh);
            let index = kept.iter().zip(&fresh).position(|(a, b)| bytes_of(a) != bytes_of(b))?;
            Some(StaleCache { name: type_name::<T>(), index })
        };
        Self { ty: ItemType::of::<T>(), rebuild: Arc::new(in_place), check: Arc::new(check) }
    }
}

impl World {
    /// Builds every cache, in the order declared.
    pub(crate) fn rebuild_caches(&mut self) {
        let _mode = StandardFloats::enter();
        self.plan.clone().spec.caches.iter().for_each(|cache| (cache.rebuild)(self));
    }

    /// Rebuilds each [cache](crate::Game::cache) in memory of its own, and compares. It is for tests, and allocates.
    pub fn check_caches(&self) -> Result<(), StaleCache> {
        let _mode = StandardFloats::enter();
        self.plan.spec.caches.iter().find_map(|cache| (cache.check)(self)).map_or(Ok(()), Err)
    }
}
