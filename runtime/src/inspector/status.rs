//! How the game stands as a whole: its ticks, its times and its pools.

use precast_core::schema::value::Value;

use super::budget::Budget;
use super::json::{Answer, count, object};
use super::live::Live;
use super::lock::lock;
use super::outline;
use super::source::{Origin, Source};
use super::timeline::moment;
use crate::engine::Engine;

/// What the page asks several times a second.
pub(super) fn status(source: &Source) -> Answer {
    let revision = source.revision()?;
    let progress = match &source.origin {
        Origin::Content(_) => object! { source: "content" },
        Origin::Replay(index) => {
            let index = lock(index);
            let span = &index.timeline.spans[0];
            object! {
                source: "replay",
                first: span.first(),
                last: span.last,
                indexed: index.progress,
                error: index.error.clone(),
            }
        }
        Origin::Live(remote) => remote.run(|live, engine| {
            object! {
                source: "live",
                first: live.recent.first().unwrap_or(moment(engine)),
                last: moment(engine),
                is_paused: live.steps.get().is_some(),
                is_networked: engine.is_networked,
                rolls_back: engine.has_checkpoints(),
                version: format!("{} {}", engine.world().content.world, live.edits),
            }
        })?,
    };
    Ok(object! {
        game: revision.id(),
        content: format!("{:x}", revision.content_hash()),
        progress: progress,
    })
}

pub(super) fn pools(source: &Source) -> Answer {
    let (budget, knows_ticks) = match &source.origin {
        Origin::Replay(index) => (lock(index).budget.clone(), true),
        _ => {
            let budget = source.live(|_, engine| {
                let mut budget = Budget::new(Budget::MARGIN);
                budget.note(engine);
                budget
            })?;
            (budget, false)
        }
    };
    let rows = budget.pools().map(|pool| {
        object! {
            name: pool.name,
            peak: count(pool.peak),
            capacity: count(pool.capacity),
            bytes: count(pool.bytes),
            tick: Some(pool.tick).filter(|_| knows_ticks && pool.peak > 0),
            line: pool.line,
            is_tight: pool.is_tight,
        }
    });
    Ok(Value::list(rows))
}

/// What the page shows of a tick, whichever panel is open. A live game is spared the work of a hash.
pub(super) fn scene(engine: &Engine, is_past: bool) -> Value {
    let world = engine.world();
    let mut grids = Vec::from_iter(world.grids());
    grids.sort_by_key(|&grid| !outline::is_live(world, grid));
    object! {
        tick: moment(engine),
        tick_rate: world.plan.limits.tick_rate,
        hash: is_past.then(|| format!("{:016x}", engine.hash())),
        level: world.level().name(),
        living: count(world.living()),
        grids: Value::list(grids.iter().map(|grid| grid.id())),
        fault: world.fault().map(|fault| fault.to_string()),
        migrations: Value::list(world.migrations().iter().map(ToString::to_string)),
    }
}

pub(super) fn times(source: &Source) -> Answer {
    match &source.origin {
        Origin::Replay(index) => Ok(lock(index).profile.report(u64::MAX)),
        _ => source
            .live(|_, engine| Live::profile(engine).map(|it| it.report(moment(engine))).into()),
    }
}
