//! The game instance: all that survives travel from one world to the next.

mod bindings;
mod notices;
mod progress;

use std::sync::Arc;

pub use bindings::{BindError, InputBindings};
pub(crate) use notices::Subscribers;
pub use notices::{Notice, Subscription};
use precast_core::fault::OutOfMemory;
use precast_core::memory::try_vec;
pub use progress::{Progress, Stage, Ticket};

use crate::world::{Plan, Resources};

/// Names a sound or another effect. [`Game::cue`](crate::Game::cue) says which asset it plays. Keep it in a
/// constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cue(pub &'static str);

/// What a game declares for the game instance, besides its values.
#[derive(Clone, Default)]
pub(crate) struct GameInstanceSpec {
    pub bindings: InputBindings,
    /// The assets that every world is given. They go by key, since the game instance outlives revisions.
    pub held: Vec<Arc<str>>,
    pub cues: Vec<(Cue, Arc<str>)>,
}

/// An engine's game instance, which starts as its `GameInstanceSpec` says.
pub(crate) struct GameInstance {
    pub state: Resources,
    pub bindings: InputBindings,
    pub held: Vec<Arc<str>>,
    pub cues: Vec<(Cue, Arc<str>)>,
    pub subscribers: Subscribers,
}

impl GameInstance {
    pub fn new(spec: GameInstanceSpec, plan: &Plan) -> Result<Self, OutOfMemory> {
        let GameInstanceSpec { mut bindings, held, cues } = spec;
        bindings.limit_to(plan.limits.players);
        let state = Resources::of_instance(&plan.spec.instance_state)?;
        Ok(Self { state, bindings, held, cues, subscribers: Subscribers::default() })
    }

    /// The keys of the held assets and of the cues.
    pub fn asset_keys(&self) -> Result<Vec<Arc<str>>, OutOfMemory> {
        let mut keys = try_vec(self.held.len() + self.cues.len())?;
        keys.extend(self.held.iter().chain(self.cues.iter().map(|cue| &cue.1)).cloned());
        Ok(keys)
    }
}
