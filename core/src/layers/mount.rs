//! Makes a catalog of a base pack and layers.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use twox_hash::XxHash3_128;

use super::renames::UndeclaredRenames;
use super::resolve::Resolver;
use super::stack::{Layer, Refusal, Stack, blame};
use super::{level_patches, tables};
use crate::catalog::{
    Catalog, Location, Overlay, Renumber, SharedPack, approve_definitions, share,
};
use crate::memory::budget::{Budget, finish};
use crate::memory::try_box;
use crate::pack::{Archive, PackError};

impl Catalog {
    /// This catalog's base with those layers of `layers_from` that `keep` accepts, and then `more`.
    #[doc(hidden)]
    pub fn remount(
        &self,
        layers_from: &Self,
        keep: &dyn Fn(&str) -> bool,
        more: Vec<Archive>,
    ) -> Result<Self, PackError> {
        let packs = layers(layers_from, keep, more)?;
        let catalog = mount(self.base(), packs, false).map_err(|refusal| refusal.error)?;
        if let Some(dangling) = catalog.dangling()?.first() {
            return Err(PackError::layer(dangling.remover, dangling));
        }
        let Err(error) = finish(approve_definitions(&catalog, &mut Budget::unlimited())) else {
            return Ok(catalog);
        };
        let ids = Vec::from_iter(catalog.archives().map(|pack| pack.index().id.as_str()));
        let [beneath @ .., top] = &ids[..] else { return Err(error) };
        if beneath.is_empty() {
            return Err(error);
        }
        Err(PackError::layer(top, format_args!("on `{}`, {error}", beneath.join("`, `"))))
    }

    /// For the compiler: with one more layer, and neither its removals nor any rule checked.
    #[doc(hidden)]
    pub fn draft_with(&self, layer: Archive) -> Result<Self, Refusal> {
        mount(self.base(), layers(self, &|_| true, vec![layer])?, true)
    }
}

fn layers(
    catalog: &Catalog,
    keep: &dyn Fn(&str) -> bool,
    more: Vec<Archive>,
) -> Result<Vec<SharedPack>, PackError> {
    let mounted = catalog.overlay().into_iter().flat_map(|overlay| &overlay.layers);
    let kept = mounted.filter(|pack| keep(&pack.index().id)).cloned().map(Ok);
    Ok(kept.chain(more.into_iter().map(share)).collect::<Result<_, _>>()?)
}

fn mount(base: &Catalog, packs: Vec<SharedPack>, draft: bool) -> Result<Catalog, Refusal> {
    let Some(top) = packs.last() else { return Ok(base.bare_copy()?) };
    let is_outdated = |pack: &&SharedPack| pack.fingerprint() != base.model().fingerprint();
    let (merged, overlay, moves_far_links) = merge(base, &packs)?;
    let model = base.model().clone();
    let budget = &mut Budget::unlimited();
    let catalog = finish(Catalog::verified(merged, Some(Arc::new(overlay)), model, draft, budget));
    let catalog = catalog.map_err(|error| match packs.iter().rfind(is_outdated) {
        Some(pack) => schema_mismatch(pack, base, error),
        None => blame(top, error),
    })?;
    check_patched_levels(&catalog, moves_far_links)?;
    // A level may not fit a changed schema, and a player should learn that now and not on entering it.
    for pack in packs.iter().filter(is_outdated) {
        for level in pack.index().levels.iter().filter_map(|level| catalog.find_level(&level.id)) {
            catalog.verified_level(level).map_err(|error| schema_mismatch(pack, base, error))?;
        }
    }
    Ok(catalog)
}

/// Applies the patches of each level now, so that a player never enters one to find that they do not fit.
fn check_patched_levels(catalog: &Catalog, moves_far_links: bool) -> Result<(), Refusal> {
    let Some((stack, overlay)) = Stack::of(catalog).zip(catalog.overlay()) else { return Ok(()) };
    let may_dangle = moves_far_links && stack.rosters.values().any(|it| !it.removed.is_empty());
    for ((level, _), copy) in catalog.levels().zip(&overlay.renumbered) {
        let (Some(roster), Some(copy)) = (stack.rosters.get(&level.0), copy) else {
            // Copying a level finds its links to what has been removed.
            may_dangle
                .then(|| level_patches::patched(catalog, stack, level.index()))
                .transpose()?;
            continue;
        };
        _ = copy.set(level_patches::patched(catalog, stack, level.index())?);
        let top = stack.id(roster.patches.last().map_or(0, |patch| patch.pack));
        catalog.verified_level(level).map_err(|error| match error {
            PackError::Damaged { part, cause } => PackError::layer(
                top,
                format_args!("once it is patched, {part} is not valid: {cause}"),
            ),
            PackError::BrokenRule { .. } => PackError::layer(top, error),
            error => error,
        })?;
    }
    Ok(())
}

impl Renumber for Stack {
    fn renumber(&self, catalog: &Catalog, level: usize) -> Result<Archive, PackError> {
        level_patches::patched(catalog, self, level).map_err(|refusal| refusal.error)
    }
}

/// A pack of the merged index and the tables that change, where everything else lies, and whether far links have moved.
fn merge(base: &Catalog, packs: &[SharedPack]) -> Result<(Archive, Overlay, bool), Refusal> {
    let mut resolver = Resolver::new(base);
    let mut layers = Vec::new();
    for archive in packs {
        let blamed = |error| blame(archive, error);
        let is_current = archive.fingerprint() == base.model().fingerprint();
        let model = if is_current {
            base.model().clone()
        } else {
            Arc::new(archive.model().map_err(blamed)?)
        };
        let numbers = resolver.apply(archive, &model).map_err(blamed)?;
        let undeclared = UndeclaredRenames::between(&model, base.model(), &numbers.successors);
        layers.push(Layer { archive: archive.clone(), model, numbers, undeclared });
    }
    let resolved = resolver.finish()?;
    let mut stack = Stack {
        layers,
        writes: resolved.writes,
        overrides: resolved.overrides,
        lineages: resolved.lineages,
        rosters: resolved.rosters,
        ..Stack::bare(base)?
    };
    let mut member_writes = BTreeMap::new();
    let merged = tables::merge(&stack, resolved.index, resolved.names, &mut member_writes)?;
    stack.member_writes = member_writes;

    let hashes = [base.archive()].into_iter().chain(packs.iter().map(|pack| &**pack));
    let hashes = Vec::from_iter(hashes.map(|pack| pack.content_hash().to_le_bytes()));
    let copy = |(level, location): (u32, &Location)| {
        let is_renumbered = stack.layer(location.pack).is_some_and(|it| !it.numbers.is_identity);
        (is_renumbered || resolved.moves_far_links || stack.rosters.contains_key(&level))
            .then(OnceLock::new)
    };
    let overlay = Overlay {
        base: stack.base.clone(),
        layers: packs.to_vec(),
        hash: XxHash3_128::oneshot(hashes.as_flattened()),
        renumbered: (0..).zip(&resolved.levels.by_number).map(copy).collect(),
        levels: resolved.levels,
        assets: resolved.assets,
        tables: resolved.tables,
        stack: Box::new(stack),
    };
    Ok((Archive::open(try_box(merged)?)?, overlay, resolved.moves_far_links))
}

/// For a layer that was compiled with another schema, a value that the verifier refuses is no sign of damage.
fn schema_mismatch(layer: &Archive, base: &Catalog, error: PackError) -> PackError {
    match error {
        PackError::Damaged { part, cause } if layer.sum_all().is_ok() => {
            let base = base.id();
            let cause =
                format!("the schema of `{base}` has changed, and {part} no longer fits: {cause}");
            PackError::layer(&layer.index().id, cause)
        }
        error => blame(layer, error),
    }
}
