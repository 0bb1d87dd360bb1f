//! Notes what a run depends on besides its content, in room that `maintain` makes ahead of the frames.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::save::SaveError;
use precast_core::save::replay::{Cut, Entry, MOST_BETWEEN_HASHES, ReplayBlob, ReplayEvent};

use super::Engine;
use crate::persistence::Replay;

/// How many entries frames can add between two `maintain`s, at the least.
const SPARE: usize = 4096;

/// A place in a recording. The serial tells it from the same place in another future.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mark {
    len: usize,
    serial: u64,
}

struct Recording {
    blob: ReplayBlob,
    /// One for each entry.
    serials: Vec<u64>,
    /// The entries that lead up to the present. The rest have been rolled back.
    len: usize,
    hash_every: u32,
}

/// It does nothing unless a recording has been started.
#[derive(Default)]
pub(super) struct Recorder(Option<Recording>);

impl Recording {
    fn is_cut(&self) -> bool {
        matches!(
            self.blob.entries[..self.len].last(),
            Some(Entry { what: ReplayEvent::CutShort(_), .. })
        )
    }

    fn room(&self) -> usize {
        self.blob.entries.capacity().min(self.serials.capacity()) - self.len
    }
}

impl Recorder {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.as_ref().is_some_and(|recording| !recording.is_cut())
    }

    pub fn note(&mut self, tick: u64, what: ReplayEvent) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let Some(recording) = self.0.as_mut().filter(|recording| !recording.is_cut()) else {
            return;
        };
        let entry = Entry {
            tick,
            what: if recording.room() > 1 { what } else { ReplayEvent::CutShort(Cut::NoRoom) },
        };
        // A rerun that does the same again leaves the checkpoints of the first run their places.
        if recording.blob.entries.get(recording.len) != Some(&entry) {
            recording.blob.entries.truncate(recording.len);
            recording.serials.truncate(recording.len);
            recording.blob.entries.push(entry);
            recording.serials.push(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        recording.len += 1;
    }

    /// Returns the index by which an entry can name the bytes. It allocates.
    pub fn attach(&mut self, bytes: Vec<u8>) -> u32 {
        self.0.as_mut().map_or(0, |recording| {
            recording.blob.attachments.push(bytes);
            recording.blob.attachments.len() as u32 - 1
        })
    }

    #[inline]
    pub fn is_hash_due(&self, ticks: u64) -> bool {
        self.0.as_ref().is_some_and(|recording| {
            ticks.is_multiple_of(recording.hash_every.into()) && !recording.is_cut()
        })
    }

    /// A failure shows later, as a recording that is cut short.
    #[inline]
    pub fn make_room(&mut self) {
        if let Some(recording) = self.0.as_mut().filter(|recording| recording.room() < SPARE) {
            let _ =
                recording.blob.entries.try_reserve(SPARE).and(recording.serials.try_reserve(SPARE));
        }
    }

    pub fn mark(&self) -> Option<Mark> {
        self.0.as_ref().map(|recording| Mark {
            len: recording.len,
            serial: recording.serials[recording.len - 1],
        })
    }

    /// `tick` is that of the state that is being left.
    pub fn roll_back(&mut self, mark: Option<Mark>, tick: u64) {
        let Some(recording) = &mut self.0 else { return };
        match mark.filter(|mark| recording.serials.get(mark.len - 1) == Some(&mark.serial)) {
            Some(mark) => recording.len = mark.len,
            None => self.note(tick, ReplayEvent::CutShort(Cut::RolledAway)),
        }
    }
}

/// Recording.
impl Engine {
    /// Starts a recording, in place of any other. It has the engine's hash after every `hash_every` ticks, from 1
    /// to 65,536. If anything has happened since the engine was made, it starts with a save.
    pub fn start_recording(&mut self, hash_every: u32) -> Result<(), SaveError> {
        let save = if self.is_untouched && !self.has_begun {
            None
        } else {
            Some(self.save()?.to_bytes()?)
        };
        let revision = self.world.revision();
        let blob = ReplayBlob {
            content: revision.id().into(),
            content_hash: revision.content_hash().to_le_bytes(),
            layers: revision.layers().map(String::from).collect(),
            tick_rate: self.world.plan.limits.tick_rate,
            level: self.world.level().name().into(),
            save,
            entries: Vec::with_capacity(SPARE),
            attachments: Vec::new(),
            sections: Vec::new(),
        };
        let hash_every = hash_every.clamp(1, MOST_BETWEEN_HASHES);
        self.recorder = Recorder(Some(Recording {
            blob,
            serials: Vec::with_capacity(SPARE),
            len: 0,
            hash_every,
        }));
        self.inputs.forget_recorded();
        self.record_hash();
        Ok(())
    }

    /// Ends the recording, if there is one. Ticks that were rolled back are not in it.
    pub fn finish_recording(&mut self) -> Option<Replay> {
        self.recorder.make_room();
        self.record_hash();
        let Recording { mut blob, len, .. } = self.recorder.0.take()?;
        blob.entries.truncate(len);
        Some(Replay(blob.into()))
    }

    pub(super) fn record(&mut self, what: ReplayEvent) {
        self.is_untouched &= matches!(what, ReplayEvent::Hash(_));
        self.recorder.note(
            self.ticks,
            if self.world.has_unwound() { ReplayEvent::CutShort(Cut::Panicked) } else { what },
        );
    }

    pub(super) fn record_hash(&mut self) {
        if self.recorder.is_on() {
            self.record(ReplayEvent::Hash(self.hash()));
        }
    }

    /// Ends a recording before something that it cannot hold.
    #[inline]
    pub(super) fn cut_recording(&mut self, why: Cut) {
        self.record_hash();
        self.record(ReplayEvent::CutShort(why));
    }

    #[inline]
    pub(super) fn record_controls(&mut self) {
        if self.recorder.is_on() {
            self.inputs.each_unrecorded(|player, controls| {
                self.recorder.note(self.ticks, ReplayEvent::Controls { player, controls })
            });
        }
    }

    pub(super) fn record_prepared_levels(&mut self) {
        self.is_untouched = false;
        if self.recorder.is_on() {
            let levels = self
                .world
                .content
                .prepared_levels
                .iter()
                .flat_map(|prepared| (prepared.level.index() as u32).to_le_bytes());
            let levels = self.recorder.attach(levels.collect());
            self.record(ReplayEvent::Prepared { levels });
        }
    }
}
