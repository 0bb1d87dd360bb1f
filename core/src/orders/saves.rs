//! The waiting orders in a save.

use super::queue::{Header, Orders};
use crate::save::format::SavedItems;
use crate::save::{SaveError, SaveLoader, Saver};
use crate::schema::State;

const SECTION: &str = "orders";
const FIELDS: [&str; 5] = ["values", "players", "held", "entity_counts", "entities"];
const BROKEN: SaveError = SaveError::Damaged("its orders are broken");

impl Orders {
    /// Writes nothing unless one waits.
    pub fn save(&self, saver: &mut Saver<'_>) {
        if self.is_empty() {
            return;
        }
        let mut values = Vec::new();
        let mut entities = Vec::new();
        let [mut players, mut held, mut counts] = [const { Vec::new() }; 3];
        for (player, waiting) in (0..).zip(&self.players) {
            for (header, value, listed) in waiting.iter(&self.types) {
                let spec = &self.types.specs[header.ty];
                values.push(saver.value(&spec.ty, value));
                players.push(player);
                held.push(header.is_passed_over.into());
                counts.push(listed.len() as u64);
                entities.extend(listed.iter().map(|&entity| saver.entity(entity)));
            }
        }
        let [players, held, counts] = [players, held, counts].map(SavedItems::Integers);
        let lists =
            [SavedItems::Values(values), players, held, counts, SavedItems::Entities(entities)];
        saver.add_section(SECTION, FIELDS.into_iter().zip(lists));
    }

    /// Adds a save's orders.
    pub fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let model = loader.model();
        use SavedItems::{Entities, Integers, Values};
        let Some(section) = loader.section(SECTION)? else { return Ok(()) };
        let [
            Some(Values(values)),
            Some(Integers(players)),
            Some(Integers(held)),
            Some(Integers(counts)),
            Some(Entities(entities)),
        ] = FIELDS.map(|name| section.get(name))
        else {
            return Err(BROKEN);
        };
        if [players, held, counts].iter().any(|list| list.len() != values.len()) {
            return Err(BROKEN);
        }
        let mut entities = &entities[..];
        let size = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
        for (at, saved) in values.iter().enumerate() {
            let listed = entities.split_off(..size(counts[at])).ok_or(BROKEN)?;
            let id = loader.match_value(State::Order, saved)?;
            let Some(ty) = self.types.specs.iter().position(|spec| Some(spec.ty.id) == id) else {
                continue;
            };
            let shape = self.types.specs[ty].ty.shape(model);
            let mut value = vec![0; shape.size];
            if !loader.convert_onto(shape, (&saved.id, &saved.bytes), &mut value, false)? {
                continue;
            }
            // Systems rely on an order's limits, which may have narrowed.
            let checked = self.types.specs[ty].check(model, &value, None);
            checked.map_err(|cause| SaveError::incompatible("a waiting order", cause))?;
            let header = Header {
                ty,
                entities: listed.len(),
                is_passed_over: held[at] != 0,
                is_delivered: false,
            };
            let listed = listed.iter().map(|&number| loader.entity(number));
            self.push(size(players[at]), header, &value, listed)
                .map_err(|full| SaveError::incompatible("a waiting order", full))?;
        }
        Ok(())
    }
}
