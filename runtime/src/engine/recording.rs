//! Starts and ends recordings, and tells the recorder what happens.

use precast_core::save::SaveError;
use precast_core::save::replay::{Cut, ReplayBlob, ReplayEvent};

use super::Engine;
use crate::persistence::Replay;
use crate::world::Plan;

/// Recording.
impl Engine {
    /// Starts a recording, in place of any other. The recording has the engine's hash after every `hash_every`
    /// ticks, from 1 to 65,536. If anything has happened since the engine was made, it starts with a save.
    pub fn start_recording(&mut self, hash_every: u32) -> Result<(), SaveError> {
        let is_fresh = self.is_untouched && !self.has_begun;
        let save = if is_fresh { None } else { Some(self.save()?.to_bytes()?) };
        let revision = self.world.revision();
        let blob = ReplayBlob {
            content: revision.id().into(),
            has_version1_hashes: false,
            content_hash: revision.content_hash().to_le_bytes(),
            layers: revision.layers().map(String::from).collect(),
            tick_rate: self.world.plan.limits.tick_rate,
            level: self.world.level().name().into(),
            save,
            entries: Vec::new(),
            attachments: Vec::new(),
            packets: Vec::new(),
            sections: Vec::new(),
        };
        let Plan { orders, limits, .. } = &*self.world.plan;
        // A host may fill every player's pools for each tick of a frame.
        let packets = limits.players.saturating_mul(limits.ticks_per_frame as usize);
        let packets = if orders.specs.is_empty() { 0 } else { packets };
        let most =
            [orders.total(|_| 1), orders.longest_packet()].map(|each| each.saturating_mul(packets));
        self.recorder.start(blob, hash_every, most);
        self.inputs.forget_recorded();
        self.record_hash();
        Ok(())
    }

    /// Ends the recording, if there is one. Ticks that were rolled back are not in it.
    pub fn finish_recording(&mut self) -> Option<Replay> {
        self.recorder.reserve();
        self.record_hash();
        self.recorder.finish()
    }

    pub(super) fn record(&mut self, what: ReplayEvent) {
        self.is_untouched &= matches!(what, ReplayEvent::Hash(_));
        let what =
            if self.world.has_unwound() { ReplayEvent::CutShort(Cut::Panicked) } else { what };
        self.recorder.push(self.ticks, what);
    }

    pub(super) fn record_hash(&mut self) {
        if self.recorder.is_on() {
            self.record(ReplayEvent::Hash(self.hash()));
        }
    }

    /// Ends a recording, because something is about to happen that a replay cannot reproduce.
    #[inline]
    pub(super) fn cut_recording(&mut self, why: Cut) {
        self.record_hash();
        self.record(ReplayEvent::CutShort(why));
    }

    /// Records the controls of each player whose controls a playback would otherwise get wrong.
    #[inline]
    pub(super) fn record_controls(&mut self) {
        if self.recorder.is_on() {
            self.inputs.each_unrecorded(|player, controls| {
                self.recorder.push(self.ticks, ReplayEvent::Controls { player, controls })
            });
        }
    }

    pub(super) fn record_prepared_levels(&mut self) {
        self.is_untouched = false;
        if self.recorder.is_on() {
            let prepared = self.world.content.prepared_levels.iter();
            let levels =
                prepared.flat_map(|prepared| (prepared.level.index() as u32).to_le_bytes());
            let levels = self.recorder.attach(levels.collect());
            self.record(ReplayEvent::Prepared { levels });
        }
    }
}
