//! Events that are kept for the next tick to read.

use precast_core::fault::{Full, OutOfMemory, Pool};
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, SnapshotCopier, try_vec};
use precast_core::model::undeclared;
use precast_core::save::format::SavedItems;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::schema::plain::Record;
use precast_core::storage::{EventQueues, StateHasher};
use precast_core::values::{AnySlice, StateType};

use super::part::{SaveContext, Setup, StatePart};

const SECTION: &str = "events";

struct Queue {
    ty: StateType,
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
        for &ty in &plan.spec.kept_events {
            let saved = setup.save.map_or(0, |save| save.values_of(SECTION, &plan.model, ty.id));
            for &event in plan.spec.events.iter().filter(|it| it.ty == ty.item()) {
                let capacity = setup.event(event).capacity.saturating_mul(passes).max(saved);
                let events = AnyVec::reserve(ty.item(), capacity, budget).await?;
                queues.push(Queue { ty, capacity, events });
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

    pub fn values(&self, ty: &StateType) -> Option<AnySlice<'_>> {
        self.0.iter().find(|queue| queue.ty.item() == ty.item()).map(|it| it.events.values(ty))
    }

    /// Adds the events of a pass that is about to commit. If it `has_seen` the old ones, they go.
    #[inline]
    pub fn keep(&mut self, events: &EventQueues, has_seen: bool) -> Result<(), Full> {
        for Queue { ty, capacity, events: kept } in &self.0 {
            let count = || events.tick_values(ty).map_or(0, AnySlice::count);
            if !has_seen && kept.count() + count() > *capacity {
                return Err(Full::new(Pool::Events(ty.id), *capacity));
            }
        }
        for Queue { ty, events: kept, .. } in &mut self.0 {
            kept.truncate(if has_seen { 0 } else { usize::MAX });
            events.tick_values(ty).into_iter().for_each(|new| _ = kept.push_values(new));
        }
        Ok(())
    }
}

impl StatePart for KeptEvents {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.0.iter_mut().for_each(|queue| queue.events.checkpoint(copier));
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        for Queue { ty, events, .. } in &self.0 {
            hasher.number(events.count() as u64);
            events.values(ty).iter().for_each(|event| hasher.state(ty, event));
        }
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        let mut values = Vec::new();
        for Queue { ty, events, .. } in &self.0 {
            values.extend(events.values(ty).iter().map(|event| saver.value(ty, event.bytes())));
        }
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
            if let Some(queue) = self.0.iter_mut().find(|queue| Some(queue.ty.id) == id)
                && let Some(event) = loader.value(&queue.ty, saved, None)?
            {
                queue.events.push_value(event.as_ref());
            }
        }
        Ok(())
    }
}
