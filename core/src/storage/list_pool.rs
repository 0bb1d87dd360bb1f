//! One list for each slot, with all their items in one pool.
//!
//! A list lies in a block whose *room* is a power of two. One that outgrows its block takes a larger one from the end
//! of the pool, on any thread, and leaves a gap. Commit slides the blocks down over the gaps, a few at a time, so the
//! pool never fragments. Only the sum of the rooms decides whether it is full, and no result depends on where a list lies.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use bytemuck::{Pod, Zeroable};

use super::digests::at_place;
use super::row_set::RowSet;
use crate::fault::{Full, OutOfMemory, Pool};
use crate::memory::bits::numbers_in;
use crate::memory::marks::{Reader, piece_shift};
use crate::memory::{Buffer, Carver, PAGE, SnapshotCopier, Tracked, Tracking, Transfer, Zone};

/// The least room of a block. Every block starts at a multiple of it.
const UNIT: usize = 4;
/// The low bits of `Header::block`, which give its room.
const ROOM_BITS: u32 = 5;
/// With more, the start of a block would not fit its bits.
const MOST_ITEMS: usize = 1 << 27;
const HEADER_SHIFT: u32 = piece_shift(size_of::<Header>());
/// The items that a sweep passes in one commit, besides those that it owes for the tick's growth.
const LEAST_SWEEP: usize = 1024;

/// The room that a list of this length is given.
pub(crate) fn room_for(len: usize) -> usize {
    if len == 0 { 0 } else { len.max(UNIT).checked_next_power_of_two().unwrap_or(usize::MAX) }
}

/// Where one slot's list lies. Zeros are a list with no block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    block: u32,
    pub len: u32,
}

impl Header {
    fn new(start: usize, room: usize, len: u32) -> Self {
        Self { block: ((start / UNIT) as u32) << ROOM_BITS | (room / 2).max(1).ilog2(), len }
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        (self.block >> ROOM_BITS) as usize * UNIT
    }

    #[inline(always)]
    pub fn room(self) -> usize {
        2 << (self.block % (1 << ROOM_BITS)) & !(UNIT - 1)
    }

    /// Whether commit takes room from it. The margin keeps a list whose length wavers from moving again and again.
    #[inline(always)]
    pub fn is_oversized(self) -> bool {
        // The added one leaves out two lists that cannot shrink: one item in the least room, and no item in no room.
        4 * self.len as usize + usize::from(self.room() <= UNIT) <= self.room()
    }
}

/// A sweep has closed the gaps below `from`, and the next block that it finds goes to `to`.
#[derive(Clone, Copy, Default)]
struct Sweep {
    from: usize,
    to: usize,
}

pub(super) struct ListPool {
    /// The id of the component, for errors.
    id: &'static str,
    /// The bytes of an item.
    pub size: usize,
    pub capacity: usize,
    headers: Tracked<Header>,
    items: Tracked<u8>,
    /// For each unit, the slot that last had a block start there.
    owners: Tracked<u32>,
    /// The sum of the rooms. It falls only at commit, so whether a tick fills the pool does not depend on its order.
    used: AtomicUsize,
    /// The end of the last block, and what that was after the last commit.
    end: AtomicUsize,
    committed_end: usize,
    sweep: Option<Sweep>,
    /// The pieces of `headers` in which a list may be oversized.
    oversized: RowSet,
    /// A digest for each piece of `headers`, and their sum.
    digests: Buffer<AtomicU64>,
    digest: AtomicU64,
    /// Set when a list could not grow.
    pub has_refused: AtomicBool,
    pub high_water: usize,
    furthest_end: usize,
}

impl ListPool {
    /// A pool in which the rooms of `slots` lists can add up to `capacity` items of `size` bytes.
    pub fn new(
        id: &'static str,
        [slots, capacity, size]: [usize; 3],
        checkpoints: usize,
        carver: &mut Carver,
    ) -> Result<Self, OutOfMemory> {
        if capacity > MOST_ITEMS {
            return Err(OutOfMemory { bytes: capacity.saturating_mul(size) });
        }
        let tracking = Tracking { zone: Zone::Lazy, checkpoints };
        // All the blocks that a list takes in one tick are at most twice the room that it gains.
        let items = 2 * capacity + capacity / 2;
        let headers = Tracked::new(slots, 1, tracking, carver);
        let pieces = headers.marks.piece_count();
        Ok(Self {
            id,
            size,
            capacity,
            headers,
            items: Tracked::new(items, size, tracking, carver),
            owners: Tracked::new(items / UNIT, 1, tracking, carver),
            used: AtomicUsize::new(0),
            end: AtomicUsize::new(0),
            committed_end: 0,
            sweep: None,
            oversized: RowSet::new(pieces, Zone::Packed, carver),
            digests: carver.take_from(Zone::Lazy, pieces),
            digest: AtomicU64::new(0),
            has_refused: AtomicBool::new(false),
            high_water: 0,
            furthest_end: 0,
        })
    }

    pub fn full(&self) -> Full {
        Full::new(Pool::List(self.id), self.capacity)
    }

    /// How much more room its lists can be given in this tick.
    pub fn spare(&self) -> usize {
        self.capacity - self.used.load(Relaxed)
    }

    pub fn is_empty(&self) -> bool {
        self.used.load(Relaxed) == 0
    }

    /// # Safety
    /// The pool has this slot.
    #[inline(always)]
    pub unsafe fn header(&self, slot: usize) -> *mut Header {
        // SAFETY: the caller's promise.
        unsafe { self.headers.start().add(slot) }
    }

    /// The first item of one of its lists, which has items of type `T` or of that many bytes.
    #[inline(always)]
    pub fn first<T>(&self, header: Header, size: usize) -> *mut T {
        self.items.start().wrapping_add(header.start() * size).cast()
    }

    /// A slot's header and items. Nothing may be writing that list.
    #[inline]
    pub fn get(&self, slot: usize) -> (Header, &[u8]) {
        assert!(slot < self.headers.len());
        // SAFETY: the slot has a header, whose block lies in the pool. Only this list is borrowed.
        unsafe {
            let header = self.header(slot).read();
            let len = header.len as usize * self.size;
            (header, std::slice::from_raw_parts(self.first(header, self.size), len))
        }
    }

    /// Marks a list as changed, and these of its items as written.
    ///
    /// # Safety
    /// The pool has this slot.
    #[inline(always)]
    pub unsafe fn mark(&self, slot: usize, header: Header, items: std::ops::Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.headers.marks.mark_piece_once(slot >> HEADER_SHIFT) };
        // The hash goes by the headers, so only checkpoints read the items' marks.
        if self.items.has_history() {
            self.items.marks.mark_shared(header.start() + items.start..header.start() + items.end);
        }
    }

    /// Has commit look at a list that has become shorter.
    #[inline(always)]
    pub fn note_shorter(&self, slot: usize, header: Header) {
        if header.is_oversized() {
            self.oversized.insert_shared(slot >> HEADER_SHIFT);
        }
    }

    /// Moves a list to a block with more room, which is a power of two, and returns its new header.
    ///
    /// # Safety
    /// `old` is the slot's header, and nothing else borrows that list.
    #[cold]
    pub unsafe fn grow(&self, slot: usize, old: Header, room: usize) -> Result<Header, Full> {
        let gain =
            |used: usize| used.checked_add(room - old.room()).filter(|&it| it <= self.capacity);
        if self.used.fetch_update(Relaxed, Relaxed, gain).is_err() {
            self.has_refused.store(true, Relaxed);
            return Err(self.full());
        }
        let start = self.end.fetch_add(room, Relaxed);
        assert!((start + room) * self.size <= self.items.len(), "commit leaves space for a tick");
        let new = Header::new(start, room, old.len);
        self.owners.marks.mark_shared(start / UNIT..start / UNIT + 1);
        // SAFETY: the caller's promise. The new block lies in the pool, and is this thread's alone.
        unsafe {
            let bytes = old.len as usize * self.size;
            self.first::<u8>(new, self.size)
                .copy_from_nonoverlapping(self.first(old, self.size), bytes);
            self.owners.start().add(start / UNIT).write(slot as u32);
            self.mark(slot, new, 0..old.len as usize);
        }
        Ok(new)
    }

    /// Makes a list `len` items long, with at least this room, and lends the bytes of all its items. Whatever they held
    /// stays, and the new ones must be given values.
    ///
    /// # Safety
    /// Nothing else borrows that list.
    #[expect(clippy::mut_from_ref, reason = "each list is lent apart")]
    pub unsafe fn resize(&self, slot: usize, len: usize, room: usize) -> Result<&mut [u8], Full> {
        let (mut header, _) = self.get(slot);
        let room = room_for(room.max(len));
        // SAFETY: the caller's promise, and `get` has checked the slot.
        unsafe {
            if room > header.room() {
                header = self.grow(slot, header, room)?;
            }
            header.len = len as u32;
            self.header(slot).write(header);
            self.mark(slot, header, 0..len);
            self.note_shorter(slot, header);
            Ok(std::slice::from_raw_parts_mut(self.first(header, self.size), len * self.size))
        }
    }

    /// Empties a list, and takes its block.
    #[inline]
    pub fn free(&mut self, slot: usize) {
        if self.headers[slot].room() > 0 {
            self.headers.at_mut(slot).len = 0;
            self.shrink(slot);
        }
    }

    /// Takes the room that a list does not need, if it is oversized.
    pub fn shrink(&mut self, slot: usize) {
        let header = self.headers[slot];
        if header.is_oversized() {
            let room = room_for(header.len as usize);
            let used = self.used.get_mut();
            self.high_water = self.high_water.max(*used);
            *used -= header.room() - room;
            let start = if room > 0 { header.start() } else { 0 };
            *self.headers.at_mut(slot) = Header::new(start, room, header.len);
        }
    }

    /// Shrinks the oversized lists, and closes enough gaps that no tick can reach the end of the pool.
    pub fn commit(&mut self) {
        self.high_water = self.high_water.max(*self.used.get_mut());
        let pieces = self.headers.marks.piece_count();
        if !self.oversized.is_clear() {
            for word in 0..pieces.div_ceil(64) {
                for piece in numbers_in(word, self.oversized.word(word)) {
                    self.headers.marks.rows_of(piece..piece + 1).for_each(|slot| self.shrink(slot));
                }
            }
            self.oversized.clear();
        }
        self.close_gaps();
    }

    /// Goes on with the sweep, by enough to outrun the growth since the last call.
    pub fn close_gaps(&mut self) {
        let used = *self.used.get_mut();
        let mut end = *self.end.get_mut();
        self.furthest_end = self.furthest_end.max(end);
        let most_gaps = used + self.capacity / 2;
        let mut work = 8 * (end - self.committed_end) + LEAST_SWEEP;
        while end - used > most_gaps
            || work > 0 && (self.sweep.is_some() || end - used > most_gaps / 2)
        {
            let mut sweep = self.sweep.take().unwrap_or_default();
            if sweep.from == end {
                end = sweep.to;
                continue;
            }
            work = work.saturating_sub(self.step(&mut sweep));
            self.sweep = Some(sweep);
        }
        *self.end.get_mut() = end;
        self.committed_end = end;
    }

    /// Passes one block or one unit of a gap, and returns how many items that was.
    fn step(&mut self, Sweep { from, to }: &mut Sweep) -> usize {
        let slot = self.owners[*from / UNIT];
        let header = self.headers[slot as usize];
        let room = header.room();
        if room == 0 || header.start() != *from {
            *from += UNIT;
            return UNIT;
        }
        if to != from {
            let moved = Header::new(*to, room, header.len);
            let len = header.len as usize;
            self.items.marks.mark_range(*to..*to + len);
            // SAFETY: both blocks lie in the pool, which is borrowed exclusively.
            unsafe {
                self.first::<u8>(moved, self.size)
                    .copy_from(self.first(header, self.size), len * self.size)
            };
            *self.owners.at_mut(*to / UNIT) = slot;
            *self.headers.at_mut(slot as usize) = moved;
        }
        *from += room;
        *to += room;
        room
    }

    /// The sum of a digest of each list that has items, tied to its slot. Only the holder of the hash lock calls it.
    pub fn digest(&self, of_items: impl Fn(&[u8]) -> u64) -> u64 {
        let mut sum = self.digest.load(Relaxed);
        self.headers.marks.drain_rows(Reader::Hash, 0, |slots| {
            for piece in slots.start >> HEADER_SHIFT..slots.end.div_ceil(1 << HEADER_SHIFT) {
                let lists = self
                    .headers
                    .marks
                    .rows_of(piece..piece + 1)
                    .map(|slot| (slot, self.get(slot).1));
                let digests = lists
                    .filter(|(_, items)| !items.is_empty())
                    .map(|(slot, items)| at_place(slot, of_items(items)));
                let new = digests.fold(0, u64::wrapping_add);
                sum = sum.wrapping_sub(self.digests[piece].load(Relaxed)).wrapping_add(new);
                self.digests[piece].store(new, Relaxed);
            }
        });
        self.digest.store(sum, Relaxed);
        sum
    }

    /// Passes its counts to the copier, and with a `transfer`, captures or restores the rest.
    pub fn checkpoint(&mut self, transfer: Option<Transfer>, copier: &mut SnapshotCopier<'_>) {
        let Self {
            headers,
            items,
            owners,
            used,
            end,
            committed_end,
            sweep,
            id: _,
            size: _,
            capacity: _,
            oversized: _,
            digests: _,
            digest: _,
            has_refused: _,
            high_water: _,
            furthest_end: _,
        } = self;
        let mut counts = (*used.get_mut(), *committed_end, *sweep);
        copier.value(&mut counts);
        (*used.get_mut(), *committed_end, *sweep) = counts;
        *end.get_mut() = *committed_end;
        if let Some(transfer) = transfer {
            headers.checkpoint(transfer, 0);
            items.checkpoint(transfer, 0);
            owners.checkpoint(transfer, 0);
        }
    }

    /// About how much memory it holds by now: that of its items, and that of all the rest, checkpoints included.
    pub fn held_bytes(&self) -> (usize, usize) {
        let pages = |bytes: usize| bytes.div_ceil(PAGE);
        let items = self.furthest_end * self.size;
        let all = self.items.lazy_bytes(pages(items))
            + self.owners.lazy_bytes(pages(self.furthest_end))
            + self.headers.lazy_bytes(self.high_water / UNIT);
        (items, all - items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Reservation;
    use crate::memory::budget::{Budget, finish};

    #[test]
    fn a_pool_is_full_only_when_the_rooms_add_up_to_its_capacity() {
        const SLOTS: usize = 200;
        const CAPACITY: usize = 6000;
        let build = |carver: &mut Carver| ListPool::new("test", [SLOTS, CAPACITY, 1], 0, carver);
        let budget = &mut Budget::unlimited();
        // SAFETY: the pool is dropped first.
        let carved = finish(unsafe { Reservation::carve(budget, build) });
        let (_memory, mut pool) = carved.unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        let mut lists = vec![Vec::new(); SLOTS];
        let mut refusals = 0;
        for tick in 0..3000 {
            // Many short lists and a few long ones take turns, which is what fragments an allocator.
            let (slots, longest) = [(SLOTS, 9), (SLOTS, 60), (5, 3000)][tick / 20 % 3];
            for _ in 0..random.usize(..300) {
                let slot = random.usize(..SLOTS);
                let wanted = if slot < slots { random.usize(..longest) } else { 0 };
                let len =
                    if random.bool() { wanted } else { wanted.min(2 * lists[slot].len() + 1) };
                let rooms: usize = (0..SLOTS).map(|slot| pool.get(slot).0.room()).sum();
                let fits =
                    rooms + room_for(len).saturating_sub(pool.get(slot).0.room()) <= CAPACITY;
                // SAFETY: nothing else borrows the pool.
                let resized = unsafe { pool.resize(slot, len, 0) };
                assert_eq!(resized.is_ok(), fits);
                let Ok(items) = resized else {
                    refusals += 1;
                    continue;
                };
                let kept = len.min(lists[slot].len());
                lists[slot].resize(len, tick as u8);
                items[kept..].fill(tick as u8);
            }
            pool.commit();
            for (slot, list) in lists.iter().enumerate() {
                let (header, items) = pool.get(slot);
                assert_eq!(items, list);
                assert!(header.room() <= 4 * list.len());
            }
        }
        assert!(refusals > 100, "{refusals}");
    }
}
