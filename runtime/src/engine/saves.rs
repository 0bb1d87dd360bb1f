//! Saving, and asking for a saved world.

use precast_core::save::format::SavedEngine;
use precast_core::save::{SaveError, Saver};

use super::Engine;
use crate::game_instance::{Notice, Ticket};
use crate::loading::{Request, Target};
use crate::persistence::Save;

/// Saves.
impl Engine {
    /// Copies the world, the game instance and the players' controls and orders, by name. It allocates, and takes about as
    /// long as loading the level. The copy can be [written](Save::write) on another thread.
    pub fn save(&self) -> Result<Save, SaveError> {
        if self.world.fault().is_some() {
            return Err(SaveError::Faulted);
        }
        zone!("save");
        let engine = |saver: &mut Saver<'_>| {
            #[cfg(feature = "inspector")]
            self.save_steps(saver);
            self.inputs.orders.save(saver);
            SavedEngine {
                ticks: self.ticks,
                tick_rate: self.world.plan.limits.tick_rate,
                hash: self.hash(),
                has_begun: self.has_begun,
                values: self.game_instance.state.save_values(0, saver),
                players: self.inputs.save(),
            }
        };
        self.world.save(self.loader.travel_target(), engine).map(|saved| Save(saved.into()))
    }

    /// Asks for a saved world, from the present content. It is a load like any other, so until it is published
    /// the active world and the game instance are untouched. The world does not begin play again, and
    /// [`World::migrations`](crate::World::migrations) says what had to change.
    pub fn load_save(&mut self, save: &Save) -> Ticket {
        let target = Target::Saved { save: save.0.clone(), is_reload: false };
        self.request(Request::new(self.world.revision(), target))
    }

    /// If the active world was loaded from a save, takes over the engine's part of that save, and returns `true`.
    pub(super) fn adopt_loaded_save(&mut self) -> bool {
        let Some(loaded_save) = &mut self.world.loaded_save else { return false };
        if !loaded_save.is_reload {
            std::mem::swap(&mut self.game_instance.state, &mut loaded_save.instance);
            std::mem::swap(&mut self.inputs, &mut loaded_save.inputs);
        } else {
            // The save's copy of the waiting orders names the new content's definitions and entities.
            std::mem::swap(&mut self.inputs.orders, &mut loaded_save.inputs.orders);
        }
        self.ticks = loaded_save.ticks;
        self.has_begun = loaded_save.has_begun;
        self.is_untouched = false;
        if self.has_begun {
            let level = self.world.level().name();
            self.game_instance.subscribers.notify(Notice::Opened { level });
        }
        true
    }
}
