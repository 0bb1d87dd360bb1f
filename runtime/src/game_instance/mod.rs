//! The game instance: all that survives travel.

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

/// Names a sound or another effect, which the instance's definition of it turns into an asset. Keep
/// it in a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cue(pub &'static str);

/// What a game declares for its instance, besides state.
#[derive(Clone, Default)]
pub(crate) struct InstanceSpec {
    pub bindings: InputBindings,
    /// Assets go by key, since the instance outlives revisions.
    pub held: Vec<Arc<str>>,
    pub cues: Vec<(Cue, Arc<str>)>,
}

pub(crate) struct Instance {
    pub state: Resources,
    pub bindings: InputBindings,
    pub held: Vec<Arc<str>>,
    pub cues: Vec<(Cue, Arc<str>)>,
    pub subscribers: Subscribers,
}

impl Instance {
    pub fn new(spec: InstanceSpec, plan: &Plan) -> Result<Self, OutOfMemory> {
        let InstanceSpec { mut bindings, held, cues } = spec;
        bindings.limit_to(plan.limits.players);
        let state = Resources::of_instance(&plan.spec.instance_state)?;
        Ok(Self { state, bindings, held, cues, subscribers: Subscribers::default() })
    }

    /// The assets that every world is given.
    pub fn asset_keys(&self) -> Result<Vec<Arc<str>>, OutOfMemory> {
        let mut keys = try_vec(self.held.len() + self.cues.len())?;
        keys.extend(self.held.iter().chain(self.cues.iter().map(|cue| &cue.1)).cloned());
        Ok(keys)
    }
}
