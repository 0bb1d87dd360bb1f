//! What a world reports of its time and memory.

use std::time::Duration;

use precast::Pool;
use precast::prelude::*;
use precast_tests::voyage::{self, Mark};

use crate::support::TICK;

#[test]
fn each_system_is_timed_by_the_hosts_clock_and_each_pool_reports_its_use() {
    thread_local!(static NOW: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });
    fn slow(t: &mut Tick) -> Result<(), Fault> {
        Ok(NOW.set(NOW.get() + [5, 9, 2][t.number as usize]))
    }
    let limits = Limits::default().timings_by(|| Duration::from_millis(NOW.get()));
    let (mut engine, _) = voyage::engine(&voyage::game().system(slow), limits);
    engine.frame(2 * TICK, &[]).unwrap();
    let timings = engine.world().timings().iter().map(|timing| {
        (
            timing.name.rsplit("::").next().unwrap(),
            timing.calls,
            [timing.last, timing.worst, timing.total].map(|time| time.as_millis()),
        )
    });
    let idle = |name| (name, 3, [0; 3]);
    assert!(timings.eq([
        idle("timers"),
        idle("sail"),
        idle("hierarchy"),
        idle("collision"),
        ("slow", 3, [2, 9, 16])
    ]));

    engine.draw::<Mark>().unwrap();
    let used = |pool| {
        engine
            .usage()
            .find(|usage| usage.pool == pool)
            .map(|usage| (usage.high_water, usage.capacity))
    };
    let pools = [Pool::Timers("bell"), Pool::Contacts, Pool::DrawItems, Pool::Controllers];
    // The world can hold 12 bodies, which can make 66 pairs.
    assert_eq!(pools.map(used), [(1, 64), (2, 66), (4, 13), (0, 7)].map(Some));
}

#[test]
fn a_game_pays_nothing_for_each_entity_for_parts_that_it_does_not_use() {
    use precast_tests::things::{self, Stone};
    let beyond_components = |stones| {
        let memory = things::engine(
            &things::game(0),
            Limits::default().capacity::<Stone>(stones).staging(0),
        )
        .world()
        .memory();
        memory.total() - memory.components
    };
    // Each entity costs 8 bytes for its slot, 4 for its row's slot number, and 3 bits for masks, marks and digests.
    let each = (beyond_components(2 * 4096) - beyond_components(4096)) as f64 / 4096.0;
    assert!((12.0..12.5).contains(&each), "{each}");
}

#[test]
fn a_world_holds_as_many_probes_as_its_limit_and_a_name_replaces_its_own() {
    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default().probes(1));
    let add_probes = |world: &mut precast::Edit| {
        world.play.probe("first", |_| 1.0)?;
        world.play.probe("first", |_| 2.0)?;
        Ok(world.play.probe("second", |_| 3.0).unwrap_err())
    };
    let full = engine.edit(add_probes).unwrap();
    assert_eq!((full.pool, full.pool.setting(), full.capacity), (Pool::Probes, "probes", 1));
    assert!(engine.probes().eq([("first", 2.0)]));
}
