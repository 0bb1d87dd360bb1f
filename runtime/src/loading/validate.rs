//! The stage that verifies content, and works out which levels and assets a world needs.

use std::sync::Arc;

use precast_core::memory::budget::Budget;
use precast_core::memory::{try_push, try_vec};
use precast_core::schema::plain::{Asset, LevelId};

use super::request::Target;
use crate::content::{Lease, Pack, Revision};
use crate::error::LoadError;
use crate::world::{Plan, PreparedLevel, WorldContent};

/// The content to validate, which is in memory.
pub(super) enum Content {
    Pack(Pack),
    Revision(Revision),
}

/// The content of a world, verified.
pub(super) struct Validated {
    pub revision: Revision,
    pub level: LevelId,
    /// The world's own level and those that it may place, in order of number.
    pub prepared_levels: Vec<Lease<PreparedLevel>>,
    /// The assets for the host to prepare, in key order.
    pub assets: Vec<Asset>,
}

/// What a world needs besides its level.
pub(super) struct Requirements {
    /// The keys of the assets that the game instance holds.
    pub held_assets: Vec<Arc<str>>,
    /// For a running world, its present content, whose prepared levels are reused, and the levels that it wants. A
    /// new world wants the game's prefabs.
    pub running: Option<(Lease<WorldContent>, Vec<LevelId>)>,
    /// A revision whose layers are to be mounted on the content.
    pub layers_of: Option<Revision>,
}

pub(super) async fn validate(
    plan: &Plan,
    content: Content,
    target: Target,
    Requirements { held_assets, running, layers_of }: Requirements,
    budget: &mut Budget<'_>,
) -> Result<Validated, LoadError> {
    let mut revision = match content {
        Content::Pack(pack) => Revision::within(plan.model.clone(), pack, budget).await?,
        Content::Revision(revision) if running.is_some() => revision,
        Content::Revision(revision) if Arc::ptr_eq(revision.model(), &plan.model) => {
            revision.as_mounted()
        }
        Content::Revision(_) => return Err(LoadError::OtherGame),
    };
    if let Some(other) = layers_of {
        // Mounting cannot be cut up, so it starts a slice of its own.
        budget.spend(usize::MAX).await;
        revision = revision.with_layers_of(&other)?;
    }
    if let Some(save) = target.save() {
        save.check_game(&revision)?;
        revision = revision.for_save(save)?;
    }
    let level = target.find(&revision)?;
    let (old_content, levels) = running.unzip();
    let mut levels = levels.unwrap_or_default();
    if old_content.is_none() {
        for prefab in &plan.spec.prefabs {
            try_push(&mut levels, revision.level_named(prefab)?)?;
        }
    }
    if let Some(save) = target.save() {
        let saved = save.prepared_levels(&revision);
        for id in saved.map_err(|why| save.blame_layers(&revision, why))? {
            try_push(&mut levels, id)?;
        }
    }
    try_push(&mut levels, level)?;
    levels.sort_unstable();
    levels.dedup();

    let mut prepared_levels = try_vec(levels.len())?;
    for id in levels {
        let reusable = old_content.as_ref().and_then(|old| old.reusable_level(&revision, id));
        if let Some(prepared) = reusable {
            prepared_levels.push(prepared.clone());
            continue;
        }
        let verified = revision.verify_level(id, budget).await?;
        if id != level {
            PreparedLevel::check_for_placing(plan, verified, budget).await?;
        }
        prepared_levels.push(PreparedLevel::new(plan, verified, budget).await?);
    }
    let assets = verify_assets(&revision, &prepared_levels, &held_assets, budget).await?;
    Ok(Validated { revision, level, prepared_levels, assets })
}

/// Lists the assets of the levels, of the game instance and of any save, and verifies them and their placeholders.
async fn verify_assets(
    revision: &Revision,
    levels: &[Lease<PreparedLevel>],
    held: &[Arc<str>],
    budget: &mut Budget<'_>,
) -> Result<Vec<Asset>, LoadError> {
    let mut assets = Vec::new();
    let of_save = revision.saved_assets.as_deref().unwrap_or_default();
    for &asset in levels.iter().flat_map(|level| &level.assets).chain(of_save) {
        try_push(&mut assets, asset)?;
    }
    for key in held {
        let asset =
            revision.find_asset(key).ok_or_else(|| LoadError::UnknownAsset(key.to_string()))?;
        try_push(&mut assets, asset)?;
    }
    assets.sort_unstable();
    assets.dedup();
    for &asset in &assets {
        let fallbacks =
            std::iter::successors(Some(asset), |&asset| revision.asset(asset).placeholder());
        // A forged pack could have a loop of placeholders.
        for asset in fallbacks.take(revision.assets().len()) {
            revision.asset(asset).verify(budget).await?;
        }
    }
    Ok(assets)
}
