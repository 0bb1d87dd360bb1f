//! What is worked out once for a level, however many worlds or copies use it.

use precast_core::catalog::Level;
use precast_core::memory::budget::Budget;
use precast_core::schema::plain::{Asset, LevelId};

use super::plan::Plan;
use crate::collision::StaticBoxes;
use crate::content::Lease;
use crate::error::{LoadError, NamedFault};

pub(crate) struct PreparedLevel {
    pub level: LevelId,
    /// Every asset that the level reaches, in key order.
    pub assets: Vec<Asset>,
    /// The index of the level's static boxes, if any game mode has collision.
    pub static_boxes: Option<StaticBoxes>,
    /// The memory that `static_boxes` takes.
    pub bytes: usize,
}

impl PreparedLevel {
    pub async fn new(
        plan: &Plan,
        level: Level<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Lease<Self>, LoadError> {
        let assets = level.reached_assets(&plan.spec.preloaded, budget).await?;
        let before = budget.reserved();
        let collides =
            plan.rules.iter().any(|rules| rules.collision.is_some()) && !level.boxes().is_empty();
        let static_boxes =
            if collides { Some(StaticBoxes::new(level.boxes(), budget).await?) } else { None };
        let bytes = budget.reserved() - before;
        Ok(Lease::new(Self { level: level.id(), assets, static_boxes, bytes })?)
    }

    /// Checks a level's ids and parents now, since a fault in them would otherwise show only after a copy was placed.
    pub async fn check_for_placing(
        plan: &Plan,
        level: Level<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<(), LoadError> {
        level.verify_names(budget).await?;
        let Some(hierarchy) = plan.spec.hierarchy else { return Ok(()) };
        budget.spend(64 * level.entity_count()).await;
        let Some(fault) = (hierarchy.check)(level)? else { return Ok(()) };
        let id = fault.entity().and_then(|entity| level.sound_names().ok()?.of(entity));
        let cause = NamedFault::with_id(fault, id);
        Err(LoadError::Unplaceable { level: level.name().into(), cause })
    }
}
