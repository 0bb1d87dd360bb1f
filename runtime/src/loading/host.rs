//! The host's side of loading.

use precast_core::catalog::AssetInfo;

use crate::game_instance::GameInstance;
use crate::world::{AssetId, World};

/// How far the host has got with an asset.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preparation {
    /// Ask again in the next `maintain`.
    Pending,
    /// The asset can be used, and takes this many bytes of the memory budget.
    Ready(usize),
    /// This host has no use for the asset. The host is asked again for each world.
    NotNeeded,
    /// The asset cannot be prepared, for this reason.
    Failed(String),
}

/// The host's side of loading: it turns assets into textures, sounds or whatever it needs. `()` is a
/// host that needs nothing. Only [`maintain`](crate::Engine::maintain) and the calls that wait for a load
/// use it, so it is never called in a frame.
pub trait Assets {
    /// Starts or goes on preparing an asset. It is called again in later `maintain`s until the answer is
    /// not `Pending`. An asset that two worlds share, or that a reload leaves unchanged, is prepared once.
    fn prepare(&mut self, id: AssetId, asset: AssetInfo<'_>) -> Preparation;

    /// Says that no world, draw list or job needs an asset any more. Every id is released once, ready or not.
    fn release(&mut self, id: AssetId);

    /// Lets the host refuse a world that is built and not yet published, as for limits that several worlds share.
    fn admit(&mut self, _world: &World) -> Result<(), String> {
        Ok(())
    }
}

impl Assets for () {
    fn prepare(&mut self, _: AssetId, _: AssetInfo<'_>) -> Preparation {
        Preparation::NotNeeded
    }

    fn release(&mut self, _: AssetId) {}
}

/// What the engine lends the loader for one call.
pub(crate) struct Host<'a> {
    pub assets: &'a mut dyn Assets,
    pub game_instance: &'a mut GameInstance,
    /// The memory that the engine's worlds take, which counts against the budget.
    pub world_bytes: usize,
    /// Whether the caller blocks until the load is over, instead of asking for one slice.
    pub waits: bool,
}

impl<'a> Host<'a> {
    /// A host that has no world yet, and does not wait.
    pub fn new(assets: &'a mut dyn Assets, game_instance: &'a mut GameInstance) -> Self {
        Self { assets, game_instance, world_bytes: 0, waits: false }
    }

    /// A host that blocks until the load is over.
    pub fn waiting(
        assets: &'a mut dyn Assets,
        game_instance: &'a mut GameInstance,
        world_bytes: usize,
    ) -> Self {
        Self { assets, game_instance, world_bytes, waits: true }
    }
}
