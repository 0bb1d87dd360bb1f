//! Runs a replay again. The recording decides when worlds and levels arrive, and not the host's timing.

use precast_core::fault::Full;
use precast_core::orders::OrderError;
use precast_core::save::replay::{Entry, ReplayEvent};
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::{LevelId, Uuid};

use super::Engine;
use super::clock::Frame;
use crate::content::Pack;
use crate::error::{FrameError, LoadError, PlaceError};
use crate::loading::{Assets, Host};
use crate::persistence::Replay;
use crate::world::{DrawList, Pass};

/// Why a replay stopped before its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlaybackError {
    /// The revision is not the content that the replay was recorded with. No tick has run.
    #[error("the replay was recorded with the content {recorded:032x}, and this is {given:032x}{}", with_layers(.layers))]
    #[non_exhaustive]
    OtherContent {
        /// The replay's content hash.
        recorded: u128,
        /// The revision's content hash.
        given: u128,
        /// The ids of the layers that the replay was recorded with, from the lowest.
        layers: Vec<String>,
    },
    /// The hashes agreed after `agreed` ticks, if ever, and not after `tick`.
    #[error("{}; the game's code or limits are not those that it was recorded with, or do not run alike", divergence(*.agreed, *.tick))]
    #[non_exhaustive]
    Diverged {
        /// The last count of ticks at which the hashes agreed.
        agreed: Option<u64>,
        /// The first count of ticks at which the hashes differed.
        tick: u64,
    },
    /// A tick failed, though it had succeeded when it was recorded.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// A level could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A level could not be placed.
    #[error(transparent)]
    Place(#[from] PlaceError),
    /// An order was refused, though it had been accepted when it was recorded.
    #[error(transparent)]
    Order(#[from] OrderError),
    /// The replay holds something that no recording could.
    #[error("the replay is damaged: {0}")]
    Damaged(&'static str),
}

fn divergence(agreed: Option<u64>, tick: u64) -> String {
    match agreed {
        Some(agreed) => {
            format!("the state matches the replay after {agreed} ticks, and not after {tick}")
        }
        None => "the state does not match the replay even at its start".into(),
    }
}

/// An engine that is driven by a [`Replay`], and checks its hashes.
pub struct Playback {
    pub(crate) engine: Engine,
    pub(crate) replay: Replay,
    /// The index of the next entry to apply.
    pub(super) next: usize,
    pub(super) agreed: Option<u64>,
    /// Whether the next tick was a single step, which runs even in a paused world.
    pub(super) ignores_pause: bool,
}

impl Playback {
    pub(crate) fn of(first: Engine, replay: &Replay) -> Result<Self, PlaybackError> {
        let engine = Engine { is_played_back: true, ..first };
        if engine.ticks != replay.ticks().start {
            return Err(PlaybackError::Damaged("it does not start where its first world does"));
        }
        Ok(Self { engine, replay: replay.clone(), next: 0, agreed: None, ignores_pause: false })
    }

    /// Runs the next tick, and whatever happened around it, waiting for any load. Returns `false` at the end,
    /// when there was no tick to run.
    pub fn advance(&mut self, assets: &mut impl Assets) -> Result<bool, PlaybackError> {
        if !self.engine.outgoing.is_empty() {
            self.engine.maintain(assets)?;
        }
        self.engine.clear_events();
        self.engine.frames += 1;
        self.apply_due_events(assets, |_| true)?;
        if self.next == self.replay.0.entries.len() {
            return Ok(false);
        }
        self.engine.world.fault().map_or(Ok(()), Err)?;
        self.engine.tick(std::mem::take(&mut self.ignores_pause))?;
        self.engine.alpha = 1.0;
        self.settle(assets).map(|()| true)
    }

    /// Applies what happened before the next tick. A recorded fault is another tick, so it waits for `advance`, which
    /// clears this tick's events first.
    pub(crate) fn settle(&mut self, assets: &mut impl Assets) -> Result<(), PlaybackError> {
        self.apply_due_events(assets, |what| what != ReplayEvent::Faulted)
    }

    /// The engine, to read.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// As [`Engine::draw`].
    #[track_caller]
    pub fn draw<I: 'static>(&mut self) -> Result<DrawList<I>, Full> {
        self.engine.draw()
    }

    /// The engine as it is now, to play on from here or to close.
    pub fn into_engine(self) -> Engine {
        Engine { is_played_back: false, ..self.engine }
    }

    /// Applies the recorded events that come before the next tick, up to the first that is not wanted.
    fn apply_due_events(
        &mut self,
        assets: &mut impl Assets,
        is_wanted: fn(ReplayEvent) -> bool,
    ) -> Result<(), PlaybackError> {
        while let Some(&Entry { tick, what }) = self.replay.0.entries.get(self.next)
            && tick <= self.engine.ticks
            && is_wanted(what)
        {
            self.apply(what, assets)?;
            self.next += 1;
        }
        Ok(())
    }

    /// Makes one recorded event happen again. A pass that fails here leaves the world faulted, as it did when
    /// recorded.
    fn apply(&mut self, what: ReplayEvent, assets: &mut impl Assets) -> Result<(), PlaybackError> {
        let engine = &mut self.engine;
        let diverged = |agreed, tick| Err(PlaybackError::Diverged { agreed, tick });
        let attachment = |index: u32| {
            let found = self.replay.0.attachments.get(index as usize);
            found.ok_or(PlaybackError::Damaged("an attachment is missing"))
        };
        let is_version1 = self.replay.0.has_version1_hashes;
        let hash = if is_version1 { Engine::hash_as_version1 } else { Engine::hash };
        match what {
            ReplayEvent::Controls { player, controls } => {
                engine.inputs.play_back(player as usize, controls.into())?
            }
            ReplayEvent::Orders { player, start, end } => {
                let packet = self.replay.0.packets.get(start as usize..end as usize);
                let packet = packet.ok_or(PlaybackError::Damaged("a packet is missing"))?;
                _ = engine.receive(player as usize, packet)?;
            }
            ReplayEvent::Hash(recorded) if recorded == hash(engine) => {
                self.agreed = Some(engine.ticks)
            }
            ReplayEvent::Hash(_) => return diverged(self.agreed, engine.ticks),
            ReplayEvent::BeganPlay if !engine.has_begun => _ = engine.begin_play(),
            ReplayEvent::Paused(paused) => engine.set_paused(paused),
            ReplayEvent::SingleStep => self.ignores_pause = true,
            ReplayEvent::Faulted => {
                let ignores_pause = std::mem::take(&mut self.ignores_pause);
                let pass = Pass::tick(!ignores_pause && engine.world.play().is_paused());
                if engine.world.fault().is_some() || engine.run_with_orders(pass).is_ok() {
                    return diverged(self.agreed, engine.ticks);
                }
            }
            ReplayEvent::Activated { level } => {
                engine.outgoing.drain(..engine.outgoing.len().saturating_sub(1));
                engine.request_travel(level_at(engine, level)?);
                engine.finish_pending_load(assets, &mut { Frame::EMPTY })?;
            }
            ReplayEvent::Prepared { levels } => {
                let (indices, _) = attachment(levels)?.as_chunks();
                let levels =
                    indices.iter().map(|&index| level_at(engine, u32::from_le_bytes(index)));
                let levels = levels.collect::<Result<_, _>>()?;
                let world_bytes = engine.world_bytes();
                let revision = engine.world.revision().clone();
                let host = &mut Host::waiting(assets, &mut engine.game_instance, world_bytes);
                let mut extension =
                    engine.loader.extend_to(&engine.world, revision, levels, host)?;
                engine.loader.exchange(&mut engine.world, &mut extension);
                drop(extension);
                engine.loader.free_unused(host);
            }
            ReplayEvent::PreparingFailed => engine.world.forget_unprepared(),
            ReplayEvent::Placed { level, restored, instance, offset } => {
                let mut revision = engine.world.revision().clone();
                if let Some(pack) = restored {
                    let pack =
                        Pack::from_bytes(attachment(pack)?.clone()).map_err(LoadError::from)?;
                    revision = revision.with_restored_pack(level as usize, pack)?;
                }
                let level = revision.level_at(level as usize).ok_or(MISSING_LEVEL)?;
                let instance = InstanceId::new(Uuid::from_bytes(instance));
                engine.place_level(revision, level, instance, offset.into(), assets)?;
            }
            ReplayEvent::Removed { instance } => {
                _ = engine.remove_instance(InstanceId::new(Uuid::from_bytes(instance)))
            }
            ReplayEvent::BeganPlay | ReplayEvent::CutShort(_) => {}
        }
        Ok(())
    }
}

fn with_layers(ids: &[String]) -> String {
    if ids.is_empty() { String::new() } else { format!("; its layers were `{}`", ids.join("`, `")) }
}

const MISSING_LEVEL: PlaybackError = PlaybackError::Damaged("it names a level that is missing");

fn level_at(engine: &Engine, index: u32) -> Result<LevelId, PlaybackError> {
    engine.world.revision().level_at(index as usize).ok_or(MISSING_LEVEL)
}
