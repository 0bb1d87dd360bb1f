//! How full each pool has been, what it costs, and what capacity to give it.

use std::collections::BTreeMap;

use precast_core::fault::{Fault, Usage};

use super::sizing::Sizing;
use super::timeline::moment;
use crate::engine::Engine;
use crate::error::FrameError;
use crate::world::World;

/// No pool is shrunk below this many bytes. That would save next to nothing, and a small peak says little of the next game.
const WORTH_SAVING: usize = 16 << 10;

/// One pool, in the world that came nearest to filling it.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct PoolBudget {
    pub name: String,
    pub peak: usize,
    pub capacity: usize,
    /// A capacity that leaves the margin free.
    pub suggested: usize,
    /// The bytes of its items, when it is full.
    pub bytes: usize,
    /// When it reached its peak, and in which of the runs.
    pub tick: u64,
    pub run: usize,
    /// The call on `Limits` that gives it the suggested capacity, unless it has that already.
    pub line: Option<String>,
    /// Whether its peak is within the margin of its capacity.
    pub is_tight: bool,
    /// Whether it is sized to just what the level places, so that being full is no risk.
    pub is_fixed: bool,
}

/// A pool as one world has used it.
#[derive(Clone)]
struct Sighting {
    pool: PoolBudget,
    sizing: Sizing,
    /// The argument that its peak asks for, unless it has not been used.
    need: Option<usize>,
}

impl Sighting {
    /// The sighting of a pool that ranks highest is the one that is reported.
    fn rank(&self) -> (bool, bool, Option<usize>, usize) {
        (self.pool.is_tight, !self.pool.is_fixed, self.need, self.pool.peak)
    }
}

/// Follows the pools of one or more runs.
#[derive(Clone)]
pub struct Budget {
    /// The percentage of each capacity that may be used.
    usable: usize,
    run: usize,
    pools: Vec<Sighting>,
    /// The largest argument that any world has needed for each method.
    needs: BTreeMap<String, usize>,
    /// The active world, the sum of all peaks and whether there was a fault, when it last looked.
    seen: Option<(u64, usize, bool)>,
}

impl Budget {
    /// The percentage of each pool that should stay free, unless a studio says otherwise.
    pub const MARGIN: u8 = 20;

    /// A budget that keeps `margin` percent of each pool free.
    pub fn new(margin: u8) -> Self {
        let usable = 100usize.saturating_sub(margin.into());
        Self { usable, run: 0, pools: Vec::new(), needs: BTreeMap::new(), seen: None }
    }

    /// Says that what follows is of another run.
    pub fn next_run(&mut self) {
        self.run += 1;
    }

    /// Looks at an engine. Call it after every tick.
    pub fn note(&mut self, engine: &Engine) {
        let world = engine.world();
        let peaks = engine.usage().map(|usage| usage.high_water).sum();
        let seen = (world.content.world, peaks, world.fault().is_some());
        if self.seen.replace(seen) == Some(seen) {
            return;
        }
        let tick = moment(engine);
        for replaced in engine.worlds().filter(|it| it.content.world != world.content.world) {
            replaced.usage().for_each(|usage| self.add(replaced, usage, tick));
        }
        engine.usage().for_each(|usage| self.add(world, usage, tick));
    }

    fn add(&mut self, world: &World, usage: Usage<'_>, tick: u64) {
        let Usage { pool, capacity, high_water, dropped, .. } = usage;
        let has_faulted = matches!(world.fault(), Some(FrameError::Faulted { cause, .. })
            if matches!(cause.fault(), Fault::Full(full) if full.pool == pool));
        let has_overflowed = has_faulted || dropped > 0;
        if capacity == 0 && !has_overflowed {
            return;
        }
        let sizing = Sizing::of(world, pool, capacity);
        let peak = if has_overflowed { capacity } else { high_water };
        let is_fixed = sizing.is_fixed && !has_overflowed;
        let is_used = has_overflowed || (peak >= sizing.piece && !is_fixed);
        let wanted = match has_overflowed {
            // How much more it would have taken is not known.
            true => capacity.saturating_mul(2),
            false => peak.saturating_mul(100) / self.usable.max(1),
        };
        let spare = |wanted: usize| wanted.saturating_sub(sizing.base);
        let least = capacity.min(WORTH_SAVING / sizing.item_bytes.max(1));
        let need =
            is_used.then(|| rounded(spare(wanted.saturating_add(sizing.piece))).max(spare(least)));
        let most = self.needs.entry(sizing.method.clone()).or_default();
        *most = need.unwrap_or(0).max(*most);

        let pool = PoolBudget {
            name: pool.to_string(),
            peak,
            capacity,
            suggested: capacity,
            bytes: capacity.saturating_mul(sizing.item_bytes),
            tick,
            run: self.run,
            line: None,
            is_tight: is_used && peak as u128 * 100 >= capacity as u128 * self.usable as u128,
            is_fixed,
        };
        let found = Sighting { pool, sizing, need };
        match self.pools.iter_mut().find(|known| known.pool.name == found.pool.name) {
            Some(known) if found.rank() > known.rank() => *known = found,
            Some(_) => {}
            None => self.pools.push(found),
        }
    }

    /// Each pool that has a capacity, in the engine's order.
    pub fn pools(&self) -> impl Iterator<Item = PoolBudget> {
        self.pools.iter().map(|Sighting { pool, sizing: Sizing { method, base, .. }, need }| {
            let need = need.map(|_| self.needs[method]).filter(|need| base + need != pool.capacity);
            let Some(need) = need else { return pool.clone() };
            PoolBudget {
                suggested: base + need,
                line: Some(format!(".{method}({need})")),
                ..pool.clone()
            }
        })
    }
}

/// Rounds up to two significant digits, since a capacity is only an estimate.
fn rounded(count: usize) -> usize {
    count.next_multiple_of(10usize.pow(count.max(10).ilog10() - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_rounded_up_to_two_digits() {
        assert_eq!(
            [0, 7, 99, 100, 101, 1234, 99_001].map(rounded),
            [0, 7, 99, 100, 110, 1300, 100_000]
        );
    }
}
