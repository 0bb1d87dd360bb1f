//! Starts and ends recordings, and tells the recorder what happens.

use precast_core::save::SaveError;
use precast_core::save::replay::{Cut, ReplayBlob, ReplayEvent};

use super::Engine;
use crate::persistence::Replay;
use crate::persistence::recording::Recording;
use crate::world::Plan;

/// Recording.
impl Engine {
    /// Starts a recording, in place of any other. The recording has the engine's hash after every `hash_every`
    /// ticks, from 1 to 65,536. If anything has happened since the engine was made, it starts with a save.
    pub fn start_recording(&mut self, hash_every: u32) -> Result<(), SaveError> {
        let save = if self.is_fresh() { None } else { Some(self.save()?.to_bytes()?) };
        self.recorder.host = Some(self.new_recording(save, hash_every));
        self.inputs.forget_recorded();
        Ok(())
    }

    /// Whether the state is that of a new engine at this level.
    pub(super) fn is_fresh(&self) -> bool {
        self.is_untouched && !self.has_begun
    }

    /// A recording that holds only the present hash.
    pub(super) fn new_recording(&self, save: Option<Vec<u8>>, hash_every: u32) -> Recording {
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
        let mut recording = Recording::new(blob, hash_every, most);
        recording.push(self.ticks, ReplayEvent::Hash(self.hash()));
        recording
    }

    /// Ends the recording, if there is one. Ticks that were rolled back are not in it.
    pub fn finish_recording(&mut self) -> Option<Replay> {
        self.recorder.reserve();
        self.record_hash();
        self.recorder.host.take().map(Recording::finish)
    }

    pub(super) fn record(&mut self, what: ReplayEvent) {
        self.is_untouched &= matches!(what, ReplayEvent::Hash(_));
        self.record_each(|_| Some(what));
    }

    /// Adds to each running recording the event that `what` makes for it.
    fn record_each(&mut self, what: impl Fn(&mut Recording) -> Option<ReplayEvent>) {
        let panicked = self.world.has_unwound().then_some(ReplayEvent::CutShort(Cut::Panicked));
        for recording in self.recorder.running() {
            if let Some(what) = panicked.or_else(|| what(recording)) {
                recording.push(self.ticks, what);
            }
        }
    }

    /// Records an event that names some bytes by their index, if there are any. That allocates.
    pub(super) fn record_with(
        &mut self,
        bytes: Option<&[u8]>,
        what: impl Fn(Option<u32>) -> Option<ReplayEvent>,
    ) {
        self.is_untouched = false;
        self.record_each(|recording| what(bytes.map(|bytes| recording.attach(bytes))));
    }

    /// Gives the hash to each recording that wants one after this many ticks.
    #[inline]
    pub(super) fn record_due_hash(&mut self) {
        let ticks = self.ticks;
        if self.recorder.running().any(|it| it.is_hash_due(ticks)) {
            let hash = ReplayEvent::Hash(self.hash());
            self.record_each(|it| it.is_hash_due(ticks).then_some(hash));
        }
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
            let levels = Vec::from_iter(levels);
            self.record_with(Some(&levels), |levels| {
                Some(ReplayEvent::Prepared { levels: levels? })
            });
        }
    }
}
