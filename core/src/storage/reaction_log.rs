//! What has become of one component, or of one kind's entities, since the last tick began.
//!
//! Each entity has at most one entry, which gives the net result. So a log cannot overflow, however many commits it spans.

use bytemuck::{Pod, Zeroable};

use super::column::by_size;
use super::slots::Slot;
use crate::memory::bits::ones;
use crate::memory::{Buffer, Carver, PAGE, SnapshotCopier, Tracked, Tracking, Transfer, Zone};
use crate::schema::plain::Entity;

/// What a game tracks, by its number in the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The entities that gain, lose or change this component.
    Component(usize),
    /// The entities that become this kind, or cease to be it.
    Kind(usize),
}

/// What an entry says of its entity.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Outcome {
    /// It has gained the component, or become one of the kind.
    Added,
    /// It has lost the component, or is no longer of the kind. A kind's entry has the last value of each component.
    Removed,
    /// Its component has other bytes.
    Changed,
}

impl Outcome {
    pub(crate) const ALL: [Self; 3] = [Self::Added, Self::Removed, Self::Changed];
}

/// In place of the outcome of an entry that has come to nothing, until it is swept away.
const CANCELLED: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    entity: [u32; 2],
    outcome: u32,
}

/// Up to 64 rows that hold the same entities as before, with their values then and now.
pub(super) struct Block<'a> {
    /// A bit for each row whose value differs.
    pub changed: u64,
    pub slots: &'a [u32],
    pub old: &'a [u8],
    pub new: &'a [u8],
}

pub(crate) struct ReactionLog {
    pub subject: Subject,
    /// The components whose values an entry has space for. A tracked one comes twice, for its values before and after.
    components: Vec<usize>,
    size: usize,
    entries: Tracked<Entry>,
    values: Tracked<u8>,
    len: usize,
    /// For each slot, where its latest entry lies, if that is among the first `indexed`. Most ticks never need it.
    positions: Buffer<u32>,
    indexed: usize,
    first_cancelled: Option<usize>,
    /// The entries from here on have yet to be marked as written.
    unmarked: usize,
    most: usize,
}

impl ReactionLog {
    /// A log for up to `entries` entries of `size` bytes, among `slots` entities.
    pub(super) fn new(
        (subject, components): (Subject, Vec<usize>),
        [entries, size, slots]: [usize; 3],
        checkpoints: usize,
        carver: &mut Carver,
    ) -> Self {
        let tracking = Tracking { zone: Zone::Lazy, checkpoints };
        Self {
            subject,
            components,
            size,
            entries: Tracked::new(entries, 1, tracking, carver),
            values: Tracked::new(entries, size, tracking, carver),
            len: 0,
            positions: carver.take_from(Zone::Lazy, slots),
            indexed: 0,
            first_cancelled: None,
            unmarked: 0,
            most: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The components whose values are hashed and saved for an entry with this outcome. Any other is a copy of the
    /// entity's own.
    pub fn components(&self, outcome: Outcome) -> &[usize] {
        match outcome {
            Outcome::Added => &[],
            Outcome::Changed => self.components.get(..1).unwrap_or_default(),
            Outcome::Removed => &self.components,
        }
    }

    /// Every entry, in order. Its bytes start with the values of its `components`.
    pub fn all(&self) -> impl Iterator<Item = (Entity, Outcome, &[u8])> + Clone {
        self.entries[..self.len].iter().enumerate().map(|(at, entry)| {
            (
                Entity::from_parts(entry.entity),
                Outcome::ALL[entry.outcome as usize],
                self.values.row(at),
            )
        })
    }

    /// The entries that have one outcome, if one is given.
    #[inline]
    pub fn with(&self, outcome: Option<Outcome>) -> impl Iterator<Item = (Entity, &[u8])> + Clone {
        let (len, outcome) = outcome.map_or((0, 0), |outcome| (self.len, outcome as u32));
        let (values, size) = (self.values.rows(0..len), self.size);
        let entries = self.entries[..len].iter().enumerate();
        let entries = entries.filter(move |(_, entry)| entry.outcome == outcome);
        entries.map(move |(at, it)| (Entity::from_parts(it.entity), &values[at * size..][..size]))
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.indexed = 0;
        self.unmarked = 0;
    }

    /// Adds an entry for an entity that has none, and lends its bytes. Only a forged save can leave it no space.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn push(&mut self, entity: Entity, outcome: Outcome) -> Option<&mut [u8]> {
        let at = Some(self.len).filter(|&len| len < self.entries.len())?;
        self.len += 1;
        // SAFETY: the row is within capacity, the log is borrowed exclusively, and `finish` marks it.
        unsafe {
            self.entries.spare_rows(at..at + 1)[0] =
                Entry { entity: entity.parts(), outcome: outcome as u32 };
            Some(self.values.spare_rows(at..at + 1))
        }
    }

    /// As `push` for each change in a block of a component's rows, or returns `false` if they do not all fit.
    #[allow(unsafe_code)]
    pub(super) fn push_changes(&mut self, block: Block<'_>, slots: &[Slot]) -> bool {
        let new = self.len..self.len + block.changed.count_ones() as usize;
        if new.end > self.entries.len() {
            return false;
        }
        self.len = new.end;
        // SAFETY: as in `push`.
        let (entries, values) =
            unsafe { (self.entries.spare_rows(new.clone()), self.values.spare_rows(new)) };
        let size = self.size / 2;
        by_size!(size => for ((entry, value), at) in
            entries.iter_mut().zip(values.chunks_exact_mut(2 * size)).zip(ones(block.changed))
        {
            let slot = block.slots[at];
            let entity = [slot, slots[slot as usize].generation];
            *entry = Entry { entity, outcome: Outcome::Changed as u32 };
            value[..size].copy_from_slice(&block.old[at * size..][..size]);
            value[size..].copy_from_slice(&block.new[at * size..][..size]);
        }; 4 8 12 16);
        true
    }

    /// Where an entity's entry lies, and its outcome.
    pub(super) fn find(&mut self, entity: Entity) -> Option<(usize, Outcome)> {
        for at in std::mem::replace(&mut self.indexed, self.len)..self.len {
            let Entry { entity: [slot, _], outcome } = self.entries[at];
            // A dead entity's slot may have another by now, and a save can list them in any order.
            let is_later = |position: u32| {
                let other = self.entries[..at].get(position as usize);
                other.is_none_or(|it| {
                    it.entity[0] != slot || it.entity[1] <= self.entries[at].entity[1]
                })
            };
            let position = self.positions.get(slot as usize).copied();
            if outcome != CANCELLED && position.is_some_and(is_later) {
                self.positions[slot as usize] = at as u32;
            }
        }
        let at = *self.positions.get(entity.index())? as usize;
        let entry = self.entries[..self.len].get(at).filter(|it| it.entity == entity.parts())?;
        Some((at, *Outcome::ALL.get(entry.outcome as usize)?))
    }

    pub(super) fn value(&self, at: usize) -> &[u8] {
        self.values.row(at)
    }

    /// Gives an entry another outcome, and lends its bytes.
    pub(super) fn set(&mut self, at: usize, outcome: Outcome) -> &mut [u8] {
        self.entries.at_mut(at).outcome = outcome as u32;
        self.values.row_mut(at)
    }

    pub(super) fn cancel(&mut self, at: usize) {
        self.entries.at_mut(at).outcome = CANCELLED;
        self.first_cancelled = Some(self.first_cancelled.map_or(at, |first| first.min(at)));
    }

    /// Notes that an entity has become one of the kind, unless it has only just ceased to be.
    pub(super) fn join(&mut self, entity: Entity) {
        match self.find(entity) {
            Some((at, _)) => self.cancel(at),
            None => _ = self.push(entity, Outcome::Added),
        }
    }

    /// Notes that an entity has lost what it had, unless it has only just gained it. It lends the entry's bytes, and says
    /// whether the entry is new.
    pub(super) fn remove(
        &mut self,
        entity: Entity,
        may_have_entry: bool,
    ) -> Option<(&mut [u8], bool)> {
        match may_have_entry.then(|| self.find(entity)).flatten() {
            None => Some((self.push(entity, Outcome::Removed)?, true)),
            Some((at, Outcome::Added)) => {
                self.cancel(at);
                None
            }
            Some((at, _)) => Some((self.set(at, Outcome::Removed), false)),
        }
    }

    /// Sweeps the cancelled entries away, and marks the new ones. It must follow any change.
    pub fn finish(&mut self) {
        self.most = self.most.max(self.len);
        let mut written = self.unmarked;
        if let Some(first) = self.first_cancelled.take() {
            written = written.min(first);
            self.indexed = self.indexed.min(first);
            let size = self.size;
            let entries = self.entries.rows_mut(first..self.len);
            let values = self.values.rows_mut(first..self.len);
            let mut kept = 0;
            for at in 0..entries.len() {
                if entries[at].outcome != CANCELLED {
                    entries[kept] = entries[at];
                    values.copy_within(at * size..(at + 1) * size, kept * size);
                    kept += 1;
                }
            }
            self.len = first + kept;
        }
        self.entries.marks.mark_range(written..self.len);
        self.values.marks.mark_range(written..self.len);
        self.unmarked = self.len;
    }

    /// Passes its length to the copier, and with a `transfer`, captures or restores the entries.
    pub(super) fn checkpoint(
        &mut self,
        transfer: Option<Transfer>,
        copier: &mut SnapshotCopier<'_>,
    ) {
        let Self {
            entries,
            values,
            len,
            indexed,
            unmarked,
            subject: _,
            components: _,
            size: _,
            positions: _,
            first_cancelled: _,
            most: _,
        } = self;
        copier.value(len);
        *indexed = 0;
        *unmarked = *len;
        if let Some(transfer) = transfer {
            entries.checkpoint(transfer, 0);
            values.checkpoint(transfer, 0);
        }
    }

    pub(super) fn held_bytes(&self) -> usize {
        let pages = |size: usize| (self.most * size).div_ceil(PAGE);
        self.entries.lazy_bytes(pages(size_of::<Entry>()))
            + self.values.lazy_bytes(pages(self.size))
    }
}
