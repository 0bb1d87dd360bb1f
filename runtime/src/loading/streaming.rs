//! Prepares and releases the levels that a running world may place, as it asks for them.
//!
//! A `WorldContent` never changes, since draw lists and jobs read it. So the world is given a new one, and the old
//! one is freed as a replaced world's is.

use precast_core::memory::{try_collect, try_push};
use precast_core::schema::plain::LevelId;

use super::candidate::{Candidate, LoadContext};
use super::host::Host;
use super::loader::Loader;
use crate::content::Revision;
use crate::error::LoadError;
use crate::world::{Extension, World, WorldContent};

impl Loader {
    /// Does a slice of preparing the levels that the world has asked for, or all of that if the host waits. The
    /// levels are prepared together, so after a failure the world stops asking for all of them.
    pub fn stream(&mut self, world: &mut World, host: &mut Host<'_>) -> Result<(), LoadError> {
        self.try_stream(world, host).inspect_err(|_| world.forget_unprepared())
    }

    fn try_stream(&mut self, world: &mut World, host: &mut Host<'_>) -> Result<(), LoadError> {
        let context = &mut LoadContext::foreground(&self.plan, &mut self.resident, host);
        let mut candidate = match self.streaming.take() {
            Some(candidate) if candidate.extends(&world.content) => candidate,
            stale => {
                if let Some(stale) = stale {
                    stale.abandon(context);
                }
                if world.has_wanted_levels() {
                    return Ok(());
                }
                let revision = world.revision_in_use()?;
                Candidate::extension(world, revision, levels_to_prepare(world, None)?, context)?
            }
        };
        match candidate.extend(context) {
            Ok(None) => self.streaming = Some(candidate),
            Ok(Some(mut extension)) if is_enough_for(&extension.content, world) => {
                self.exchange(world, &mut extension)
            }
            Ok(Some(_)) => {}
            Err(error) => {
                candidate.abandon(context);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Waits for content in which `level` is prepared too.
    pub fn extend_now(
        &mut self,
        world: &World,
        revision: Revision,
        level: LevelId,
        host: &mut Host<'_>,
    ) -> Result<Extension, LoadError> {
        if world.content.reusable_level(&revision, level).is_some() {
            return Ok(Extension::new(world.content.clone())?);
        }
        let mut levels = levels_to_prepare(world, Some(level))?;
        levels.retain(|level| revision.level_at(level.index()).is_some());
        self.extend_to(world, revision, levels, host)
    }

    /// Waits for content in which exactly these levels are prepared.
    pub fn extend_to(
        &mut self,
        world: &World,
        revision: Revision,
        levels: Vec<LevelId>,
        host: &mut Host<'_>,
    ) -> Result<Extension, LoadError> {
        let context = &mut LoadContext::foreground(&self.plan, &mut self.resident, host);
        let mut candidate = Candidate::extension(world, revision, levels, context)?;
        let extended =
            std::iter::repeat_with(|| candidate.extend(context).transpose()).find_map(|done| done);
        candidate.abandon(context);
        extended.unwrap_or(Err(LoadError::Abandoned))
    }

    /// Swaps the world's content with the extension's, with no heap call. The world keeps its draw lists.
    pub fn exchange(&mut self, world: &mut World, extension: &mut Extension) {
        let draw_buffers = std::mem::take(self.resident.draw_buffers_mut(world));
        world.exchange_content(extension);
        *self.resident.draw_buffers_mut(world) = draw_buffers;
    }
}

/// Whether new content has all that the world uses. While it was loading, the world may have come to need a level
/// or a restored pack that it drops.
fn is_enough_for(content: &WorldContent, world: &World) -> bool {
    let restored_packs = world.revision().restored_packs().map(|(level, _)| level);
    let mut dropped =
        restored_packs.filter(|&level| content.revision.restored_pack(level).is_none()).peekable();
    let unused = if dropped.peek().is_some() { world.unused_restored_packs() } else { Vec::new() };
    dropped.all(|level| unused.binary_search(&level).is_ok())
        && world.objects().instances().all(|placed| content.prepared_level(placed.level).is_some())
}

/// The levels that are placed, and those that the world has asked for. With `one_more`, that level takes the place
/// of any that are not prepared yet, so that no other level can be the one to fail.
fn levels_to_prepare(world: &World, one_more: Option<LevelId>) -> Result<Vec<LevelId>, LoadError> {
    let mut levels = match one_more {
        Some(_) => world.content.levels()?,
        None => try_collect(world.state.play.wanted.iter().copied())?,
    };
    let placed = world.objects().instances().map(|instance| instance.level);
    for level in placed.chain(one_more) {
        if !levels.contains(&level) {
            try_push(&mut levels, level)?;
        }
    }
    Ok(levels)
}
