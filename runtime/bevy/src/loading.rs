//! Starts the engine when the pack arrives, and reloads when the pack changes.

use bevy_asset::{AssetEvent, AssetLoadFailedEvent, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use precast::{Engine, Game, Limits, LoadError, Revision, Stage, Startup, Ticket};

use crate::engine::Precast;
use crate::error::{Errors, PrecastError};
use crate::mirror::Choices;
use crate::pack::{PrecastPack, cause_of};

#[derive(Resource)]
pub(crate) struct Loading {
    game: Game,
    limits: Limits,
    level: Option<String>,
    pack: Handle<PrecastPack>,
    /// Content that has arrived, and that no load has been asked for yet.
    waiting: Option<Revision>,
    startup: Option<Startup>,
    /// The reload that is pending, and its pack.
    reload: Option<(Ticket, Revision)>,
}

impl Loading {
    pub fn new(
        game: Game,
        limits: Limits,
        level: Option<String>,
        pack: Handle<PrecastPack>,
    ) -> Self {
        Self { game, limits, level, pack, waiting: None, startup: None, reload: None }
    }

    /// Does a slice of the first load, and gives the engine once that is ready. An error ends the load.
    fn start(&mut self, choices: &Choices) -> Result<Option<Engine>, LoadError> {
        let mut startup = self.startup.take();
        if let Some(revision) = self.waiting.take() {
            let game = choices.declare(self.game.clone());
            let level = self.level.as_deref();
            startup = Some(Engine::start(&game, revision, level, self.limits.clone())?);
        }
        let Some(mut startup) = startup else { return Ok(None) };
        if startup.maintain(&mut ())?.stage == Stage::ReadyToActivate {
            return startup.finish(&mut ()).map(Some);
        }
        self.startup = Some(startup);
        Ok(None)
    }

    /// Asks for a reload of the pack that waits, with the world's layers on it. It gives way to other loads, or it would
    /// cancel a travel.
    fn reload(&mut self, engine: &mut Engine) -> Result<(), LoadError> {
        let pending = engine.loading().map(|progress| progress.ticket);
        let ended = self.reload.take_if(|(ticket, _)| Some(*ticket) != pending);
        if pending.is_some() {
            if let Some((ticket, revision)) = ended
                && engine.stage(ticket) == Some(Stage::Cancelled)
            {
                self.waiting.get_or_insert(revision);
            }
            return Ok(());
        }
        let Some(base) = self.waiting.take() else { return Ok(()) };
        let world = engine.world();
        // Mounting checks the definitions again, and the asset loader has done that for a pack with no layers.
        let revision = match world.revision().layers().next() {
            Some(_) => base.with_layers_of(world.revision())?,
            None => base.clone(),
        };
        // A file watcher may report one change twice, which must not restart the level again.
        if revision.content_hash() != world.revision().content_hash() || world.fault().is_some() {
            self.reload = Some((engine.reload(&revision), base));
        }
        Ok(())
    }
}

/// Takes what the asset server has made of the pack's file.
pub(crate) fn receive_pack(
    mut loading: ResMut<Loading>,
    packs: Res<Assets<PrecastPack>>,
    mut changes: MessageReader<AssetEvent<PrecastPack>>,
    mut failures: MessageReader<AssetLoadFailedEvent<PrecastPack>>,
    mut last_cause: Local<Option<String>>,
    mut errors: Errors,
) {
    let id = loading.pack.id();
    if changes.read().filter(|change| change.is_added(id) || change.is_modified(id)).count() > 0 {
        loading.waiting = packs.get(id).map(|pack| pack.0.clone());
        *last_cause = None;
    }
    for failure in failures.read().filter(|failure| failure.id == id) {
        let cause = cause_of(&failure.error);
        // The asset server tries a reload that has failed once more, and tells of both.
        if last_cause.replace(cause.clone()).as_ref() != Some(&cause) {
            errors.report(PrecastError::Pack { path: failure.path.clone(), cause });
        }
    }
}

pub(crate) fn start(
    mut loading: ResMut<Loading>,
    choices: Res<Choices>,
    mut time: ResMut<Time<Fixed>>,
    mut commands: Commands,
    mut errors: Errors,
) {
    match loading.start(&choices) {
        Ok(Some(engine)) => {
            // A tick's length is part of the game's results, so Bevy's clock is the one to give way.
            time.set_timestep_hz(engine.tick_rate().into());
            commands.insert_resource(Precast(engine));
        }
        Ok(None) => {}
        Err(error) => errors.report(PrecastError::Load(error)),
    }
}

pub(crate) fn maintain(
    mut loading: ResMut<Loading>,
    mut precast: ResMut<Precast>,
    mut errors: Errors,
) {
    let failures = [loading.reload(&mut precast).err(), precast.maintain(&mut ()).err()];
    failures.into_iter().flatten().for_each(|error| errors.report(PrecastError::Load(error)));
}
