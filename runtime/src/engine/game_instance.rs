//! What a host can do with the game instance.

use std::sync::Arc;

use precast_core::save::replay::Cut;

use super::Engine;
use crate::error::LoadError;
use crate::game_instance::{Cue, InputBindings, Notice, Subscription};
use crate::world::{AssetId, Resources, replace_or_push};

/// A named number that the host can read for diagnostics.
pub(crate) type Probe = (&'static str, Arc<dyn Fn(&Engine) -> f64 + Send + Sync>);

/// The game instance.
impl Engine {
    /// The values that survive travel.
    pub fn instance_state(&self) -> &Resources {
        &self.game_instance.state
    }

    /// The values that survive travel, to change. This ends a recording.
    pub fn instance_state_mut(&mut self) -> &mut Resources {
        self.cut_recording(Cut::Edited);
        &mut self.game_instance.state
    }

    /// Where the host reports its controls, and changes what they do.
    pub fn bindings(&mut self) -> &mut InputBindings {
        &mut self.game_instance.bindings
    }

    /// Has an asset prepared for every world whose load begins from now on. If it is prepared already, it stays
    /// prepared.
    pub fn hold(&mut self, asset: &str) -> Result<(), LoadError> {
        let key = self.asset_key(asset)?;
        replace_or_push(&mut self.game_instance.held, key, |known| &**known == asset);
        Ok(())
    }

    /// Undoes [`hold`](Self::hold). The asset is released after the last world that was given it.
    pub fn let_go(&mut self, asset: &str) {
        self.game_instance.held.retain(|known| &**known != asset);
    }

    /// Changes which asset a cue plays, and holds that as [`hold`](Self::hold) does.
    pub fn define_cue(&mut self, cue: Cue, asset: &str) -> Result<(), LoadError> {
        let key = self.asset_key(asset)?;
        replace_or_push(&mut self.game_instance.cues, (cue, key), |known| known.0 == cue);
        Ok(())
    }

    fn asset_key(&self, asset: &str) -> Result<Arc<str>, LoadError> {
        let found = self.world.revision().find_asset(asset);
        found.map(|_| asset.into()).ok_or_else(|| LoadError::UnknownAsset(asset.into()))
    }

    /// The cues that the last frame played, in order, each with what the host prepared for it. Cues from ticks that
    /// are reruns after a rollback are left out.
    pub fn cues(&self) -> impl Iterator<Item = (Cue, Option<AssetId>)> {
        let cues = &self.game_instance.cues;
        self.worlds().filter(|world| world.has_events::<Cue>()).flat_map(move |world| {
            world.events::<Cue>()[world.repeats::<Cue>()..].iter().map(move |&cue| {
                let key = cues.iter().find(|known| known.0 == cue).map(|known| &known.1);
                (cue, key.and_then(|key| world.prepared(world.revision().find_asset(key)?)))
            })
        })
    }

    /// Adds a number for [`probes`](Self::probes) to report, or replaces the one of this name.
    pub fn probe(
        &mut self,
        name: &'static str,
        read: impl Fn(&Self) -> f64 + Send + Sync + 'static,
    ) {
        replace_or_push(&mut self.probes, (name, Arc::new(read)), |known| known.0 == name);
    }

    /// Reads the game instance's probes, then the world's.
    pub fn probes(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.probes.iter().map(|(name, read)| (*name, read(self))).chain(self.world.probes())
    }

    /// Has `listener` told of each [`Notice`] as it happens, which may be inside a frame.
    pub fn subscribe(
        &mut self,
        listener: impl FnMut(Notice<'_>) + Send + Sync + 'static,
    ) -> Subscription {
        self.game_instance.subscribers.add(Box::new(listener))
    }

    /// Drops a listener.
    pub fn unsubscribe(&mut self, subscription: Subscription) {
        self.game_instance.subscribers.remove(subscription);
    }
}
