//! Writes the logs of reactions: a component's from its mirror, and a kind's from the changes that wait for commit.

use super::hash::digest_of_values;
use super::mirror::{Held, Mirror, Observer};
use super::nans::NanScreen;
use super::pending::Pending;
use super::reaction_log::{Block, Outcome, ReactionLog, Subject};
use super::registry::Registry;
use super::table::Table;
use crate::fault::OutOfMemory;
use crate::memory::bits::bit;
use crate::memory::marks::Reader;
use crate::memory::{Buffer, Carver};
use crate::schema::plain::Entity;

/// Finds what has become of one component.
pub(super) struct Tracker {
    /// The index of its log in the registry.
    log: usize,
    mirror: Mirror,
    /// A bit for each slot whose entity has the component, which tells a row that moves from one that is new.
    having: Buffer<u64>,
}

impl Tracker {
    /// One for each of the registry's logs that is about a component.
    pub fn all(
        registry: &Registry,
        slots: usize,
        carver: &mut Carver,
    ) -> Result<Vec<Self>, OutOfMemory> {
        let mut trackers = carver.vector(registry.reactions.len())?;
        for (log, ReactionLog { subject, .. }) in registry.reactions.iter().enumerate() {
            if let Subject::Component(component) = *subject {
                let whole = 0..registry.model.components()[component].record.size;
                let mirror = Mirror::new(registry, (component, whole), Reader::Reactions, carver)?;
                trackers.push(Self { log, mirror, having: carver.take(slots.div_ceil(64)) });
            }
        }
        Ok(trackers)
    }

    /// Logs what has changed since the last call, which no more than one commit may have followed.
    pub fn update(&mut self, registry: &mut Registry, screens: &[NanScreen]) {
        let mut logs = std::mem::take(&mut registry.reactions);
        let log = &mut logs[self.log];
        let component = self.mirror.component;
        let screen = &screens[component];
        let having = &mut self.having;
        let is_first = log.is_empty();
        let mut writer = LogWriter { is_first, log, having, registry, component, screen };
        self.mirror.update(registry, &mut writer);
        log.finish();
        registry.reactions = logs;
    }

    /// Catches up with a store that has been rolled back or loaded, and logs nothing.
    pub fn follow(&mut self, registry: &Registry) {
        let component = self.mirror.component;
        self.mirror.update(registry, &mut |old: Held<'_>, new: Held<'_>| {
            for (slot, _) in
                old.into_iter().chain(new).filter(|_| old.map(|it| it.0) != new.map(|it| it.0))
            {
                set(&mut self.having, slot, value_in(registry, slot, component).is_some());
            }
        });
    }
}

/// Sets a slot's bit, and returns what it was.
fn set(bits: &mut [u64], slot: u32, is_set: bool) -> bool {
    let (word, bit) = bit(slot as usize);
    let was_set = bits[word] & bit != 0;
    bits[word] = if is_set { bits[word] | bit } else { bits[word] & !bit };
    was_set
}

/// The component of the entity that lives in a slot.
fn value_in(registry: &Registry, slot: u32, component: usize) -> Option<&[u8]> {
    registry.bytes(registry.handle(slot), component)
}

struct LogWriter<'a> {
    log: &'a mut ReactionLog,
    /// Whether the log was empty, so that no entity has an entry to look for.
    is_first: bool,
    having: &'a mut [u64],
    registry: &'a Registry,
    component: usize,
    screen: &'a NanScreen,
}

impl Observer for LogWriter<'_> {
    fn block(&mut self, block: Block<'_>) -> bool {
        self.is_first
            && !self.screen.suspects(block.old)
            && self.log.push_changes(block, self.registry.committed_slots())
    }

    /// What the row holds may only have moved there.
    fn row(&mut self, old: Held<'_>, new: Held<'_>) {
        if let Some((slot, old)) = old {
            match value_in(self.registry, slot, self.component) {
                Some(new) => self.changed(slot, old, new),
                None => {
                    set(self.having, slot, false);
                    self.removed(slot, old);
                }
            }
        }
        if let Some((slot, new)) = new.filter(|&(slot, _)| !set(self.having, slot, true)) {
            self.added(slot, new);
        }
    }
}

impl LogWriter<'_> {
    /// The bits of a NaN vary by platform, so all count as one.
    fn are_same(&self, a: &[u8], b: &[u8]) -> bool {
        let model = &*self.registry.model;
        let digest = |value| {
            digest_of_values(model, &model.components()[self.component].record, self.screen, value)
        };
        a == b || self.screen.suspects(a) && digest(a) == digest(b)
    }

    fn find(&mut self, entity: Entity) -> Option<(usize, Outcome)> {
        if self.is_first { None } else { self.log.find(entity) }
    }

    fn push(&mut self, entity: Entity, outcome: Outcome, before: &[u8], after: &[u8]) {
        if let Some(bytes) = self.log.push(entity, outcome) {
            bytes[..before.len()].copy_from_slice(before);
            bytes[before.len()..][..after.len()].copy_from_slice(after);
        }
    }

    /// Gives an entry the value that its entity has now.
    fn amend(&mut self, (at, outcome): (usize, Outcome), now: &[u8]) {
        let outcome = match outcome {
            Outcome::Added => outcome,
            _ if self.are_same(&self.log.value(at)[..now.len()], now) => {
                return self.log.cancel(at);
            }
            _ => Outcome::Changed,
        };
        self.log.set(at, outcome)[now.len()..].copy_from_slice(now);
    }

    fn changed(&mut self, slot: u32, old: &[u8], new: &[u8]) {
        if self.are_same(old, new) {
            return;
        }
        let entity = self.registry.handle(slot);
        match self.find(entity) {
            None => self.push(entity, Outcome::Changed, old, new),
            Some(entry) => self.amend(entry, new),
        }
    }

    fn added(&mut self, slot: u32, new: &[u8]) {
        let entity = self.registry.handle(slot);
        match self.find(entity) {
            None => self.push(entity, Outcome::Added, new, new),
            Some(entry) => self.amend(entry, new),
        }
    }

    fn removed(&mut self, slot: u32, last: &[u8]) {
        let entity = self.registry.last_entity_in(slot);
        let Some((bytes, is_new)) = self.log.remove(entity, !self.is_first) else { return };
        let (before, at_last) = bytes.split_at_mut(last.len());
        at_last.copy_from_slice(last);
        if is_new {
            before.copy_from_slice(last);
        }
    }
}

/// Logs the spawns and despawns that wait, for each kind that is tracked. `ReactionLog::finish` must follow.
pub(super) fn log_kinds(registry: &mut Registry, pending: &Pending) {
    let mut logs = std::mem::take(&mut registry.reactions);
    for log in &mut logs {
        let Subject::Kind(number) = log.subject else { continue };
        let table = &registry.tables[number];
        let pending = &pending.tables[number];
        let may_have_entry = !log.is_empty();
        let rows = pending.despawning.rows_in(0..table.len.div_ceil(64));
        for row in rows.take_while(|&row| row < table.len) {
            log_leaving(log, registry.handle(table.slots[row]), (table, row), may_have_entry);
        }
        for row in (table.len..pending.end).filter(|&row| !pending.despawning.contains(row)) {
            log.push(registry.handle(table.slots[row]), Outcome::Added);
        }
    }
    registry.reactions = logs;
}

/// Logs that an entity is no longer of a kind, with the values in its row.
pub(super) fn log_leaving(
    log: &mut ReactionLog,
    entity: Entity,
    (table, row): (&Table, usize),
    may_have_entry: bool,
) {
    let Some((mut bytes, _)) = log.remove(entity, may_have_entry) else { return };
    for column in &table.columns {
        let value = bytes.split_off_mut(..column.size);
        value.into_iter().for_each(|it| it.copy_from_slice(column.bytes.row(row)));
    }
}
