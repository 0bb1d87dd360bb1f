//! Keeps the levels that a running world may place in step with those that it asks for.
//!
//! A stay never changes, since draw lists and jobs read it. So the world is given a new one, with the
//! same identity, and the old one is freed as a replaced world's is.

use precast_core::memory::{try_collect, try_push};
use precast_core::schema::plain::LevelId;

use super::candidate::{Candidate, Site};
use super::{Host, Loader};
use crate::content::Revision;
use crate::error::LoadError;
use crate::world::{Extension, World, WorldContent};

impl Loader {
    /// Does a slice of preparing what the world has asked for, or all of it if the host waits. They are
    /// prepared together, so after a failure none of them is asked for any more.
    pub fn stream(&mut self, world: &mut World, host: &mut Host<'_>) -> Result<(), LoadError> {
        let streamed = self.try_stream(world, host);
        if streamed.is_err() {
            world.forget_unprepared();
        }
        streamed
    }

    fn try_stream(&mut self, world: &mut World, host: &mut Host<'_>) -> Result<(), LoadError> {
        let site =
            &mut Site { plan: &self.plan, background: None, holdings: &mut self.holdings, host };
        let mut candidate = match self.streaming.take() {
            Some(candidate) if candidate.extends(&world.content) => candidate,
            stale => {
                stale.into_iter().for_each(|stale| stale.abandon(site));
                if world.has_wanted_levels() {
                    return Ok(());
                }
                Candidate::extension(world, world.revision_in_use()?, wanted(world, None)?, site)?
            }
        };
        match candidate.extend(site) {
            Ok(None) => self.streaming = Some(candidate),
            Ok(Some(mut other)) if serves(&other.content, world) => {
                self.exchange(world, &mut other)
            }
            Ok(Some(_)) => {}
            Err(error) => {
                candidate.abandon(site);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Waits for a stay that has one more level.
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
        let mut levels = wanted(world, Some(level))?;
        levels.retain(|level| revision.level_at(level.index()).is_some());
        self.extend_to(world, revision, levels, host)
    }

    /// Waits for a stay that has these levels.
    pub fn extend_to(
        &mut self,
        world: &World,
        revision: Revision,
        levels: Vec<LevelId>,
        host: &mut Host<'_>,
    ) -> Result<Extension, LoadError> {
        let site =
            &mut Site { plan: &self.plan, background: None, holdings: &mut self.holdings, host };
        let mut candidate = Candidate::extension(world, revision, levels, site)?;
        let extended =
            std::iter::repeat_with(|| candidate.extend(site).transpose()).find_map(|done| done);
        candidate.abandon(site);
        extended.unwrap_or(Err(LoadError::Abandoned))
    }

    /// Trades the world's stay for another, with no heap call. Its draw lists stay with it.
    pub fn exchange(&mut self, world: &mut World, other: &mut Extension) {
        let draw_buffers = std::mem::take(self.holdings.draw_buffers(world));
        world.exchange_content(other);
        *self.holdings.draw_buffers(world) = draw_buffers;
    }
}

/// While a stay was being prepared, the world may have come to need a level or an annex that it lets go.
fn serves(content: &WorldContent, world: &World) -> bool {
    let annexes = world.revision().annexes().map(|(level, _)| level);
    let mut let_go = annexes.filter(|&level| content.revision.annex(level).is_none()).peekable();
    let unused = if let_go.peek().is_some() { world.unused_annexes() } else { Vec::new() };
    let_go.all(|level| unused.binary_search(&level).is_ok())
        && world.objects().instances().all(|placed| content.prepared_level(placed.level).is_some())
}

/// With `one_more`, only what is prepared already comes along, so that no other level can be the one to fail.
fn wanted(world: &World, one_more: Option<LevelId>) -> Result<Vec<LevelId>, LoadError> {
    let mut levels = match one_more {
        Some(_) => world.content.levels()?,
        None => try_collect(world.play.wanted.iter().copied())?,
    };
    let placed = world.objects().instances().map(|instance| instance.level);
    for level in placed.chain(one_more) {
        if !levels.contains(&level) {
            try_push(&mut levels, level)?;
        }
    }
    Ok(levels)
}
