//! How full each pool has been, what it costs, and what capacity to give it.

use std::collections::BTreeMap;

use precast_core::fault::{Pool, Usage};
use precast_core::schema::plain::Entity;

use crate::collision::Contact;
use crate::engine::Engine;
use crate::world::{Controller, World};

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
    /// The call on `Limits` that gives it the suggested capacity. A pool that was never used has none.
    pub line: Option<String>,
    /// Whether its peak is within the margin of its capacity.
    pub is_tight: bool,
    /// Whether it holds just what its level places, and has been given no room to grow.
    pub is_fixed: bool,
}

/// How a pool is sized.
struct Setting {
    /// The method of `Limits`, with its type.
    method: String,
    /// The capacity that it has when the method is given 0.
    base: usize,
    item_bytes: usize,
}

/// Follows the pools of one or more runs.
#[derive(Clone)]
pub struct Budget {
    /// The percentage of each capacity that should stay free.
    margin: usize,
    run: usize,
    /// Each pool, with its method, the base of its capacity, and the argument that its own peak asks for.
    pools: Vec<(PoolBudget, String, usize, usize)>,
    /// The largest argument that any world has needed for each method.
    needs: BTreeMap<String, usize>,
    /// The active world, and the sum of all peaks, when they were last looked at.
    seen: (u64, usize),
}

impl Budget {
    /// A budget that keeps `margin` percent of each pool free.
    pub fn new(margin: u8) -> Self {
        Self {
            margin: margin.min(100).into(),
            run: 0,
            pools: Vec::new(),
            needs: BTreeMap::new(),
            seen: (0, 0),
        }
    }

    /// Says that what follows is of another run.
    pub fn next_run(&mut self) {
        self.run += 1;
    }

    /// Looks at an engine. Call it after every tick.
    pub fn note(&mut self, engine: &Engine) {
        let world = engine.world();
        let seen = (world.content.world, engine.usage().map(|usage| usage.high_water).sum());
        if std::mem::replace(&mut self.seen, seen) == seen {
            return;
        }
        let tick = super::timeline::moment(engine);
        for replaced in engine.worlds().filter(|it| it.content.world != seen.0) {
            replaced.usage().for_each(|usage| self.add(replaced, usage, tick));
        }
        engine.usage().for_each(|usage| self.add(world, usage, tick));
    }

    fn add(
        &mut self,
        world: &World,
        Usage { pool, high_water: peak, capacity, .. }: Usage<'_>,
        tick: u64,
    ) {
        if capacity == 0 {
            return;
        }
        let Setting { method, base, item_bytes } = setting(world, pool, capacity);
        let usable = 100 - self.margin;
        let is_fixed = base == capacity && !grows(world, pool);
        let is_tight =
            peak > 0 && !is_fixed && peak as u128 * 100 >= capacity as u128 * usable as u128;
        let wanted = peak.saturating_mul(100) / usable.max(1) + 1;
        let need = if peak == 0 || is_fixed { 0 } else { rounded(wanted.saturating_sub(base)) };
        let most = self.needs.entry(method.clone()).or_default();
        *most = need.max(*most);

        let bytes = capacity.saturating_mul(item_bytes);
        let (name, run) = (pool.to_string(), self.run);
        let found = PoolBudget {
            name,
            peak,
            capacity,
            suggested: capacity,
            bytes,
            tick,
            run,
            line: None,
            is_tight,
            is_fixed,
        };
        let rank =
            |pool: &PoolBudget, need: usize| (pool.is_tight, !pool.is_fixed, need, pool.peak);
        match self.pools.iter_mut().find(|known| known.0.name == found.name) {
            Some(known) if rank(&found, need) > rank(&known.0, known.3) => {
                *known = (found, method, base, need)
            }
            Some(_) => {}
            None => self.pools.push((found, method, base, need)),
        }
    }

    /// Each pool that has a capacity, in the engine's order.
    pub fn pools(&self) -> impl Iterator<Item = PoolBudget> {
        self.pools.iter().map(|(pool, method, base, _)| {
            if pool.peak == 0 || pool.is_fixed {
                return pool.clone();
            }
            let need = self.needs[method];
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

/// Whether the game may fill a pool further than its level does, though it has no headroom.
fn grows(world: &World, pool: Pool<'_>) -> bool {
    let Pool::Kind(id) = pool else { return true };
    let kind = world.plan.model.kind(id).and_then(|kind| world.plan.spec.kinds.get(kind));
    kind.is_some_and(|kind| kind.extra_rows.is_some())
}

fn setting(world: &World, pool: Pool<'_>, capacity: usize) -> Setting {
    let (model, spec, limits) = (&*world.plan.model, &world.plan.spec, &world.plan.limits);
    let plain = |item_bytes| Setting { method: pool.setting().into(), base: 0, item_bytes };
    let typed = |name: &str, item_bytes| Setting {
        method: format!("{}::<{name}>", pool.setting()),
        ..plain(item_bytes)
    };
    let size_of_component = |at: usize| model.components()[at].value_record().size;
    let size_by_id = |id| model.component(id).map_or(0, size_of_component);
    let found = match pool {
        Pool::Kind(id) => Some(match model.kind(id).map(|at| (at, spec.kinds.get(at))) {
            Some((_, Some(kind))) if limits.is_fixed(kind.ty) => {
                Setting { method: format!("capacity::<{}>", kind.name), ..plain(kind.size) }
            }
            Some((at, Some(kind))) => {
                let placed = world.level().entities_by_kind().nth(at).unwrap_or(0);
                Setting { base: kind.needed(world.level(), placed), ..typed(kind.name, kind.size) }
            }
            untyped => {
                let at = untyped.map(|(at, _)| at);
                let components = at.iter().flat_map(|&at| &model.kinds()[at].components);
                Setting {
                    method: "kindless_headroom".into(),
                    base: capacity.saturating_sub(limits.untyped_rows(at.unwrap_or(0), 0)),
                    item_bytes: components.map(|&it| size_of_component(it)).sum(),
                }
            }
        }),
        Pool::Events(name) => spec
            .events
            .iter()
            .find(|it| it.name == name)
            .map(|it| typed(name, it.size.saturating_mul(limits.ticks_per_frame as usize))),
        Pool::Timers(id) => {
            spec.timers.iter().find(|it| it.id == id).map(|it| typed(it.name, it.size))
        }
        Pool::Orders(id) => spec
            .orders
            .iter()
            .find(|it| it.id == id)
            .map(|it| typed(it.name, it.size * limits.players)),
        Pool::List(id) => spec.lists.iter().find(|it| it.id == id).map(|it| {
            let headroom = limits.list_headroom(it.ty).unwrap_or(it.headroom);
            Setting { base: capacity.saturating_sub(headroom), ..typed(it.name, size_by_id(id)) }
        }),
        Pool::Additions(id) => Some(plain(size_by_id(id) + size_of::<u32>())),
        Pool::Staging | Pool::Scratch => Some(plain(1)),
        Pool::Controllers => Some(plain(size_of::<Controller>())),
        Pool::Contacts => Some(plain(size_of::<Contact>())),
        Pool::DrawItems => spec.draw.as_ref().map(|it| plain(it.size * limits.draw_lists)),
        Pool::Instances => Some(plain(size_of::<precast_core::storage::Instance>())),
        Pool::OrderEntities => Some(plain(size_of::<Entity>() * limits.players)),
        _ => None,
    };
    // What is left holds an entity for each item.
    found.unwrap_or_else(|| plain(size_of::<Entity>()))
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
