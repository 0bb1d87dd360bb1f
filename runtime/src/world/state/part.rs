//! What each part of a world's state must do.

use precast_core::catalog::Level;
use precast_core::memory::SnapshotCopier;
use precast_core::save::{SaveError, SaveLoader, Saved, Saver};
use precast_core::schema::plain::LevelId;
use precast_core::storage::{EventSpec, StateHasher};

use crate::world::content::WorldContent;
use crate::world::plan::Plan;
use crate::world::rules::Rules;

/// One part of a world's state, such as its entities or its timers.
pub(crate) trait StatePart {
    /// Passes every field that can change to the copier, which measures, captures or restores it. It must not
    /// allocate. Take the struct apart here, so that a new field does not compile until it is dealt with.
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>);

    /// Writes what two runs must agree on, and nothing that depends on a capacity. It must not allocate.
    fn hash(&self, hasher: &mut StateHasher<'_>);

    /// Writes at least what `hash` does, since `dump` and `desync` see only the save. A part that has no field
    /// in `SavedWorld` uses [`Saver::add_section`].
    fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>);

    /// Replaces the state of a freshly built world with the save's.
    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError>;
}

/// What the parts of a new world are built from.
pub(crate) struct Setup<'a> {
    pub plan: &'a Plan,
    pub content: &'a WorldContent,
    pub level: Level<'a>,
    /// The rules of the level's game mode.
    pub rules: &'a Rules,
    /// The save that is to be loaded into the world. Every pool must be large enough for it.
    pub save: Option<&'a Saved>,
}

impl Setup<'_> {
    /// A type of event, with as many as one tick of this world may emit.
    pub fn event(&self, declared: EventSpec) -> EventSpec {
        let mut event = self.plan.limits.event(declared);
        // Every saved timer of a type may be due in the same tick.
        let timer = self.plan.spec.timers.iter().find(|timer| timer.ty.item() == event.ty);
        event.capacity =
            event.capacity.max(timer.map_or(0, |timer| self.saved_timers(timer.ty.id)));
        event
    }

    /// How many timers of the type with this id the save holds.
    pub fn saved_timers(&self, id: &str) -> usize {
        self.save.map_or(0, |save| save.timers_of(&self.plan.model, id))
    }
}

/// What a part may need to know of its world while it is saved.
pub(crate) struct SaveContext<'a> {
    pub content: &'a WorldContent,
    pub level: Level<'a>,
    /// The level that the engine has begun to load because the world asked to travel.
    pub travel_target: Option<LevelId>,
    /// Set when the save is only a search for what the game's values point to. A part that holds none may write nothing.
    pub values_only: bool,
}
