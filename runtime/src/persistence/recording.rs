//! One recording in progress, in space that `maintain` reserves ahead of the frames.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::save::replay::{Cut, Entry, MOST_BETWEEN_HASHES, ReplayBlob, ReplayEvent};

use super::replay::Replay;

/// The least number of entries that frames can add between two calls of `maintain`.
const SPARE: usize = 4096;

/// How long a recording was at some moment. The serial of its last entry shows whether a rerun has replaced that
/// entry since.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Position {
    pub len: usize,
    packets_len: usize,
    serial: u64,
}

pub(crate) struct Recording {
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
    /// The bytes of all attachments.
    attached: usize,
    hash_every: u32,
    /// It is given no more space once it holds this many bytes, and so is soon cut short.
    pub most_bytes: usize,
    /// How often it has been rolled back.
    pub rollbacks: u64,
    /// The earliest tick that it has been rolled back to.
    pub earliest_rollback: u64,
}

impl Recording {
    /// `blob` has all but the entries. The counts are the most orders that one frame can take, and their bytes. The
    /// caller adds the first entry.
    pub fn new(mut blob: ReplayBlob, hash_every: u32, [orders, spare_packets]: [usize; 2]) -> Self {
        blob.entries.reserve_exact(SPARE);
        let mut recording = Self {
            blob,
            serials: Vec::with_capacity(SPARE),
            len: 0,
            packets_len: 0,
            spare_packets,
            spare: SPARE.saturating_add(orders),
            hash_every: hash_every.clamp(1, MOST_BETWEEN_HASHES),
            attached: 0,
            most_bytes: usize::MAX,
            rollbacks: 0,
            earliest_rollback: u64::MAX,
        };
        recording.reserve();
        recording
    }

    /// Drops the entries that were rolled back.
    pub fn finish(self) -> Replay {
        let Self { mut blob, len, packets_len, .. } = self;
        blob.packets.truncate(packets_len);
        blob.entries.truncate(len);
        Replay(blob.into())
    }

    /// Why it has been cut short, if it has, and after how many ticks.
    #[inline]
    pub fn cut(&self) -> Option<(Cut, u64)> {
        let &Entry { tick, what } = self.blob.entries[..self.len].last()?;
        if let ReplayEvent::CutShort(why) = what { Some((why, tick)) } else { None }
    }

    fn spare_capacity(&self) -> usize {
        self.blob.entries.capacity().min(self.serials.capacity()) - self.len
    }

    /// Adds an entry, with no heap call. If this is the last that fits, the recording is cut short instead.
    pub fn push(&mut self, tick: u64, what: ReplayEvent) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let fits = self.spare_capacity() > 1;
        let entry =
            Entry { tick, what: if fits { what } else { ReplayEvent::CutShort(Cut::NoRoom) } };
        // An entry that a rerun repeats keeps its serial, so that the first run's later checkpoints stay valid.
        if self.blob.entries.get(self.len) != Some(&entry) {
            self.blob.entries.truncate(self.len);
            self.serials.truncate(self.len);
            self.blob.entries.push(entry);
            self.serials.push(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        self.len += 1;
    }

    /// Adds a packet of a player's orders, with no heap call. If it does not fit, the recording is cut short instead.
    pub fn push_packet(&mut self, tick: u64, player: usize, packet: &[u8]) {
        let ReplayBlob { packets, entries, .. } = &mut self.blob;
        let start = self.packets_len;
        let end = start + packet.len();
        if end > packets.capacity().min(u32::MAX as usize) {
            return self.push(tick, ReplayEvent::CutShort(Cut::NoRoom));
        }
        if packets.get(start..end) != Some(packet) {
            // The entries that were rolled back may lead to these bytes.
            entries.truncate(self.len);
            self.serials.truncate(self.len);
            packets.truncate(start);
            packets.extend_from_slice(packet);
        }
        self.packets_len = end;
        self.push(
            tick,
            ReplayEvent::Orders { player: player as u32, start: start as u32, end: end as u32 },
        );
    }

    /// Stores bytes, which allocates. Returns the index by which an entry can name them.
    pub fn attach(&mut self, bytes: &[u8]) -> u32 {
        self.attached += bytes.len();
        self.blob.attachments.push(bytes.to_vec());
        self.blob.attachments.len() as u32 - 1
    }

    #[inline]
    pub fn is_hash_due(&self, ticks: u64) -> bool {
        ticks.is_multiple_of(self.hash_every.into())
    }

    /// The bytes that lead up to the present.
    pub fn size(&self) -> usize {
        self.len * size_of::<Entry>() + self.packets_len + self.attached
    }

    /// Makes sure of space for the entries and the packets that frames can add. A failure shows later, as a recording
    /// that is cut short.
    #[inline]
    pub fn reserve(&mut self) {
        if self.size() >= self.most_bytes {
            return;
        }
        let _ = self.blob.packets.try_reserve(self.spare_packets);
        if self.spare_capacity() < self.spare {
            let _ =
                self.blob.entries.try_reserve(self.spare).and(self.serials.try_reserve(self.spare));
        }
    }

    pub fn position(&self) -> Position {
        Position {
            len: self.len,
            packets_len: self.packets_len,
            serial: self.serials[self.len - 1],
        }
    }

    fn has(&self, position: &Position) -> bool {
        self.serials.get(position.len - 1) == Some(&position.serial)
    }

    /// Goes back to a checkpoint's position, or is cut short at the tick `from` if it does not hold that position.
    pub fn roll_back(&mut self, position: Option<Position>, from: u64, to: u64) {
        self.rollbacks += 1;
        self.earliest_rollback = self.earliest_rollback.min(to);
        match position.filter(|position| self.has(position)) {
            Some(position) => (self.len, self.packets_len) = (position.len, position.packets_len),
            None if self.cut().is_some() => {}
            None => self.push(from, ReplayEvent::CutShort(Cut::RolledAway)),
        }
    }
}

#[cfg(feature = "inspector")]
impl Recording {
    /// Whether what it holds up to `tick` is still what it held when it was at this position, at that tick.
    pub fn leads_through(&self, position: Position, tick: u64) -> bool {
        let next = self.blob.entries[..self.len].get(position.len);
        position.len <= self.len && self.has(&position) && next.is_none_or(|it| it.tick >= tick)
    }

    /// A copy of it so far, which plays on for as long as it is asked to.
    pub fn so_far(&self) -> Replay {
        let Self { blob, len, packets_len, .. } = self;
        let never = Entry { tick: u64::MAX, what: ReplayEvent::CutShort(Cut::NoRoom) };
        let copy = ReplayBlob {
            content: blob.content.clone(),
            layers: blob.layers.clone(),
            level: blob.level.clone(),
            save: None,
            entries: [&blob.entries[..*len], &[never]].concat(),
            attachments: blob.attachments.clone(),
            packets: blob.packets[..*packets_len].to_vec(),
            sections: Vec::new(),
            ..*blob
        };
        Replay(copy.into())
    }
}
