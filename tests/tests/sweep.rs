//! Fails each allocation, recipe and asset of a load in turn. The active world is untouched, no effect
//! escapes, and nothing leaks.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use precast::prelude::*;
use precast::{
    Destination, InstanceId, LoadError, Missing, Notice, Placed, RestoreError, RestoreStatus,
    Stage, Ticket,
};
use precast_core::catalog::restore::RestoredPack;
use precast_tests::allocator::{Counting, live_bytes, refusing, run_alone};
use precast_tests::voyage::{self, Dock, Hail, RECIPES_LEFT};
use precast_tests::{Content, rooms, workshop};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Counts the notices that a failed load must not send, which are all but those of its stages and assets.
static EFFECTS: AtomicUsize = AtomicUsize::new(0);

type Request<'a> = &'a dyn Fn(&mut Engine) -> Ticket;

fn until_ready(engine: &mut Engine, dock: &mut Dock) -> Result<(), LoadError> {
    while engine.loading().is_some_and(|progress| progress.stage != Stage::ReadyToActivate) {
        engine.maintain(dock)?;
    }
    Ok(())
}

/// Calls `attempt` with 0, 1, 2 and so on, until it reports that it injected no fault. Returns the number of faults.
fn sweep(
    start: &dyn Fn() -> (Engine, Dock),
    request: Request<'_>,
    mut attempt: impl FnMut(usize, &mut Engine, &mut Dock) -> (Result<(), LoadError>, bool),
) -> usize {
    for n in 0.. {
        let empty = live_bytes();
        let (mut engine, mut dock) = start();
        let (mut twin, _) = start();
        engine.subscribe(|notice| {
            EFFECTS.fetch_add(
                usize::from(!matches!(notice, Notice::Stage { .. } | Notice::AssetSkipped { .. })),
                SeqCst,
            );
        });
        let before = (engine.hash(), engine.memory(), dock.keys(), EFFECTS.load(SeqCst));
        let ticket = request(&mut engine);
        let (result, injected) = attempt(n, &mut engine, &mut dock);
        if result.is_ok() {
            assert!(engine.cancel(ticket));
            engine.maintain(&mut dock).unwrap();
        } else {
            assert_eq!(engine.stage(ticket), Some(Stage::Failed));
        }
        assert_eq!(
            (engine.hash(), engine.memory(), dock.keys(), EFFECTS.load(SeqCst)),
            before,
            "fault {n}"
        );
        assert_eq!(
            [&mut engine, &mut twin].map(|engine| engine.step(&[]).map(|_| engine.hash())),
            [Ok(twin.hash()); 2]
        );

        // With the fault gone, the same request succeeds.
        request(&mut engine);
        assert!(engine.activate(&mut dock).unwrap().swapped);
        engine.close(&mut dock).unwrap();
        assert_eq!(dock.keys(), [""; 0]);
        drop((twin, dock, before, result));
        // The first round fills the standard library's own caches.
        assert!(n == 0 || live_bytes() == empty, "fault {n} leaked");
        if !injected {
            return n;
        }
    }
    unreachable!()
}

fn sweep_allocations(start: &dyn Fn() -> (Engine, Dock), request: Request<'_>) -> usize {
    let counts = [false, true].map(|persistently| {
        sweep(start, request, |n, engine, dock| {
            let (result, refused) = refusing(n, persistently, || until_ready(engine, dock));
            assert_eq!(
                matches!(result, Err(LoadError::OutOfMemory(_))),
                refused,
                "allocation {n}: {result:?}"
            );
            (result, refused)
        })
    });
    assert_eq!(counts[0], counts[1]);
    counts[0]
}

fn every_allocation() {
    let game = voyage::game();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("next.pack");
    let bytes = voyage::bytes(&game, 3, 100);
    std::fs::write(&path, voyage::bytes(&game, 5, 50)).unwrap();
    let one_thread = Limits::default().threads(1).with_feed().with_timings();
    for limits in
        [one_thread.clone(), one_thread.clone().load_slice(2000), one_thread.load_in_background()]
    {
        let start = || {
            let pack = Pack::from_bytes(bytes.clone()).unwrap();
            let mut dock = Dock::default();
            let mut engine = Engine::start(&game, pack, None, limits.clone())
                .unwrap()
                .finish(&mut dock)
                .unwrap();
            engine.step(&[]).unwrap();
            (engine, dock)
        };
        let travel = sweep_allocations(&start, &|engine| engine.load("harbour").unwrap());
        let reload = sweep_allocations(&start, &|engine| engine.reload(&*path));
        assert!(travel > 50 && reload > travel, "{travel} and {reload} allocations");
    }
}

/// The workshop's content adds every field type, inheritance, sparse components and rules to the sweep.
fn every_allocation_of_the_workshop() {
    let game = workshop::game();
    let bytes = Content::workshop().bytes();
    let pack = || Pack::from_bytes(bytes.clone()).unwrap();
    let start =
        || (Engine::new(&game, pack(), Limits::default().threads(1)).unwrap(), Dock::default());
    let start = || {
        let (mut engine, dock) = start();
        engine.step(&[]).unwrap();
        (engine, dock)
    };
    assert!(sweep_allocations(&start, &|engine| engine.reload(pack())) > 50);
}

/// The colony adds buffers, caches and live grids, and the town lists, reverse links and reactions.
fn every_allocation_of_the_colony_and_the_town() {
    for engine in [precast_tests::colony::engine, precast_tests::town::engine] {
        let start = || {
            let mut engine = engine(Limits::default().threads(1).checkpoints(1));
            engine.step(&[]).unwrap();
            (engine, Dock::default())
        };
        assert!(sweep_allocations(&start, &|engine| engine.load("beyond").unwrap()) > 30);
    }
}

fn every_recipe() {
    let game = voyage::game();
    let start = || voyage::engine(&game, Limits::default().threads(1));
    let failed = sweep(&start, &|engine| engine.load("reef").unwrap(), |n, engine, dock| {
        RECIPES_LEFT.store(n, SeqCst);
        let result = until_ready(engine, dock);
        RECIPES_LEFT.store(usize::MAX, SeqCst);
        let refused = matches!(&result, Err(LoadError::Recipe { entity, .. }) if *entity == format!("ship-{n}"));
        assert_eq!(refused, result.is_err());
        (result, refused)
    });
    assert_eq!(failed, 3);
}

fn every_asset() {
    let game = voyage::game();
    let start = || voyage::engine(&game, Limits::default().threads(1));
    let request = |engine: &mut Engine| engine.load_from(voyage::pack(&game, 5), "reef");
    let failed = sweep(&start, &request, |n, engine, dock| {
        dock.successes = n;
        dock.delay = 2;
        let result = until_ready(engine, dock);
        let injected = dock.successes > n;
        dock.successes = usize::MAX;
        assert_eq!(matches!(result, Err(LoadError::Asset { .. })), injected);
        (result, injected)
    });
    assert_eq!(failed, 2);
}

fn ten_thousand_restarts_leave_memory_flat_and_every_old_handle_dead() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default().threads(1));
    let mut handles = Vec::with_capacity(10_000);
    let mut bytes = None;
    for _ in 0..10_000 {
        let ship = engine.world().find("ship-0").unwrap();
        let job = engine.world().job();
        handles.push(engine.world().handle(ship));
        engine.restart();
        engine.activate(&mut dock).unwrap();
        assert!(engine.events::<Hail>().eq(&[Hail::Leaving, Hail::Arrived]));
        assert_eq!(engine.world().find("ship-0"), Ok(ship));
        assert_eq!(engine.world().resolve(*handles.last().unwrap()), Err(Missing::OtherWorld));
        assert_eq!(engine.world().accept(job.finish(())), None);
        engine.maintain(&mut dock).unwrap();
        assert_eq!(*bytes.get_or_insert(live_bytes()), live_bytes());
    }
    assert!(handles.iter().all(|&handle| engine.world().resolve(handle).is_err()));
    assert_eq!((voyage::log(&engine), dock.begun), ((10_001, 10_000), 5));
}

/// Fails a restore at each step in turn, and returns the number of steps.
///
/// `inject` runs the restore with step `n` set to fail, and returns whether the restore reached that step.
fn sweep_restore(status: RestoreStatus, inject: impl Fn(usize, &mut dyn FnMut()) -> bool) -> usize {
    let game = rooms::game();
    let record = rooms::ring(5, 500).to_string();
    let schema = rooms::schema();
    let bytes = rooms::content(&game).bytes();
    let start = || {
        let pack = Pack::from_bytes(bytes.clone()).unwrap();
        Engine::new(&game, pack, Limits::default().threads(1)).unwrap()
    };
    let mut twin = start();
    rooms::restore(&mut twin, &record, &schema, 1).unwrap();
    for n in 0.. {
        let mut engine = start();
        let mut outcome = RestoreStatus::Success;
        let before = rooms::state(&engine);
        let injected = inject(n, &mut || {
            outcome = RestoreStatus::of(&rooms::restore(&mut engine, &record, &schema, 1));
        });
        if !injected {
            assert_eq!(outcome, RestoreStatus::Success);
            return n;
        }
        assert_eq!((outcome, rooms::state(&engine)), (status, before), "fault {n}");
        rooms::restore(&mut engine, &record, &schema, 1).unwrap();
        assert_eq!(rooms::state(&engine), rooms::state(&twin), "fault {n}");
    }
    unreachable!()
}

fn every_recipe_of_a_restore() {
    let failed = sweep_restore(RestoreStatus::Malformed, |n, restore| {
        rooms::RECIPES_LEFT.store(n, SeqCst);
        restore();
        rooms::RECIPES_LEFT.store(usize::MAX, SeqCst);
        n < 5
    });
    assert_eq!(failed, 5);
}

/// A destination, the number of allocations that it is granted, and whether it has been refused one.
struct Starved<D>(D, usize, bool);

impl<D: Destination> Destination for Starved<D> {
    fn catalog(&self) -> &Catalog {
        self.0.catalog()
    }

    fn receive(
        &mut self,
        restored: RestoredPack,
        instance: InstanceId,
    ) -> Result<Placed, RestoreError> {
        let (result, refused) = refusing(self.1, true, || self.0.receive(restored, instance));
        self.2 = refused;
        result
    }
}

fn every_allocation_of_a_restore() {
    // The compiler reserves its peak memory first, and that is its only allocation that may fail.
    let at_once = |n, restore: &mut dyn FnMut()| refusing(n * 1_000_000, true, restore).1;
    assert_eq!(sweep_restore(RestoreStatus::OutOfMemory, at_once), 1);

    let record = rooms::ring(5, 500).to_string();
    let schema = rooms::schema();
    let mut engine = rooms::engine(&rooms::game(), Limits::default());
    let assets = &mut ();
    let before = rooms::state(&engine);
    let failed = (0..).take_while(|&n| {
        let id = InstanceId::numbered(1);
        let mut world = Starved(engine.destination(assets), n, false);
        let result = precast_build::restore(record.as_bytes(), schema.as_bytes(), id, &mut world);
        let refused = world.2;
        drop(world);
        let status = if refused { RestoreStatus::OutOfMemory } else { RestoreStatus::Success };
        assert_eq!(
            (RestoreStatus::of(&result), rooms::state(&engine) == before),
            (status, refused)
        );
        refused
    });
    assert!(failed.count() > 5);
}

fn main() {
    run_alone(
        "sweep",
        &[
            ("every_allocation", every_allocation),
            ("every_allocation_of_the_workshop", every_allocation_of_the_workshop),
            (
                "every_allocation_of_the_colony_and_the_town",
                every_allocation_of_the_colony_and_the_town,
            ),
            ("every_recipe", every_recipe),
            ("every_asset", every_asset),
            ("every_recipe_of_a_restore", every_recipe_of_a_restore),
            ("every_allocation_of_a_restore", every_allocation_of_a_restore),
            ("restarts", ten_thousand_restarts_leave_memory_flat_and_every_old_handle_dead),
        ],
    );
}
