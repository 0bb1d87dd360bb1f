//! Neither the instruction set nor the host's floating-point mode changes a result. tests/golden tries other targets.

#[path = "../../../golden/src/host_mode.rs"]
mod host_mode;

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use host_mode::in_odd_mode;
use precast::glam::{Quat, Vec4};
use precast::prelude::*;
use precast::{Edit, Executor, Pad, Playback, Save, SmallList, Tagged};
use precast_tests::things::{self, Ember, Heat, Number, Shiny};
use precast_tests::{Content, bustle, rooms};
use serde_json::json;

#[test]
fn a_dot_product_is_summed_from_left_to_right() {
    // SSE2 adds `x + z` to `y + w` and gives 2. NEON adds `x + y` to `z + w` and gives 0.
    assert_eq!(black_box(Vec4::new(1e8, 1.0, -1e8, 1.0)).dot(Vec4::ONE), 1.0);
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(C)]
struct Joint {
    length: f32,
    _pad: Pad<12>,
    rest: Quat,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
enum Paint {
    Bare,
    Tinted { coats: u8, tint: Vec4 },
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Rig {
    bones: List<Joint>,
    _pad: Pad<4>,
    root: Joint,
    tail: Maybe<Joint>,
    poses: SmallList<Quat, 2>,
    paint: Tagged<Paint>,
}

#[derive(Clone, Copy, Kind)]
struct Puppet(Rig);

/// Rust aligns scalar glam's `Quat` to 4 bytes, and a pack aligns it to 16.
#[test]
fn a_quat_lies_as_a_pack_has_it_wherever_it_is_held() {
    let game = Game::new("puppets").kind::<Puppet>(0);
    let written = |length: u8| json!({ "length": length, "rest": [0, 1, 0, 0] });
    let rig = json!({
        "bones": [written(1), written(2)], "root": written(3), "tail": written(4),
        "poses": [[0, 0, 0, 1]], "paint": { "type": "tinted", "coats": 2, "tint": [1, 2, 3, 4] },
    });
    let content =
        Content::of(&game, json!([{ "id": "a", "kind": "puppet", "components": { "rig": rig } }]));
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    let save = Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap();
    engine.load_save(&save);
    engine.activate(&mut ()).unwrap();

    let world = engine.world();
    let rig = *world.entities().get::<Rig>(world.find("a").unwrap()).unwrap();
    let joint =
        |length| Joint { length, _pad: Pad::ZERO, rest: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0) };
    assert_eq!(world.revision()[rig.bones], [joint(1.0), joint(2.0)]);
    assert_eq!(rig.root, joint(3.0));
    assert_eq!(rig.tail.get(), Some(joint(4.0)));
    assert_eq!(*rig.poses, [Quat::IDENTITY]);
    assert_eq!(rig.paint.get(), Paint::Tinted { coats: 2, tint: Vec4::new(1.0, 2.0, 3.0, 4.0) });
}

/// The bits of a subnormal result. Flushing to zero would make them 0, and rounding towards zero one less.
const SUBNORMAL: u32 = 0x002a_aaab;

fn subnormal() -> f32 {
    black_box(f32::MIN_POSITIVE) / 3.0
}

/// Enough entities for several chunks, and for recipes to be shared between threads.
const CROWD: u32 = 100_000;

fn all_are_subnormal(engine: &Engine) -> bool {
    let entities = engine.world().entities();
    let heats = Vec::from_iter(entities.read::<&Heat>());
    !heats.is_empty() && heats.iter().all(|heat| heat.0.to_bits() == SUBNORMAL)
}

/// Gives all the work to another thread, which is in the odd mode.
struct OddThread;

impl Executor for OddThread {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| _ = scope.spawn(|| in_odd_mode(job)));
    }
}

#[test]
fn systems_run_in_the_standard_mode_on_every_thread() {
    let game = things::game(CROWD as usize).system(|t: &mut Tick| {
        Ok(t.entities.query::<&mut Heat>().par_for_each(|heat| heat.0 = subnormal()))
    });
    let limits = Limits::default;
    for limits in [limits().threads(1), limits().threads(3), limits().executor(Arc::new(OddThread))]
    {
        in_odd_mode(|| {
            let mut engine = things::engine(&game, limits);
            things::fill(&mut engine, 0, CROWD);
            engine.step(&[]).unwrap();
            assert!(all_are_subnormal(&engine));
        });
    }
}

#[test]
fn populate_steps_and_edits_run_in_the_standard_mode() {
    fn spawn(world: &mut Edit) -> Result<(), Fault> {
        Ok(_ = world.commands.spawn(Ember(Heat(subnormal()), Shiny, Number(0)))?)
    }
    in_odd_mode(|| {
        let mut engine = things::engine(&things::game(2).populate(spawn), Limits::default());
        engine.edit(spawn).unwrap();
        assert_eq!(engine.world().living(), 2);
        assert!(all_are_subnormal(&engine));
    });
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Wick([u32; 4]);

#[derive(Clone, Copy, Kind)]
#[precast(recipe = light)]
struct Candle(Wick, Heat);

fn light(Candle(_, heat): &mut Candle, _: &Catalog) -> Result<(), Fault> {
    Ok(heat.0 = subnormal())
}

#[test]
fn recipes_run_in_the_standard_mode_on_every_thread() {
    let game = Game::new("candles").kind::<Candle>(0);
    let mut level = precast::LevelBuilder::new("hall");
    for number in 0..CROWD {
        level.place(&format!("c{number}"), Candle(Wick([0; 4]), Heat(0.0)));
    }
    let mut pack = game.pack_builder("candles").unwrap();
    pack.add_level(level);
    let pack = pack.finish().unwrap();
    for limits in [Limits::default().threads(1), Limits::default().executor(Arc::new(OddThread))] {
        let pack = Pack::from_bytes(pack.clone()).unwrap();
        assert!(all_are_subnormal(&in_odd_mode(|| Engine::new(&game, pack, limits).unwrap())));
    }
}

#[test]
fn the_hosts_mode_comes_back_after_a_fault_and_after_a_panic() {
    let faulty = things::game(1).system(|_: &mut Tick| Err(Fault::Game("no")));
    let mut engine = things::engine(&faulty, Limits::default());
    in_odd_mode(|| engine.step(&[])).unwrap_err();

    let panicky = things::game(1).system(|_: &mut Tick| panic!("no"));
    let mut engine = things::engine(&panicky, Limits::default());
    in_odd_mode(|| catch_unwind(AssertUnwindSafe(|| engine.step(&[])))).unwrap_err();
}

#[test]
fn a_subnormal_input_is_recorded_under_a_host_that_flushes() {
    let game = things::game(1);
    let mut engine = things::engine(&game, Limits::default());
    engine.start_recording(1).unwrap();
    for bits in [0, SUBNORMAL, 0] {
        let input = Input::default().axis(0, f32::from_bits(bits));
        in_odd_mode(|| engine.step(&[input])).unwrap();
    }
    let replay = engine.finish_recording().unwrap();
    let revision = engine.world().revision();
    let mut playback = Playback::new(&game, revision, &replay, Limits::default(), &mut ()).unwrap();
    while playback.advance(&mut ()).unwrap() {}
    assert_eq!(playback.engine().hash(), engine.hash());
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Dust {
    #[precast(default = 1e-40)]
    mass: f32,
    size: f32,
}

#[derive(Clone, Copy, Kind)]
struct Mote(Dust);

#[test]
fn content_compiles_to_the_same_bytes_in_any_mode() {
    let game = || Game::new("dust").kind::<Mote>(0);
    let motes = |count: usize| {
        let mote = |n| json!({ "id": format!("m{n}"), "kind": "mote", "components": { "dust": { "size": 0.1 } } });
        json!(Vec::from_iter((0..count).map(mote)))
    };
    // Several levels are compiled on the pool's threads, and so is one that is large.
    for counts in [&[1][..], &[1, 1], &[20_000]] {
        let content = Content::of(&game(), json!([]));
        for (id, &count) in ["main", "other"].into_iter().zip(counts) {
            let level = precast_tests::level(id, motes(count));
            content.write(format!("levels/{id}.json"), level.to_string());
        }
        let compile = || {
            let compiler = precast_build::Compiler::new(content.root());
            compiler.game(game().model().unwrap(), "").compile().unwrap().pack
        };
        let in_odd_pool = rayon::ThreadPoolBuilder::new()
            .num_threads(2)
            .build_scoped(|thread| in_odd_mode(|| thread.run()), |pool| pool.install(compile));
        assert!(in_odd_pool.unwrap() == Some(content.bytes()), "{counts:?}");
    }
}

#[test]
fn a_record_is_restored_to_the_same_world_in_any_mode() {
    let mut record = rooms::ring(3, 500);
    record["entities"][0]["components"]["place"]["position"][0] = json!(0.1);
    let record = record.to_string();
    let schema = rooms::schema();
    let restored = || {
        let mut engine = rooms::engine(&rooms::game(), Limits::default());
        rooms::restore(&mut engine, &record, &schema, 1).unwrap();
        engine.hash()
    };
    assert_eq!(in_odd_mode(restored), restored());
}

#[test]
fn a_query_in_the_hosts_mode_leaves_an_index_that_ticks_can_use() {
    let [plain, asked] = [false, true].map(|asks| {
        let mut engine = bustle::engine(2000, Limits::default().threads(1).checkpoints(1));
        engine.step(&[bustle::mood(1)]).unwrap();
        let checkpoint = engine.capture().unwrap();
        // This forgets every index, so that the next query builds one.
        engine.roll_back(checkpoint).unwrap();
        let space = engine.world().space();
        if asks {
            in_odd_mode(|| _ = space.at_point::<1>(Vec2::ZERO, u32::MAX));
        }
        let points = (0..4000).map(|seed| bustle::eighths(&mut precast::Rng::new(seed), 40.0));
        Vec::from_iter(points.map(|at| space.at_point::<0>(at, u32::MAX).total()))
    });
    assert!(plain == asked && plain.iter().sum::<usize>() > 500);
}
