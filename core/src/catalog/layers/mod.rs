//! Layers: packs that add to a base pack, and patch or remove its definitions.
//!
//! Whatever the base has keeps its number, and a removed record keeps its row, so the base's levels are read
//! in place. Each layer's additions are numbered after those of the packs beneath it.
//!
//! `roll` gives out the numbers, `tables` writes the tables that change, `members` applies a patch to the members
//! of one field, and `levels` renumbers a layer's level when it is first needed. They copy values with `carry`,
//! which trusts nothing; the usual verifier then checks what they made. `removals` finds what still names a
//! removed record, and `renames` what a newer schema may have renamed without saying so.

mod carry;
mod levels;
mod members;
mod provenance;
mod removals;
mod renames;
mod roll;
mod tables;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};

use members::MemberWrite;
pub use provenance::{Conflict, Provenance};
pub use removals::Dangling;
use renames::UndeclaredRenames;
pub(super) use roll::owned;
use roll::{Numbers, Roll};
use twox_hash::XxHash3_128;

use super::{Catalog, rules, share, typed};
use crate::memory::budget::{Budget, finish};
use crate::memory::{try_box, try_collect};
use crate::model::Model;
use crate::pack::{Archive, PackError, TooLarge};

type Shared = triomphe::Arc<Archive>;

/// The packs of a catalog with layers, and where each of its things lies. Pack 0 is the base.
pub(super) struct Stack {
    base: Catalog,
    layers: Vec<Layer>,
    pub hash: u128,
    pub levels: Homes,
    pub assets: Homes,
    /// For each table that a layer changes, the rows that are left, in key order.
    pub tables: Vec<Option<Vec<u32>>>,
    /// In order of table and row, then as they were applied.
    writes: Vec<Write>,
    /// For each of `writes` that is a merge, by its index, the members that it wrote.
    member_writes: BTreeMap<usize, Vec<MemberWrite>>,
    /// What one layer replaced after another, and those two.
    overlaid: Vec<(Overlaid, [usize; 2])>,
    /// For each level after the base's, its renumbered copy once it needs one.
    copies: Vec<OnceLock<Archive>>,
}

#[derive(Default)]
pub(super) struct Homes {
    /// For each number, its pack and its place in that pack's index.
    places: Vec<(usize, usize)>,
    /// The numbers, in key order.
    pub order: Vec<u32>,
}

struct Layer {
    archive: Shared,
    /// The one that it was compiled with.
    model: Arc<Model>,
    numbers: Numbers,
    undeclared: UndeclaredRenames,
}

impl Layer {
    /// Its own table for one of the catalog's, which may have been renamed since.
    fn own_table(&self, table: usize) -> Option<usize> {
        self.numbers.successors.iter().position(|&successor| successor == Some(table))
    }
}

#[derive(Clone, Copy)]
enum Overlaid {
    Asset(u32),
    Start,
}

/// One thing that a layer did to one record.
#[derive(Clone, Copy)]
struct Write {
    table: usize,
    row: u32,
    pack: usize,
    deed: Deed,
}

/// `from` is a row of the layer's own table.
#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Add {
        from: usize,
    },
    /// Replaces a field whole.
    Patch {
        from: usize,
        field: usize,
    },
    /// Changes members of a field, as that entry of the layer's merges lists them.
    Merge {
        from: usize,
        field: usize,
        merge: usize,
    },
    Remove,
}

impl Deed {
    /// Whether it gives this field a value, or part of one.
    fn changes(self, index: usize) -> bool {
        match self {
            Self::Add { .. } => true,
            Self::Patch { field, .. } | Self::Merge { field, .. } => field == index,
            Self::Remove => false,
        }
    }
}

impl Stack {
    fn pack(&self, pack: usize) -> &Archive {
        pack.checked_sub(1).map_or(&self.base.archive, |layer| &self.layers[layer].archive)
    }

    fn id(&self, pack: usize) -> &str {
        &self.pack(pack).index().id
    }

    #[inline]
    pub fn home(&self, homes: &Homes, number: usize) -> (&Archive, usize) {
        let (pack, place) = homes.places[number];
        (self.pack(pack), place)
    }

    /// The layer of a level that cannot be read where it lies, and the cell for its copy.
    #[inline]
    fn displaced(&self, level: usize) -> Option<(&Layer, &OnceLock<Archive>)> {
        let layer = &self.layers[self.levels.places.get(level)?.0.checked_sub(1)?];
        (!layer.numbers.are_kept).then(|| (layer, &self.copies[level - self.base.levels().len()]))
    }
}

impl Catalog {
    /// The ids of the layers that are mounted, from the lowest.
    pub fn layers(&self) -> impl Iterator<Item = &str> {
        self.archives().skip(1).map(|pack| pack.index().id.as_str())
    }

    /// The base pack, then each layer.
    #[doc(hidden)]
    pub fn archives(&self) -> impl Iterator<Item = &Archive> + Clone {
        let layers = self.stack.iter().flat_map(|stack| &stack.layers);
        [&self.base().archive]
            .into_iter()
            .chain(layers.map(|layer| &layer.archive))
            .map(|pack| &**pack)
    }

    /// The base with those layers of `donor` that `keep` accepts, and then `more`.
    #[doc(hidden)]
    pub fn remount(
        &self,
        donor: &Self,
        keep: &dyn Fn(&str) -> bool,
        more: Vec<Archive>,
    ) -> Result<Self, PackError> {
        let catalog = self.stacked(donor, keep, more, false)?;
        if let Some(dangling) = catalog.dangling()?.first() {
            return Err(PackError::layer(dangling.remover, dangling));
        }
        finish(rules::approve_definitions(&catalog, &mut Budget::unlimited())).map_err(
            |error| {
                let ids = Vec::from_iter(catalog.archives().map(|pack| pack.index().id.as_str()));
                match ids.split_last() {
                    Some((top, beneath @ [_, ..])) => PackError::layer(
                        top,
                        format_args!("on `{}`, {error}", beneath.join("`, `")),
                    ),
                    _ => error,
                }
            },
        )?;
        Ok(catalog)
    }

    /// For the compiler: with one more layer, and neither its removals nor any rule checked.
    #[doc(hidden)]
    pub fn draft_with(&self, layer: Archive) -> Result<Self, PackError> {
        self.stacked(self, &|_| true, vec![layer], true)
    }

    fn stacked(
        &self,
        donor: &Self,
        keep: &dyn Fn(&str) -> bool,
        more: Vec<Archive>,
        draft: bool,
    ) -> Result<Self, PackError> {
        let kept = donor.stack.iter().flat_map(|stack| &stack.layers).map(|layer| &layer.archive);
        let mut packs = Vec::from_iter(kept.filter(|pack| keep(&pack.index().id)).cloned());
        more.into_iter().try_for_each(|pack| share(pack).map(|pack| packs.push(pack)))?;
        let base = self.base();
        if packs.is_empty() {
            return base.twin();
        }
        let mut roll = Roll::new(base);
        let mut layers = Vec::new();
        for archive in &packs {
            let blamed = |error| blame(archive, error);
            let is_current = archive.fingerprint() == base.model.fingerprint();
            let model = if is_current {
                base.model.clone()
            } else {
                Arc::new(archive.model().map_err(blamed)?)
            };
            let numbers = roll.apply(archive, &model).map_err(blamed)?;
            let undeclared = UndeclaredRenames::between(&model, &base.model, &numbers.successors);
            layers.push(Layer { archive: archive.clone(), model, numbers, undeclared });
        }
        let hashes =
            [&base.archive].into_iter().chain(&packs).map(|pack| pack.content_hash().to_le_bytes());
        let hash = XxHash3_128::oneshot(Vec::from_iter(hashes).as_flattened());
        let (mut stack, index) = roll.finish(layers, hash)?;
        stack.writes.sort_by_key(|write| (write.table, write.row));
        let mut member_writes = BTreeMap::new();
        let merged = Archive::open(try_box(tables::merge(&stack, index, &mut member_writes)?)?)?;
        stack.member_writes = member_writes;
        let stack = Some(Arc::new(stack));
        let budget = &mut Budget::unlimited();
        let is_outdated = |pack: &Archive| pack.fingerprint() != base.model.fingerprint();
        let catalog = finish(Self::verified(merged, stack, base.model.clone(), draft, budget))
            .map_err(|error| match packs.iter().rfind(|pack| is_outdated(pack)) {
                Some(pack) => misfit(pack, base, error),
                None => blame(&packs[packs.len() - 1], error),
            })?;
        // A level may not fit a changed schema, and a player should not find that out at its door.
        for pack in packs.iter().filter(|pack| is_outdated(pack)) {
            for level in
                pack.index().levels.iter().filter_map(|level| catalog.find_level(&level.id))
            {
                catalog.verified_level(level).map_err(|error| misfit(pack, base, error))?;
            }
        }
        Ok(catalog)
    }

    fn base(&self) -> &Self {
        self.stack.as_ref().map_or(self, |stack| &stack.base)
    }

    /// Another catalog of a pack that has no layers, without its annexes.
    fn twin(&self) -> Result<Self, PackError> {
        let known = self.progress[..self.model.tables().len() + self.levels().len()].iter();
        Ok(Self {
            archive: self.archive.clone(),
            stack: None,
            annexes: Vec::new(),
            copies: share(Default::default())?,
            model: self.model.clone(),
            progress: try_collect(known.map(|known| AtomicU8::new(known.load(Ordering::Relaxed))))?,
            rows: typed::Rows::of(self)?,
            approved: typed::Approved::new(self.levels().len())?,
            draft: self.draft,
        })
    }

    /// The memory that mounting has taken: merged tables, and renumbered levels.
    #[doc(hidden)]
    pub fn merged_bytes(&self) -> usize {
        let Some(stack) = &self.stack else { return 0 };
        let copies = stack.copies.iter().filter_map(OnceLock::get);
        copies.chain([&*self.archive]).map(|pack| pack.bytes().len()).sum()
    }

    /// The pack that a table lies in.
    #[doc(hidden)]
    #[inline]
    pub fn table_home(&self, table: usize) -> &Archive {
        match &self.stack {
            Some(stack) if stack.tables[table].is_none() => &stack.base.archive,
            _ => &self.archive,
        }
    }

    /// As `home`, for the bytes that are read. `None` if they have yet to be renumbered.
    #[inline]
    pub(super) fn readable_home(&self, level: usize) -> Option<(&Archive, usize)> {
        match self.stack.as_ref().and_then(|stack| stack.displaced(level)) {
            Some((_, copy)) => Some((copy.get()?, 0)),
            None => Some(self.home(level)),
        }
    }

    /// As `readable_home`, renumbering the level if need be.
    pub(super) async fn renumbered(
        &self,
        level: usize,
        budget: &mut Budget<'_>,
    ) -> Result<(&Archive, usize), PackError> {
        let stack = self.stack.as_ref();
        let Some((stack, (layer, cell))) =
            stack.and_then(|stack| Some((stack, stack.displaced(level)?)))
        else {
            return Ok(self.home(level));
        };
        if let Some(copy) = cell.get() {
            return Ok((copy, 0));
        }
        budget.spend(usize::MAX).await;
        let source = self.model.tables().len() + level;
        let copy = levels::renumber(&stack.base, layer, stack.levels.places[level].1, source)?;
        budget.reserve(copy.bytes().len())?;
        Ok((cell.get_or_init(|| copy), 0))
    }
}

/// Names the layer in an error about its bytes.
fn blame(layer: &Archive, error: PackError) -> PackError {
    match error {
        PackError::Damaged { part, cause } => {
            PackError::Damaged { part: format!("with `{}`, {part}", layer.index().id), cause }
        }
        error => error,
    }
}

/// For a layer that was compiled with another schema, a value that the verifier refuses is no sign of damage.
fn misfit(layer: &Archive, base: &Catalog, error: PackError) -> PackError {
    match error {
        PackError::Damaged { part, cause } if layer.sum_all().is_ok() => PackError::layer(
            &layer.index().id,
            format_args!(
                "the schema of `{}` has changed, and {part} no longer fits: {cause}",
                base.id()
            ),
        ),
        error => blame(layer, error),
    }
}

fn too_large(layer: &Archive) -> impl Fn(TooLarge) -> PackError {
    |why| {
        PackError::layer(&layer.index().id, format_args!("a table or a level is too large: {why}"))
    }
}
