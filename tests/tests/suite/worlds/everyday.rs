//! When systems run and what they are called, and the small things that every game needs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use precast::glam::{DVec3, IVec2, Mat3, Mat4};
use precast::prelude::*;
use precast::{FrameError, InstanceId, Missing};
use precast_tests::Content;
use precast_tests::things::{self, Heat, Number, ember, stone};
use serde_json::json;

use crate::support::through_bytes;

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Runs(u64);

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Night(bool);

#[test]
fn a_system_runs_when_it_is_due_and_its_conditions_hold_and_keeps_its_name() {
    let game = Game::new("clock")
        .resource(Runs(0))
        .resource(Night(false))
        .system(|t| Ok(t.resources.get_mut::<Night>().0 = t.number >= 4))
        .system(|t| {
            let (runs, night) = t.resources.fetch::<(&mut Runs, &Night)>();
            runs.0 |= u64::from(night.0) << t.number;
            if t.number > 12 { Err(Fault::Game("dawn")) } else { Ok(()) }
        })
        .every(3, 2)
        .when(|t| t.resources.get::<Night>().0)
        .named("prowl");
    let mut engine = Engine::empty(&game, Limits::default().with_timings()).unwrap();
    (0..14).for_each(|_| _ = engine.step(&[]).unwrap());
    assert_eq!(engine.world().resources().get::<Runs>().0, 1 << 5 | 1 << 8 | 1 << 11);
    let timing = engine.world().timings()[1];
    assert_eq!((timing.name, timing.calls), ("prowl", 3));
    assert!(matches!(engine.step(&[]), Err(FrameError::Faulted { system: "prowl", tick: 14, .. })));
}

#[test]
#[should_panic(expected = "`every` must follow the system that it is about")]
fn a_schedule_for_what_is_no_system_is_refused() {
    _ = Game::new("clock").system(|_| Ok(())).collision(precast::Collision::default()).every(2, 0);
}

#[test]
#[should_panic(expected = "names one type twice")]
fn one_resource_cannot_be_borrowed_twice() {
    let mut engine =
        Engine::empty(&Game::new("clock").resource(Runs(0)), Limits::default()).unwrap();
    _ = engine.edit(|world| Ok(_ = world.resources.fetch::<(&mut Runs, &Runs)>()));
}

#[test]
fn a_lookup_that_aliases_a_query_fails_its_system_even_if_that_goes_on() {
    let game = things::game(8).system(|t| {
        let (embers, others) = t.entities.split::<(Entity, &mut Heat)>();
        embers.for_each(|(ember, _)| _ = others.get::<Heat>(ember));
        Ok(())
    });
    let mut engine = Engine::empty(&game.named("warm"), Limits::default()).unwrap();
    engine.step(&[]).unwrap();
    let first =
        engine.edit(|world| Ok(world.commands.spawn_batch([ember(1), ember(2)])?.at(0))).unwrap();
    let Err(FrameError::Faulted { system: "warm", cause, .. }) = engine.step(&[]) else { panic!() };
    assert_eq!(cause.fault(), Missing::Borrowed(first, "heat").into());
}

#[test]
fn an_entity_is_despawning_from_the_first_despawn_until_the_commit() {
    let mut engine =
        Engine::empty(&things::game(8), Limits::default().headroom::<things::Stone>(200)).unwrap();
    let all = engine
        .edit(|world| Ok(Vec::from_iter(world.commands.spawn_batch((0..200).map(stone))?.iter())))
        .unwrap();
    let kill = |world: &mut precast::Edit| {
        for (at, &entity) in all.iter().enumerate().take(150) {
            assert!(!world.commands.is_despawning(entity) && world.commands.despawn(entity));
            assert!(all[..=at].iter().all(|&earlier| world.commands.is_despawning(earlier)));
        }
        Ok(())
    };
    engine.edit(kill).unwrap();
    assert!(
        !engine.edit(|world| Ok(all.iter().any(|&it| world.commands.is_despawning(it)))).unwrap()
    );
    assert_eq!(engine.world().entities().read::<&Number>().count(), 50);
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(transform)]
#[repr(C)]
struct Orbit {
    position: DVec3,
    #[precast(range = -9..=9, default = IVec2::NEG_ONE)]
    sector: IVec2,
    #[precast(default = Mat4::IDENTITY)]
    pose: Mat4,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[repr(C)]
struct Ship {
    inertia: Mat3,
    wingman: Maybe<Entity>,
}

#[derive(Clone, Copy, Kind)]
#[precast(name = "ship")]
struct Vessel(Orbit, Ship);

#[test]
fn integer_and_double_vectors_and_matrices_are_authored_placed_saved_and_printed() {
    let game = Game::new("fleet").kind::<Vessel>(1).instances(1);
    let ship = json!({ "inertia": [[1, 2, 3], [0, 1, 0], [0, 0, 1]], "wingman": "a" });
    let entity = json!({ "id": "a", "kind": "ship", "transform": { "position": [1e15, 0.5, 0] }, "properties": ship });
    let mut engine =
        Engine::new(&game, Content::of(&game, json!([entity])).pack(), Limits::default()).unwrap();
    engine.place("main", InstanceId::numbered(1), Vec3::new(1.0, 0.0, 2.0), &mut ()).unwrap();
    engine.load_save(&through_bytes(&engine));
    engine.activate(&mut ()).unwrap();

    let entities = engine.world().entities();
    let (copy, &orbit, ship) =
        entities.read::<(Entity, &Orbit, &Ship)>().into_iter().last().unwrap();
    let position = DVec3::new(1e15 + 1.0, 0.5, 2.0);
    assert_eq!(orbit, Orbit { position, sector: IVec2::NEG_ONE, pose: Mat4::IDENTITY });
    assert_eq!(ship.inertia.x_axis, Vec3::new(1.0, 2.0, 3.0));
    let shown = engine.world().show(copy);
    assert!(
        shown.starts_with("1v1 (a): ship\n  orbit: {") && shown.ends_with("\"1v1 (a)\"}"),
        "{shown}"
    );
    assert_eq!(engine.world().show(Entity::NONE), "none is not alive");
}

#[test]
fn a_system_that_skips_ticks_cannot_read_what_only_one_tick_sees() {
    type Read = fn(&mut Tick) -> usize;
    let orders: Read = |t| t.input.orders::<Runs>().count();
    let reactions: Read = |t| t.reactions.events::<Night>().len();
    let events: Read = |t| t.events.read::<Night>().len();
    for (read, what) in [(orders, "orders"), (reactions, "reactions"), (events, "events")] {
        let system = move |t: &mut Tick| Ok(_ = read(t));
        let game = || Game::new("clock").order::<Runs>(1).track_event::<Night>(1);
        let beside = game().system(|_| Ok(())).every(2, 0).system(system).every(1, 0);
        Engine::empty(&beside, Limits::default()).unwrap().step(&[]).unwrap();

        let mut engine =
            Engine::empty(&game().system(system).every(2, 0), Limits::default()).unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| _ = engine.step(&[]))).unwrap_err();
        assert!(
            panic.downcast_ref::<String>().unwrap().contains(&format!("would miss the {what}"))
        );
    }
}
