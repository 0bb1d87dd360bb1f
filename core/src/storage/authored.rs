//! A level's entities as they start, recipes included, by which a save tells what play has changed.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use glam::Vec3;

use super::capacities::{Capacities, CapacityError};
use super::recipes::Recipe;
use super::relocate::Relocator;
use super::store::Store;
use crate::catalog::Level;
use crate::determinism::parallel::Serial;
use crate::fault::Fault;
use crate::memory::budget::{Budget, finish};
use crate::schema::plain::{Entity, LevelId};

/// Why a level's own values could not be worked out.
pub(crate) enum AuthoringError {
    Store(CapacityError),
    /// The entity, as the level numbers it, that a recipe refused.
    Recipe(Entity, Fault),
}

/// The values that the entities of a world's own level, or of one placed copy, start with.
pub(crate) enum Authored {
    Root(Box<Store>),
    /// A store costs something for each kind of the schema, which is too much for each of many copies.
    Copy {
        /// The slot of an entity, a component of it, and where that lies in `bytes`. In order.
        places: Vec<((u32, usize), Range<usize>)>,
        bytes: Vec<u8>,
    },
}

impl Authored {
    /// A component of an entity, as its level numbers it.
    pub fn bytes(&self, entity: Entity, component: usize) -> Option<&[u8]> {
        match self {
            Self::Root(store) => store.bytes(entity, component),
            Self::Copy { places, bytes } => {
                let at = places.binary_search_by_key(&(entity.slot, component), |place| place.0);
                Some(&bytes[places[at.ok()?].1.clone()])
            }
        }
    }
}

/// Works out the [`Authored`] values of a world's instances.
pub(crate) struct AuthoredLevels {
    recipes: Vec<Recipe>,
    /// For each placed level, the store in which its copies are completed, one after another.
    stores: BTreeMap<LevelId, Store>,
}

impl AuthoredLevels {
    /// With the recipes of this world.
    pub fn new(world: &Store) -> Self {
        let recipes = world.registry.tables.iter().filter_map(|table| table.recipe).collect();
        Self { recipes, stores: BTreeMap::new() }
    }

    /// For a placed copy, `copy` has the entities that links lead to, and the offset. A level with names only gives
    /// `None`.
    pub fn instance(
        &mut self,
        level: Level<'_>,
        copy: Option<(&[Entity], Vec3)>,
    ) -> Result<Option<Authored>, AuthoringError> {
        if level.has_names_only() {
            return Ok(None);
        }
        let load = || {
            let capacities = Capacities { recipes: &self.recipes, ..Capacities::EXACT };
            finish(Store::from_level(level, &capacities, &mut Budget::unlimited()))
                .map_err(AuthoringError::Store)
        };
        let Some((entities, offset)) = copy else {
            let mut store = load()?;
            complete(&mut store, level)?;
            return Ok(Some(Authored::Root(Box::new(store))));
        };
        let store = match self.stores.entry(level.id()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(load()?),
        };
        write_copy(store, level, Relocator::new(level.catalog().model(), entities, offset));
        complete(store, level)?;
        Ok(Some(read_copy(store, level)))
    }
}

/// Gives each of a level's entities the values that it has when it is placed, before its recipe runs.
fn write_copy(store: &mut Store, level: Level<'_>, mut relocator: Relocator<'_>) {
    let mut value = Vec::new();
    for (group, components) in level.memberships() {
        let all = level.catalog().model().components();
        for component in components.filter(|&component| !all[component].is_list()) {
            value.clear();
            value.resize(all[component].record.size, 0);
            let stored = group.column(component);
            for (row, ordinal) in group.ordinals.iter().enumerate() {
                if let Some(stored) = stored {
                    level.read_row(stored, row, &mut value);
                    relocator.relocate(component, &mut value);
                }
                store.set_bytes(Entity::authored(ordinal.to_native()), component, &value);
            }
        }
    }
}

fn complete(store: &mut Store, level: Level<'_>) -> Result<(), AuthoringError> {
    let catalog = level.catalog();
    level.blob().groups_by_kind().try_for_each(|(table, group)| {
        let completed = store.complete(table, 0..group.ordinals.len(), catalog, &Serial);
        completed.map_err(|(entity, refusal)| {
            AuthoringError::Recipe(entity, refusal.fault(catalog.model(), table))
        })
    })
}

fn read_copy(store: &Store, level: Level<'_>) -> Authored {
    let mut places = Vec::new();
    let mut bytes = Vec::new();
    for (group, components) in level.memberships() {
        for component in components {
            for entity in group.ordinals.iter().map(|at| Entity::authored(at.to_native())) {
                let start = bytes.len();
                bytes.extend_from_slice(store.bytes(entity, component).unwrap_or_default());
                places.push(((entity.slot, component), start..bytes.len()));
            }
        }
    }
    places.sort_unstable_by_key(|place| place.0);
    Authored::Copy { places, bytes }
}

impl Store {
    /// Sets a living entity's dense component, or gives it a sparse one. The bytes must be a value of it.
    pub(crate) fn set_bytes(&mut self, entity: Entity, component: usize, bytes: &[u8]) {
        if let Ok((table, row)) = self.registry.locate(entity) {
            self.write(table, row, component, bytes);
        }
    }
}
