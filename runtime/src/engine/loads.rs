//! Asking for worlds, and the work between frames that builds them.

use std::path::PathBuf;

use precast_core::save::replay::ReplayEvent;
use precast_core::schema::plain::LevelId;

use super::Engine;
use super::clock::Frame;
use crate::error::{AdvanceError, FrameError, LoadError};
use crate::game_instance::{Progress, Stage, Ticket};
use crate::loading::{Assets, Host, Request, Source, Target, Watch};
use crate::world::Input;

/// Loading. A request returns at once, and takes the place of any that is pending. Until its world is
/// published, the active one is untouched.
impl Engine {
    /// Asks for a fresh world of this level.
    pub fn load(&mut self, level: &str) -> Result<Ticket, LoadError> {
        let id = self.world.revision().level_named(level)?;
        Ok(self.request_travel(id))
    }

    /// Asks for a fresh world of the same level.
    pub fn restart(&mut self) -> Ticket {
        self.request_travel(self.world.level().id())
    }

    pub(super) fn request_travel(&mut self, level: LevelId) -> Ticket {
        self.loader.travel(&self.world, level, &mut self.game_instance.subscribers)
    }

    pub(super) fn request(&mut self, request: Request) -> Ticket {
        self.loader.request(request, &mut self.game_instance.subscribers)
    }

    /// Asks for a fresh world of the same level, from other content: a hot reload. With
    /// [`Limits::keep_state_on_reload`](crate::Limits::keep_state_on_reload), the world instead stands still,
    /// and goes on from where it is, unless it has faulted.
    pub fn reload(&mut self, source: impl Into<Source>) -> Ticket {
        self.request(self.reload_request(source))
    }

    fn reload_request(&self, source: impl Into<Source>) -> Request {
        let target = match self.world.plan.limits.keeps_state.then(|| self.save()) {
            Some(Ok(save)) => Target::Saved { save: save.0, is_reload: true },
            Some(Err(why)) if self.world.fault().is_none() => {
                Target::SaveFailed(why.to_string().into())
            }
            _ => Target::SameNameAs(self.world.revision().clone(), self.world.level().id()),
        };
        Request::new(source, target)
    }

    /// Asks for a fresh world of this level, from other content.
    pub fn load_from(&mut self, source: impl Into<Source>, level: &str) -> Ticket {
        self.request(Request::new(source, Target::Named(level.into())))
    }

    /// Has `maintain` look at a pack's file, and [`reload`](Self::reload) whenever it has changed. The
    /// active world's layers are mounted on the new pack, in one slice.
    pub fn watch(&mut self, pack: impl Into<PathBuf>) {
        self.watch = Some(Watch::new(pack.into()));
    }

    /// Cancels a request at any pending stage. Returns `false`, and does nothing, if it has ended.
    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        let is_pending = self.loader.pending() == Some(ticket);
        if is_pending {
            if let Some(watch) = &mut self.watch {
                watch.reload.take_if(|reload| *reload == ticket);
            }
            self.loader.end(Stage::Cancelled, &mut self.game_instance.subscribers);
        }
        is_pending
    }

    /// The pending request, if there is one.
    pub fn loading(&self) -> Option<Progress> {
        self.loader.progress()
    }

    /// Where a request has got to. The last 16 that have ended are remembered.
    pub fn stage(&self, ticket: Ticket) -> Option<Stage> {
        self.loader.stage(ticket)
    }

    /// Does all that allocates or frees: drops replaced worlds, releases the revisions and assets that
    /// nothing reads any more, and takes a pending load, and the preparing of levels to place, one
    /// slice further. Call it between frames.
    ///
    /// An error ends the load that caused it, and the active world plays on.
    pub fn maintain(&mut self, assets: &mut impl Assets) -> Result<(), LoadError> {
        zone!("maintain");
        self.outgoing.clear();
        self.recorder.reserve();
        if let Some(mut watch) = self.watch.take() {
            if watch.is_due(&self.loader) {
                let revision = self.world.revision();
                let layers_of = revision.layers().next().map(|_| revision.clone());
                let request = Request { layers_of, ..self.reload_request(watch.path.clone()) };
                watch.reload = Some(self.request(request));
            }
            self.watch = Some(watch);
        }
        self.run_loader(assets, false)
    }

    /// Takes the pending load, and the preparing of levels, one slice further, or to the end if the host `waits`.
    fn run_loader(&mut self, assets: &mut dyn Assets, waits: bool) -> Result<(), LoadError> {
        let world_bytes = self.world_bytes();
        let old_serial = self.world.content.serial;
        let may_stream = self.is_present_confirmed() && !self.is_played_back;
        let host = &mut Host { assets, game_instance: &mut self.game_instance, world_bytes, waits };
        self.loader.maintain(host)?;
        let mut streamed =
            if may_stream { self.loader.stream(&mut self.world, host) } else { Ok(()) };
        while waits && may_stream && streamed.is_ok() && !self.world.has_wanted_levels() {
            streamed = self.loader.stream(&mut self.world, host);
        }
        if self.world.content.serial != old_serial {
            self.record_prepared_levels();
        }
        streamed.inspect_err(|_| self.record(ReplayEvent::PreparingFailed))
    }

    /// Waits for the pending load, if there is one, and publishes its world in a frame of no ticks. Otherwise
    /// it waits for any level that is being prepared.
    pub fn activate(&mut self, assets: &mut impl Assets) -> Result<Frame, LoadError> {
        self.outgoing.clear();
        self.clear_events();
        let mut frame = Frame::EMPTY;
        self.run_loader(assets, true)?;
        self.publish(&mut frame);
        self.frames += 1;
        Ok(frame)
    }

    /// A [`step`](Self::step) that waits for any load, and any level being prepared, before its tick, and for any
    /// travel after it. A loop of these goes from level to level with no other call, the same on every run. It
    /// allocates only at a change of level or for a recording. Do not use it where assets cannot arrive while it
    /// waits, as in a browser.
    #[inline]
    pub fn advance(
        &mut self,
        assets: &mut impl Assets,
        inputs: &[Input],
    ) -> Result<Frame, AdvanceError> {
        self.recorder.reserve();
        if !self.outgoing.is_empty() || !self.world.has_wanted_levels() {
            self.outgoing.clear();
            self.run_loader(assets, true)?;
        }
        self.begin_frame(inputs)?;
        let mut before = Frame { ticks: 1, ..Frame::EMPTY };
        self.finish_pending_load(assets, &mut before)?;
        let mut frame = self.run_frame(Frame { alpha: 1.0, ..before }, false)?;
        self.finish_pending_load(assets, &mut frame)?;
        Ok(frame)
    }

    /// Waits for the pending load, if there is one, and publishes its world.
    #[inline]
    pub(super) fn finish_pending_load(
        &mut self,
        assets: &mut dyn Assets,
        frame: &mut Frame,
    ) -> Result<(), LoadError> {
        if self.loader.pending().is_some() {
            self.run_loader(assets, true)?;
            self.publish(frame);
        }
        Ok(())
    }

    /// Ends play, and has the host release every asset, so let go of draw lists first. Dropping an engine
    /// does neither.
    pub fn close(mut self, assets: &mut impl Assets) -> Result<(), FrameError> {
        self.clear_events();
        let ended = self.end_play();
        self.loader.close(&mut Host::new(assets, &mut self.game_instance));
        ended
    }
}
