//! The mounted layers, and what each has done to the packs beneath it.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::lineage::Lineage;
use super::renames::UndeclaredRenames;
use crate::catalog::{Catalog, SharedPack};
use crate::memory::try_vec;
use crate::model::Model;
use crate::pack::blobs::NONE;
use crate::pack::changes::ArchivedImport;
use crate::pack::{Archive, PackError, TooLarge};

/// Packs are numbered from the base, which is 0.
pub(super) struct Stack {
    pub base: Arc<Catalog>,
    pub layers: Vec<Layer>,
    /// In order of table and row, then as they were applied.
    pub writes: Vec<Write>,
    /// For each of `writes` that is a merge, by its index, the members that it wrote.
    pub member_writes: BTreeMap<usize, Vec<MemberWrite>>,
    /// Each thing besides a record that two layers set, with the packs that lost and won.
    pub overrides: Vec<(Override, [usize; 2])>,
    /// The lineage of each table that is written anew.
    pub lineages: BTreeMap<usize, Lineage>,
    /// The entities of each level that is patched, by the level's number.
    pub rosters: BTreeMap<u32, Roster>,
}

/// Marks, in place of an ordinal, an entity that a patch has removed. The rest is its number.
pub(super) const REMOVED: u32 = 1 << 31;

/// The entities of a patched level. They are numbered as its own pack has them, and then as the patches add them.
pub(super) struct Roster {
    /// For each number, the entity's place in the patched level's id order.
    pub ordinals: Vec<u32>,
    /// The id of each entity that is removed, and the pack that removed it.
    pub removed: BTreeMap<u32, (String, usize)>,
    pub patches: Vec<AppliedPatch>,
}

/// One layer's patch of a level.
pub(super) struct AppliedPatch {
    pub pack: usize,
    /// Its place among that pack's patches.
    pub index: usize,
    /// The number of the first entity that it adds.
    pub first: u32,
    /// The number of each entity that it changes.
    pub changed: Vec<u32>,
    /// The entities that its links name.
    pub links: Renumbering,
}

/// Why a mount is refused, and what in the layers is to blame.
#[doc(hidden)]
pub struct Refusal {
    pub error: PackError,
    pub culprit: Option<Box<Culprit>>,
}

/// What the compiler points at when a layer does not fit.
#[doc(hidden)]
pub enum Culprit {
    /// `keys` are those of the record and then of its bases, and `path` is as `.stats.hp`.
    Record {
        table: usize,
        keys: Vec<String>,
        path: String,
    },
    Entity {
        level: usize,
        id: String,
    },
}

impl<E: Into<PackError>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self { error: error.into(), culprit: None }
    }
}

pub(super) struct Layer {
    pub archive: SharedPack,
    /// The model that it was compiled with.
    pub model: Arc<Model>,
    pub numbers: Numbers,
    pub undeclared: UndeclaredRenames,
}

/// What the numbers in a layer's values have become in the catalog.
#[derive(Default)]
pub(super) struct Numbers {
    pub levels: Renumbering,
    pub assets: Renumbering,
    /// The rows of each of the layer's own tables.
    pub tables: Vec<Renumbering>,
    /// For each of the layer's own tables, the one that it is in the catalog.
    pub successors: Vec<Option<usize>>,
    /// The reverse of `successors`.
    pub own_tables: BTreeMap<usize, usize>,
    /// The number in its level of each entity of another pack, by the layer's numbers for its level and for it.
    pub objects: BTreeMap<(u32, u32), u32>,
    /// Whether nothing differs from when the layer was compiled, so that its levels are read in place.
    pub is_identity: bool,
}

/// Each number that a layer uses and the one that it has in the catalog, in order of the first.
#[derive(Default)]
pub(super) struct Renumbering(pub Vec<(u32, u32)>);

impl Renumbering {
    /// `find` gives the catalog's number for a key.
    pub fn of_imports(
        imports: &[ArchivedImport],
        find: impl Fn(&str) -> Result<u32, PackError>,
    ) -> Result<Self, PackError> {
        let mut pairs = try_vec(imports.len())?;
        for import in imports {
            pairs.push((import.number.into(), find(&import.key)?));
        }
        Ok(Self(pairs))
    }

    /// A number that the layer does not list becomes one that the verifier refuses.
    pub fn of(&self, number: u32) -> u32 {
        self.0.binary_search_by_key(&number, |pair| pair.0).map_or(NONE, |at| self.0[at].1)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Override {
    Asset(u32),
    /// The start level.
    Start,
}

/// One thing that a layer did to one record.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub table: usize,
    /// A row, or an [abstract](super::lineage::ABSTRACT) record.
    pub row: u32,
    pub pack: usize,
    pub operation: Operation,
}

/// In each, `from` is a row of the layer's own table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Add {
        from: usize,
    },
    /// Replaces a field whole.
    Patch {
        from: usize,
        field: usize,
    },
    /// Changes members of a field. `merge` indexes the layer's list of merges.
    Merge {
        from: usize,
        field: usize,
        merge: usize,
    },
    Remove,
}

impl Operation {
    /// Whether it gives the field with this index a value, or part of one.
    pub fn changes(self, index: usize) -> bool {
        match self {
            Self::Add { .. } => true,
            Self::Patch { field, .. } | Self::Merge { field, .. } => field == index,
            Self::Remove => false,
        }
    }
}

/// One thing that a patch did inside a record.
pub(super) struct MemberWrite {
    /// From the record down, by the ids of the game's schema.
    pub path: Vec<String>,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// It wrote the value, and all that is in it.
    Set,
    /// It put a record or a map in place of none, or of another variant. The members that it gave follow.
    Create,
    /// It added a key to a map. What it gave for that key follows.
    AddKey,
    /// It made the value from the one beneath, as `$add` does.
    Adjust,
}

impl Stack {
    /// A base with no layers.
    pub fn bare(base: &Catalog) -> Result<Self, PackError> {
        Ok(Self {
            base: Arc::new(base.bare_copy()?),
            layers: Vec::new(),
            writes: Vec::new(),
            member_writes: BTreeMap::new(),
            overrides: Vec::new(),
            lineages: BTreeMap::new(),
            rosters: BTreeMap::new(),
        })
    }

    /// The stack of a catalog that has layers.
    pub fn of(catalog: &Catalog) -> Option<&Self> {
        (&*catalog.overlay()?.stack as &dyn Any).downcast_ref()
    }

    /// `None` for the base.
    pub fn layer(&self, pack: usize) -> Option<&Layer> {
        Some(&self.layers[pack.checked_sub(1)?])
    }

    pub fn pack(&self, pack: usize) -> &Archive {
        self.layer(pack).map_or(self.base.archive(), |layer| &layer.archive)
    }

    pub fn id(&self, pack: usize) -> &str {
        &self.pack(pack).index().id
    }

    /// The indices of a row's writes.
    pub fn writes_to(&self, table: usize, row: u32) -> Range<usize> {
        let start = self.writes.partition_point(|it| (it.table, it.row) < (table, row));
        start..self.writes.partition_point(|it| (it.table, it.row) <= (table, row))
    }

    /// A pack's own number for one of the catalog's tables, and the model that the pack was compiled with.
    pub fn own_table(&self, pack: usize, table: usize) -> Option<(usize, &Model)> {
        match self.layer(pack) {
            Some(layer) => Some((*layer.numbers.own_tables.get(&table)?, &layer.model)),
            None => Some((table, self.base.model())),
        }
    }

    /// The ordinal that an entity has once its level is patched, given its number.
    pub fn ordinal(&self, level: u32, number: u32) -> u32 {
        let Some(roster) = self.rosters.get(&level) else { return number };
        roster.ordinals.get(number as usize).copied().unwrap_or(NONE)
    }
}

/// Names the layer in an error about its bytes.
pub(super) fn blame(layer: &Archive, error: PackError) -> PackError {
    match error {
        PackError::Damaged { part, cause } => {
            PackError::Damaged { part: format!("with `{}`, {part}", layer.index().id), cause }
        }
        error => error,
    }
}

pub(super) fn too_large(layer: &Archive) -> impl Fn(TooLarge) -> PackError {
    |why| {
        PackError::layer(&layer.index().id, format_args!("a table or a level is too large: {why}"))
    }
}
