//! Events that are kept for the next tick to read.

use std::any::TypeId;

use precast_core::fault::{Full, OutOfMemory, Pool};
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, Region, SnapshotCopier, try_vec};
use precast_core::model::undeclared;
use precast_core::save::format::{SavedItems, SavedValue};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Record;
use precast_core::storage::{EventSpec, Events, StateHasher};

use super::part::{SaveContext, Setup, StatePart};

const SECTION: &str = "events";

/// One type of event that is kept, with the functions that handle it once the type is erased.
#[derive(Clone, Copy)]
pub(crate) struct KeptEventSpec {
    pub ty: TypeId,
    id: &'static str,
    wrap: fn(Region) -> AnyVec,
    count: fn(&Events<'_>) -> usize,
    keep: fn(&mut AnyVec, &Events<'_>),
    hash: fn(&AnyVec, &mut StateHasher<'_>),
    save: fn(&AnyVec, &mut Saver<'_>) -> Vec<SavedValue>,
    load: fn(&mut AnyVec, &SavedValue, &mut SaveLoader<'_>) -> Result<(), SaveError>,
}

impl KeptEventSpec {
    pub fn new<E: Record>() -> Self {
        Self {
            ty: TypeId::of::<E>(),
            id: E::ID,
            wrap: AnyVec::new::<E>,
            count: |events| events.read::<E>().len(),
            keep: |kept, events| events.read::<E>().iter().for_each(|it| _ = kept.push_from(it)),
            hash: |kept, hasher| kept.items::<E>().iter().for_each(|it| hasher.declared(it)),
            save: |kept, saver| kept.items::<E>().iter().map(|it| saver.value(it)).collect(),
            load: |kept, saved, loader| {
                loader
                    .value::<E>(saved)
                    .map(|event| event.into_iter().for_each(|it| _ = kept.push(it)))
            },
        }
    }
}

struct Queue {
    spec: KeptEventSpec,
    capacity: usize,
    events: AnyVec,
}

/// The events that have been emitted since the last tick began.
pub(crate) struct KeptEvents(Vec<Queue>);

impl KeptEvents {
    pub(super) async fn new(
        setup: &Setup<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let plan = setup.plan;
        let mut queues = try_vec(plan.spec.kept_events.len())?;
        // The last tick's, then those of a pause, `begin_play` or `end_play`.
        let passes = 2;
        for &spec in &plan.spec.kept_events {
            let saved = setup.save.map_or(0, |save| save.values_of(SECTION, &plan.model, spec.id));
            let declared = plan.spec.events.iter().filter(|it| it.ty == spec.ty);
            for EventSpec { size, capacity, .. } in declared.map(|&it| setup.event(it)) {
                let capacity = capacity.saturating_mul(passes).max(saved);
                let events =
                    (spec.wrap)(Region::within(capacity.saturating_mul(size), budget).await?);
                queues.push(Queue { spec, capacity, events });
            }
        }
        Ok(Self(queues))
    }

    #[inline]
    #[track_caller]
    pub fn get<E: Record>(&self) -> &[E] {
        let Some(queue) = self.0.iter().find(|queue| queue.events.is::<E>()) else {
            undeclared::<E>("track_event::<T>(capacity)")
        };
        queue.events.items()
    }

    /// Adds the events of a pass that is about to commit. If it `has_seen` the old ones, they go.
    #[inline]
    pub fn keep(&mut self, events: &Events<'_>, has_seen: bool) -> Result<(), Full> {
        for Queue { spec, capacity, events: kept } in &self.0 {
            if !has_seen && kept.count() + (spec.count)(events) > *capacity {
                return Err(Full::new(Pool::Events(spec.id), *capacity));
            }
        }
        for Queue { spec, events: kept, .. } in &mut self.0 {
            kept.truncate(if has_seen { 0 } else { usize::MAX });
            (spec.keep)(kept, events);
        }
        Ok(())
    }

    fn filled(&self) -> impl Iterator<Item = &Queue> {
        self.0.iter().filter(|queue| queue.events.count() > 0)
    }
}

impl StatePart for KeptEvents {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.0.iter_mut().for_each(|queue| queue.events.checkpoint(copier));
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        for Queue { spec, events, .. } in &self.0 {
            hasher.number(events.count() as u64);
            (spec.hash)(events, hasher);
        }
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        let values = Vec::from_iter(self.filled().flat_map(|it| (it.spec.save)(&it.events, saver)));
        if !values.is_empty() {
            saver.add_section(SECTION, [("values", SavedItems::Values(values))]);
        }
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        self.0.iter_mut().for_each(|queue| queue.events.truncate(0));
        let Some(section) = loader.section(SECTION)? else { return Ok(()) };
        let Some(SavedItems::Values(values)) = section.get("values") else {
            return Err(SaveError::Damaged("its events are broken"));
        };
        for saved in values {
            let id = loader.match_value(State::Event, saved)?;
            if let Some(queue) = self.0.iter_mut().find(|queue| Some(queue.spec.id) == id) {
                (queue.spec.load)(&mut queue.events, saved, loader)?;
            }
        }
        Ok(())
    }
}
