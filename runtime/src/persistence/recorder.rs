//! Records what a run depends on besides its content, in space that `maintain` reserves ahead of the frames.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::save::replay::{Cut, Entry, MOST_BETWEEN_HASHES, ReplayBlob, ReplayEvent};

use super::replay::Replay;

/// The least number of entries that frames can add between two calls of `maintain`.
const SPARE: usize = 4096;

/// How long a recording was at a checkpoint. The serial of its last entry shows whether a rerun has replaced that
/// entry since.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RecordingPosition {
    len: usize,
    packets_len: usize,
    serial: u64,
}

struct Recording {
    blob: ReplayBlob,
    /// A number for each entry, which no other entry has ever had.
    serials: Vec<u64>,
    /// How many entries lead up to the present. The rest have been rolled back.
    len: usize,
    /// How many bytes of packets lead up to the present.
    packets_len: usize,
    /// The bytes of packets, and the entries, that `maintain` keeps free for the frames that follow it.
    spare_packets: usize,
    spare: usize,
    hash_every: u32,
}

/// Holds the recording in progress. Its methods do nothing unless one has been started.
#[derive(Default)]
pub(crate) struct Recorder(Option<Recording>);

impl Recording {
    fn is_cut(&self) -> bool {
        let last = self.blob.entries[..self.len].last();
        matches!(last, Some(Entry { what: ReplayEvent::CutShort(_), .. }))
    }

    fn spare_capacity(&self) -> usize {
        self.blob.entries.capacity().min(self.serials.capacity()) - self.len
    }
}

impl Recorder {
    /// Starts a recording in place of any other. `blob` has all but the entries. The counts are the most orders that
    /// one frame can take, and their bytes.
    pub fn start(
        &mut self,
        mut blob: ReplayBlob,
        hash_every: u32,
        [orders, spare_packets]: [usize; 2],
    ) {
        blob.entries.reserve_exact(SPARE);
        let hash_every = hash_every.clamp(1, MOST_BETWEEN_HASHES);
        let serials = Vec::with_capacity(SPARE);
        self.0 = Some(Recording {
            blob,
            serials,
            len: 0,
            packets_len: 0,
            spare_packets,
            spare: SPARE.saturating_add(orders),
            hash_every,
        });
        self.reserve();
    }

    /// Ends the recording, if there is one, and drops the entries that were rolled back.
    pub fn finish(&mut self) -> Option<Replay> {
        let Recording { mut blob, len, packets_len, .. } = self.0.take()?;
        blob.packets.truncate(packets_len);
        blob.entries.truncate(len);
        Some(Replay(blob.into()))
    }

    /// Whether a recording has been started, and not cut short.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.as_ref().is_some_and(|recording| !recording.is_cut())
    }

    /// Adds an entry, with no heap call. If this is the last that fits, the recording is cut short instead.
    pub fn push(&mut self, tick: u64, what: ReplayEvent) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let Some(recording) = self.0.as_mut().filter(|recording| !recording.is_cut()) else {
            return;
        };
        let fits = recording.spare_capacity() > 1;
        let entry =
            Entry { tick, what: if fits { what } else { ReplayEvent::CutShort(Cut::NoRoom) } };
        // An entry that a rerun repeats keeps its serial, so that the first run's later checkpoints stay valid.
        if recording.blob.entries.get(recording.len) != Some(&entry) {
            recording.blob.entries.truncate(recording.len);
            recording.serials.truncate(recording.len);
            recording.blob.entries.push(entry);
            recording.serials.push(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        recording.len += 1;
    }

    /// Adds a packet of a player's orders, with no heap call. If it does not fit, the recording is cut short instead.
    pub fn push_packet(&mut self, tick: u64, player: usize, packet: &[u8]) {
        let Some(recording) = self.0.as_mut().filter(|recording| !recording.is_cut()) else {
            return;
        };
        let ReplayBlob { packets, entries, .. } = &mut recording.blob;
        let start = recording.packets_len;
        let end = start + packet.len();
        if end > packets.capacity().min(u32::MAX as usize) {
            return self.push(tick, ReplayEvent::CutShort(Cut::NoRoom));
        }
        if packets.get(start..end) != Some(packet) {
            // The entries that were rolled back may lead to these bytes.
            entries.truncate(recording.len);
            recording.serials.truncate(recording.len);
            packets.truncate(start);
            packets.extend_from_slice(packet);
        }
        recording.packets_len = end;
        self.push(
            tick,
            ReplayEvent::Orders { player: player as u32, start: start as u32, end: end as u32 },
        );
    }

    /// Stores bytes with the recording, which allocates. Returns the index by which an entry can name them.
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

    /// Makes sure of space for the entries and the packets that frames can add. A failure shows later, as a recording that is cut short.
    #[inline]
    pub fn reserve(&mut self) {
        if let Some(Recording { blob, spare_packets, .. }) = &mut self.0 {
            let _ = blob.packets.try_reserve(*spare_packets);
        }
        if let Some(recording) =
            self.0.as_mut().filter(|recording| recording.spare_capacity() < recording.spare)
        {
            let _ = recording
                .blob
                .entries
                .try_reserve(recording.spare)
                .and(recording.serials.try_reserve(recording.spare));
        }
    }

    pub fn position(&self) -> Option<RecordingPosition> {
        self.0.as_ref().map(|recording| RecordingPosition {
            len: recording.len,
            packets_len: recording.packets_len,
            serial: recording.serials[recording.len - 1],
        })
    }

    /// Goes back to a checkpoint's position, or cuts the recording short at `tick` if it does not hold that
    /// position.
    pub fn roll_back(&mut self, position: Option<RecordingPosition>, tick: u64) {
        let Some(recording) = &mut self.0 else { return };
        let is_held =
            |at: &RecordingPosition| recording.serials.get(at.len - 1) == Some(&at.serial);
        match position.filter(is_held) {
            Some(position) => {
                (recording.len, recording.packets_len) = (position.len, position.packets_len)
            }
            None => self.push(tick, ReplayEvent::CutShort(Cut::RolledAway)),
        }
    }
}
