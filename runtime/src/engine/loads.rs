//! Asking for worlds, and the work between frames that builds them.

use std::path::PathBuf;

use precast_core::save::replay::ReplayEvent;

use super::Engine;
use crate::engine::Frame;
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
        Ok(self.loader.travel(&self.world, id, &mut self.instance.subscribers))
    }

    /// Asks for a fresh world of the same level.
    pub fn restart(&mut self) -> Ticket {
        self.loader.travel(&self.world, self.world.level().id(), &mut self.instance.subscribers)
    }

    /// Asks for a fresh world of the same level, from other content: a hot reload. With
    /// [`Limits::keep_state_on_reload`](crate::Limits::keep_state_on_reload), the world instead stands still,
    /// and goes on from where it is, unless it has faulted.
    pub fn reload(&mut self, source: impl Into<Source>) -> Ticket {
        self.loader.request(self.reloading(source), &mut self.instance.subscribers)
    }

    fn reloading(&self, source: impl Into<Source>) -> Request {
        let target = match self.world.plan.limits.keeps_state.then(|| self.save()) {
            Some(Ok(save)) => Target::Saved { save: save.0, is_reload: true },
            Some(Err(why)) if self.world.fault().is_none() => {
                Target::Unsaved(why.to_string().into())
            }
            _ => Target::Namesake(self.world.revision().clone(), self.world.level().id()),
        };
        Request::new(source, target)
    }

    /// Asks for a fresh world of this level, from other content.
    pub fn load_from(&mut self, source: impl Into<Source>, level: &str) -> Ticket {
        let request = Request::new(source, Target::Named(level.into()));
        self.loader.request(request, &mut self.instance.subscribers)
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
            self.watch
                .iter_mut()
                .for_each(|watch| _ = watch.reload.take_if(|reload| *reload == ticket));
            self.loader.end(Stage::Cancelled, &mut self.instance.subscribers);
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
    /// An error ends that load, and the active world plays on.
    pub fn maintain(&mut self, assets: &mut impl Assets) -> Result<(), LoadError> {
        self.outgoing.clear();
        self.recorder.make_room();
        if let Some(mut watch) = self.watch.take() {
            if watch.is_due(&self.loader) {
                let revision = self.world.revision();
                let layers_of = revision.layers().next().map(|_| revision.clone());
                let request = Request { layers_of, ..self.reloading(watch.path.clone()) };
                watch.reload = Some(self.loader.request(request, &mut self.instance.subscribers));
            }
            self.watch = Some(watch);
        }
        self.work(assets, false)
    }

    fn work(&mut self, assets: &mut dyn Assets, waits: bool) -> Result<(), LoadError> {
        let world_bytes = self.world_bytes();
        let content = self.world.content.serial;
        let may_stream = self.is_present_confirmed() && !self.is_played_back;
        let host = &mut Host { assets, instance: &mut self.instance, world_bytes, waits };
        self.loader.maintain(host)?;
        let mut streamed =
            if may_stream { self.loader.stream(&mut self.world, host) } else { Ok(()) };
        while waits && may_stream && streamed.is_ok() && !self.world.has_wanted_levels() {
            streamed = self.loader.stream(&mut self.world, host);
        }
        if self.world.content.serial != content {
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
        self.work(assets, true)?;
        self.publish(&mut frame);
        self.frames += 1;
        Ok(frame)
    }

    /// A [`step`](Self::step) that waits out any load, and any level being prepared, before its tick, and any
    /// travel after it. A script of
    /// these crosses from level to level with no other call, the same on every run. It allocates only
    /// at a crossing or for a recording, and must not be used where assets cannot arrive while it waits, as in a browser.
    #[inline]
    pub fn advance(
        &mut self,
        assets: &mut impl Assets,
        inputs: &[Input],
    ) -> Result<Frame, AdvanceError> {
        self.recorder.make_room();
        if !self.outgoing.is_empty() || !self.world.has_wanted_levels() {
            self.outgoing.clear();
            self.work(assets, true)?;
        }
        self.begin_frame(inputs)?;
        let mut before = Frame { ticks: 1, ..Frame::EMPTY };
        self.cross(assets, &mut before)?;
        let mut frame = self.run_frame(Frame { alpha: 1.0, ..before }, false)?;
        self.cross(assets, &mut frame)?;
        Ok(frame)
    }

    #[inline]
    pub(super) fn cross(
        &mut self,
        assets: &mut dyn Assets,
        frame: &mut Frame,
    ) -> Result<(), LoadError> {
        if self.loader.pending().is_some() {
            self.work(assets, true)?;
            self.publish(frame);
        }
        Ok(())
    }

    /// Ends play, and has the host release every asset, so let go of draw lists first. Dropping an engine
    /// does neither.
    pub fn close(mut self, assets: &mut impl Assets) -> Result<(), FrameError> {
        self.clear_events();
        let ended = self.end_play();
        self.loader.close(&mut Host::new(assets, &mut self.instance));
        ended
    }
}
