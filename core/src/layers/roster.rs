//! Applies layers' patches of levels by id: finds which entities each level ends up with, and in what order.

use std::collections::{BTreeMap, BTreeSet};

use twox_hash::XxHash3_128;
use uuid::{Builder, Uuid};

use super::rows::Packs;
use super::stack::{AppliedPatch, REMOVED, Renumbering, Roster};
use crate::catalog::EntityNames;
use crate::memory::try_collect;
use crate::pack::PackError;
use crate::pack::blobs::{NamesBlob, owned};
use crate::pack::changes::ArchivedLevelPatch;
use crate::schema::identity::SourceObjectId;

/// What the layers so far have done to one level's entities.
struct Patched<'a> {
    /// The entities' ids before any patch.
    names: EntityNames<'a>,
    /// The id of each entity that has been added, and the pack that added it.
    added: Vec<(&'a str, usize)>,
    /// The number of the last that was added with each id.
    numbers: BTreeMap<&'a str, u32>,
    removed: BTreeMap<u32, (String, usize)>,
    patches: Vec<AppliedPatch>,
}

/// Each patched level, by its number.
#[derive(Default)]
pub(super) struct Rosters<'a>(BTreeMap<u32, Patched<'a>>);

/// For each patched level its roster, and its ids.
type Finished = (BTreeMap<u32, Roster>, BTreeMap<u32, NamesBlob>);

impl<'a> Rosters<'a> {
    /// Applies a patch of the top pack, which has this index there.
    pub fn apply(
        &mut self,
        packs: &Packs<'a>,
        (level, names): (u32, EntityNames<'a>),
        (index, patch): (usize, &'a ArchivedLevelPatch),
    ) -> Result<(), PackError> {
        let pack = packs.top();
        let state = self.0.entry(level).or_insert_with(|| Patched::new(names));
        // What is gone already needs no removing.
        for id in patch.removed.iter() {
            if let Some(number) = state.find(id) {
                state.removed.entry(number).or_insert_with(|| (id.to_string(), pack));
            }
        }
        let first = state.len();
        let ids = (0..patch.added_ids.ends.len()).map(|index| patch.added_ids.get(index));
        let boxes = &state.names.0.boxes;
        let boxes = BTreeSet::from_iter((0..boxes.ends.len()).filter_map(|index| boxes.get(index)));
        for id in ids {
            let id =
                id.ok_or_else(|| PackError::damaged("its list of changes", "an id is missing"))?;
            if boxes.contains(id) {
                let level = &patch.level;
                return packs.refuse(format_args!(
                    "it adds the entity `{level}/{id}`, and a static box has that id"
                ));
            } else if let Some(other) = state.find(id).filter(|it| !state.removed.contains_key(it))
            {
                let adder = other.checked_sub(state.own()).map(|at| state.added[at as usize].1);
                let other =
                    adder.map_or("the level".into(), |pack| format!("`{}`", packs.id(pack)));
                let level = &patch.level;
                return packs.refuse(format_args!(
                    "it adds the entity `{level}/{id}`, which {other} has already"
                ));
            }
            state.numbers.insert(id, state.len());
            state.added.push((id, pack));
        }
        let needed = |id: &str| state.needed(packs, (&patch.level, id), state.find(id));
        let changed =
            patch.changed.iter().map(|entity| needed(&entity.id)).collect::<Result<_, _>>()?;
        let links = Renumbering::of_imports(&patch.links, needed)?;
        state.patches.push(AppliedPatch { pack, index, first, changed, links });
        Ok(())
    }

    /// The number of an entity that a far link names, found by UUID if both have one, and else by id.
    pub fn needed(
        &self,
        packs: &Packs<'_>,
        (level, level_id, names): (u32, &str, EntityNames<'a>),
        (id, uuid): (&str, [u8; 16]),
    ) -> Result<u32, PackError> {
        let unpatched = Patched::new(names);
        let state = self.0.get(&level).unwrap_or(&unpatched);
        let found = match Uuid::from_bytes(uuid) {
            uuid if !uuid.is_nil() && names.document().is_some() => {
                let own = names.find_object(SourceObjectId::new(uuid));
                own.map(|entity| entity.slot).or(state.numbers.get(id).copied())
            }
            _ => state.find(id),
        };
        state.needed(packs, (level_id, id), found)
    }

    pub fn finish(self, packs: &Packs<'_>) -> Result<Finished, PackError> {
        let mut finished = Finished::default();
        for (level, state) in self.0 {
            let (ordinals, names) = state.sorted(packs)?;
            finished
                .0
                .insert(level, Roster { ordinals, removed: state.removed, patches: state.patches });
            finished.1.insert(level, names);
        }
        Ok(finished)
    }
}

impl<'a> Patched<'a> {
    fn new(names: EntityNames<'a>) -> Self {
        Self {
            names,
            added: Vec::new(),
            numbers: BTreeMap::new(),
            removed: BTreeMap::new(),
            patches: Vec::new(),
        }
    }

    /// How many entities the level's own pack has.
    fn own(&self) -> u32 {
        self.names.0.entities.ends.len() as u32
    }

    fn len(&self) -> u32 {
        self.own() + self.added.len() as u32
    }

    /// The number of the entity with this id, removed or not.
    fn find(&self, id: &str) -> Option<u32> {
        self.numbers.get(id).copied().or_else(|| Some(self.names.find(id)?.slot))
    }

    fn needed(
        &self,
        packs: &Packs<'_>,
        (level, id): (&str, &str),
        found: Option<u32>,
    ) -> Result<u32, PackError> {
        let Some(number) = found else {
            return packs.lacks(format_args!("the entity `{level}/{id}`"));
        };
        let Some(&(_, remover)) = self.removed.get(&number) else { return Ok(number) };
        let remover = packs.id(remover);
        packs.refuse(format_args!("it needs the entity `{level}/{id}`, which `{remover}` removes"))
    }

    /// The ordinal of each number, and the ids in that order.
    fn sorted(&self, packs: &Packs<'_>) -> Result<(Vec<u32>, NamesBlob), PackError> {
        let own = self.names.0;
        let added = |number: u32| Some(self.added[number.checked_sub(self.own())? as usize]);
        let id = |number: u32| match added(number) {
            Some((id, _)) => id,
            None => own.entities.get(number as usize).unwrap_or_default(),
        };
        let mut order = try_collect(0..self.len())?;
        order.retain(|number| !self.removed.contains_key(number));
        order.sort_by_key(|&number| id(number));

        let mut ordinals = try_collect((0..self.len()).map(|number| REMOVED | number))?;
        let mut names =
            NamesBlob { boxes: owned(&own.boxes), document: own.document, ..NamesBlob::default() };
        for (ordinal, &number) in (0..).zip(&order) {
            ordinals[number as usize] = ordinal;
            names.entities.push(id(number));
            names.objects.extend(match added(number).filter(|_| self.names.document().is_some()) {
                Some((id, pack)) => Some(uuid_of(packs.id(pack), own.document, id)),
                None => own.objects.get(number as usize).copied(),
            });
        }
        names.by_object = try_collect(0..names.objects.len() as u32)?;
        names.by_object.sort_unstable_by_key(|&ordinal| names.objects[ordinal as usize]);
        Ok((ordinals, names))
    }
}

/// The UUID of an entity that a layer adds to a level whose entities have them. It is the same at each mount, since saves hold it.
fn uuid_of(layer: &str, document: [u8; 16], id: &str) -> [u8; 16] {
    let hash =
        XxHash3_128::oneshot(&[&document[..], layer.as_bytes(), b"/", id.as_bytes()].concat());
    Builder::from_random_bytes(hash.to_le_bytes()).into_uuid().into_bytes()
}
