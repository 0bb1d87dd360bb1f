//! The siege game: a win, losses, each rule, its mod, and its battle by every route to one hash.

use precast::prelude::*;
use precast::{Playback, Revision, Save};
use precast_tests::commander::{self, Ambition};
use precast_tests::{Content, SIEGE_MOD};
use siege::balance::{Breed, Design, Goods};
use siege::buildings::Stock;
use siege::fog::Fog;
use siege::map::{Ground, Map, Occupant};
use siege::orders::{Plan, Task, Tasks, Train, Verb};
use siege::parts::*;
use siege::waves::{self, WavesSent};

fn start(content: &Content, level: &str, limits: Limits) -> Engine {
    Engine::at_level(&siege::game(), content.pack(), level, limits).unwrap()
}

/// The outpost, with one wave that does not come for an hour.
fn at_peace(content: &Content) -> Engine {
    content.write(
        "waves.json",
        r#"[{ "at": 3600, "bands": [{ "breed": "grunt", "count": 50, "from": "north" }] }]"#,
    );
    start(content, "outpost", Limits::default().threads(1))
}

fn run(engine: &mut Engine, ticks: u64) {
    (0..ticks).for_each(|_| _ = engine.step(&[]).unwrap());
}

/// Runs until something holds, and fails if that takes more than these seconds.
#[track_caller]
fn until(engine: &mut Engine, seconds: u64, holds: impl Fn(&Engine) -> bool) {
    let has_held = (0..60 * seconds).any(|_| (run(engine, 1), holds(engine)).1);
    assert!(has_held, "it did not happen in {seconds} s");
}

fn all<K: Kind>(engine: &Engine) -> Vec<Entity> {
    engine.world().entities().read::<(Entity, OfKind<K>)>().into_iter().map(|it| it.0).collect()
}

/// A place, from the keep.
fn spot(engine: &Engine, x: f32, y: f32) -> Vec2 {
    waves::keep(&engine.world().entities(), engine.world().revision()).unwrap().0 + Vec2::new(x, y)
}

fn place(engine: &Engine, entity: Entity) -> Vec2 {
    engine.world().entities().get::<Place>(entity).unwrap().position
}

fn stock(engine: &Engine) -> Goods {
    engine.world().resources().get::<Stock>().0
}

fn cell<T: Record>(engine: &Engine, at: Vec2) -> T {
    engine.world().buffers().get::<T>()[Map::of(engine.world().level()).cell(at)]
}

fn breed(engine: &Engine, id: &str) -> Def<Breed> {
    engine.world().revision().table().find(id).unwrap()
}

fn plan(engine: &mut Engine, design: &str, from: Vec2, to: Vec2) {
    let design = engine.world().revision().table::<Design>().find(design).unwrap();
    engine.send(0, Plan { design, from, to }, &[]).unwrap();
}

fn spawn(engine: &mut Engine, id: &str, at: Vec2) -> Entity {
    let breed = breed(engine, id);
    engine.edit(|world| spawn_unit(&mut world.commands, world.catalog, breed, at, 0)).unwrap()
}

fn remove<K: Kind>(engine: &mut Engine) {
    let entities = all::<K>(engine);
    engine.edit(|world| Ok(world.commands.despawn_batch(entities))).unwrap();
}

/// Whether the players won, and how many waves had come by then.
fn play_out(ambition: Option<Ambition>) -> (bool, u32) {
    let mut engine = start(&Content::siege(), "outpost", Limits::default().threads(1));
    loop {
        assert!(engine.ticks() < 8 * 60 * 60, "the game does not end");
        ambition.into_iter().for_each(|ambition| commander::play(&mut engine, ambition));
        run(&mut engine, 1);
        if let Some(has_won) = waves::outcome(engine.world()) {
            return (has_won, engine.world().resources().get::<WavesSent>().0);
        }
    }
}

#[test]
fn a_whole_game_is_won_by_building_all_the_time() {
    assert_eq!(play_out(Some(commander::KEEN)), (true, 6));
}

#[test]
fn a_whole_game_is_lost_by_doing_nothing_or_too_little() {
    assert_eq!(play_out(None), (false, 2));
    assert_eq!(play_out(Some(Ambition { workers: 5, towers: 3, soldiers: 0 })), (false, 4));
}

#[test]
fn workers_fell_trees_and_dig_rock_which_opens_the_ground() {
    for (verb, [x, y], gain) in [
        (Verb::Chop, [-9.0, -5.0], Goods { wood: 10, stone: 0 }),
        (Verb::Dig, [5.0, -5.0], Goods { wood: 0, stone: 10 }),
    ] {
        let mut engine = at_peace(&Content::siege());
        let (at, worker, mut wanted) =
            (spot(&engine, x, y), all::<Worker>(&engine)[0], stock(&engine));
        engine.send(0, Task::new(verb, at), &[worker]).unwrap();
        run(&mut engine, 2);
        let job = engine.world().entities().get::<Target>(worker).unwrap().0;
        let at = place(&engine, job);
        assert!(cell::<Ground>(&engine, at).is_solid);
        wanted.add(gain);
        until(&mut engine, 20, |it| stock(it) == wanted);
        until(&mut engine, 40, |it| !cell::<Ground>(it, at).is_solid);
        assert_eq!(cell::<Occupant>(&engine, at).0, Entity::NONE);
    }
}

#[test]
fn a_blueprint_becomes_a_barracks_under_the_same_handle_and_that_trains() {
    let mut engine = at_peace(&Content::siege());
    let (at, archer) = (spot(&engine, 5.0, 0.0), Train { breed: breed(&engine, "archer") });
    engine.send(0, archer, &[]).unwrap();
    plan(&mut engine, "barracks", at, at);
    run(&mut engine, 1);
    assert_eq!(stock(&engine), Goods { wood: 20, stone: 40 }, "nothing trains an archer yet");
    let [site] = all::<Blueprint>(&engine)[..] else { panic!("there is one blueprint") };
    assert!(cell::<Ground>(&engine, at).is_open());
    until(&mut engine, 20, |it| all::<Hall>(it).contains(&site));
    engine.send(0, archer, &[]).unwrap();
    until(&mut engine, 4, |it| all::<Soldier>(it).len() == 3);
    assert!(!cell::<Ground>(&engine, at).is_open());
    assert_eq!(stock(&engine), Goods { wood: 0, stone: 35 });
}

#[test]
fn queued_orders_are_done_in_turn_and_only_for_the_owner() {
    let mut engine = at_peace(&Content::siege());
    let (unit, [first, second]) =
        (all::<Soldier>(&engine)[0], [-16.0, 16.0].map(|x| spot(&engine, x, 0.0)));
    let mut queued = Task::new(Verb::Move, second);
    queued.is_queued = true;
    engine.send(0, Task::new(Verb::Move, first), &[unit]).unwrap();
    engine.send(0, queued, &[unit]).unwrap();
    engine.send(1, Task::new(Verb::Move, second), &[unit]).unwrap();
    assert!(!cell::<Fog>(&engine, spot(&engine, -24.0, 0.0)).is_seen_by(0));
    until(&mut engine, 10, |it| place(it, unit).distance(first) < 1.0);
    until(&mut engine, 15, |it| it.world().entities().items::<Tasks>(unit).unwrap().is_empty());
    assert!(place(&engine, unit).distance(second) < 1.0);
    let fog = cell::<Fog>(&engine, spot(&engine, -24.0, 0.0));
    assert_eq!([0, 1].map(|player| fog.is_seen_by(player)), [true, false]);
}

#[test]
fn a_unit_finds_its_way_round_a_wood() {
    let mut engine = at_peace(&Content::siege());
    let (unit, goal) = (all::<Soldier>(&engine)[0], spot(&engine, 12.0, 18.0));
    engine.send(0, Task::new(Verb::Move, goal), &[unit]).unwrap();
    until(&mut engine, 30, |it| place(it, unit).distance(goal) < 1.0);
}

#[test]
fn a_raider_goes_round_a_short_wall_and_through_a_long_one() {
    for (half_length, is_broken) in [(1.0, false), (14.0, true)] {
        let mut engine = at_peace(&Content::siege());
        let [from, to] = [-half_length, half_length].map(|y| spot(&engine, -4.0, y));
        plan(&mut engine, "wall", from, to);
        run(&mut engine, 1);
        until(&mut engine, 60, |it| all::<Blueprint>(it).is_empty());
        remove::<Worker>(&mut engine);
        remove::<Soldier>(&mut engine);
        let (walls, at) = (all::<Wall>(&engine).len(), spot(&engine, -9.0, 0.0));
        spawn(&mut engine, "brute", at);
        until(&mut engine, 40, |it| {
            waves::keep(&it.world().entities(), it.world().revision()).unwrap().1 < 1.0
        });
        assert_eq!(all::<Wall>(&engine).len(), walls - usize::from(is_broken));
    }
}

#[test]
fn raiders_go_round_what_they_cannot_break() {
    let content = Content::siege();
    let rock_as_water =
        content.read("levels/land.tsx").replace(r#"<property name="yields" value="stone"/>"#, "");
    content.write("levels/land.tsx", rock_as_water.replace(r#"value="60""#, r#"value="1""#));
    content.write(
        "waves.json",
        r#"[{ "at": 0, "bands": [{ "breed": "hound", "count": 30, "from": "south" }] }]"#,
    );
    let mut engine = start(&content, "outpost", Limits::default().threads(1));
    remove::<Worker>(&mut engine);
    remove::<Soldier>(&mut engine);
    let keep = spot(&engine, 0.0, 0.0);
    run(&mut engine, 1);
    until(&mut engine, 25, |it| {
        all::<Raider>(it).iter().all(|&hound| place(it, hound).distance(keep) < 5.0)
    });
}

#[test]
fn arrows_fly_and_kill() {
    let mut engine = at_peace(&Content::siege());
    let at = spot(&engine, 0.0, 14.0);
    spawn(&mut engine, "grunt", at);
    until(&mut engine, 5, |it| !all::<Arrow>(it).is_empty());
    until(&mut engine, 5, |it| all::<Raider>(it).is_empty() && all::<Arrow>(it).is_empty());
}

#[test]
fn fire_slows_a_unit_for_a_time_and_spreads_between_trees() {
    let mut engine = at_peace(&Content::siege());
    let burning = |it: &Engine| it.world().entities().read::<With<Burning>>().count();
    remove::<Soldier>(&mut engine);
    let (unit, at) = (all::<Worker>(&engine)[0], spot(&engine, -6.0, -2.0));
    spawn(&mut engine, "firebrand", at);
    until(&mut engine, 2, |it| it.world().entities().get::<Burning>(unit).is_ok());
    remove::<Raider>(&mut engine);
    engine.send(0, Task::new(Verb::Move, spot(&engine, -30.0, 0.0)), &[unit]).unwrap();
    let speed = |it: &Engine| it.world().entities().get::<Velocity>(unit).unwrap().0.length();
    run(&mut engine, 60);
    assert!((speed(&engine) - 1.8).abs() < 0.01, "{}", speed(&engine));
    until(&mut engine, 4, |it| burning(it) == 0 && speed(it) > 3.5);

    let trees = [0.0, 1.0, 2.0].map(|x| cell::<Occupant>(&engine, spot(&engine, x - 14.0, -9.0)).0);
    engine
        .edit(|world| trees.iter().try_for_each(|&it| world.commands.add(it, Burning).map(drop)))
        .unwrap();
    until(&mut engine, 10, |it| burning(it) > 3);
}

#[test]
fn the_mod_adds_an_archer_and_makes_every_raider_tougher() {
    let base = Revision::new(&siege::game(), Content::siege().pack()).unwrap();
    let layer = Content::copy_of(SIEGE_MOD, Some(siege::game())).over(&base);
    assert_eq!((layer.faults(), layer.format()), (vec![], vec![]));
    let modded = layer.revision();
    let of = |revision: &Revision, id| revision[revision.table::<Breed>().find(id).unwrap()];
    for (id, times) in [("grunt", 2), ("hound", 2), ("brute", 2), ("firebrand", 2), ("archer", 1)] {
        assert_eq!(of(&modded, id).health, times * of(&base, id).health, "{id}");
    }
    let archer = of(&modded, "fire-archer");
    assert!(archer.weapon.ignites && archer.weapon.shoots);
    assert_eq!(archer.cost, Goods { wood: 35, stone: 5 });
}

#[test]
fn a_battle_has_one_hash_on_any_threads_and_through_rollback_a_save_and_a_replay() {
    // Large enough that threads share the loops and the indexes.
    let content = Content::siege();
    content.edit("battles.json", "200\n    },\n    \"soldiers\"", r#"9000 }, "soldiers""#);
    content.edit("battles.json", r#""strength": 150"#, r#""strength": 600"#);
    let battle = |limits| start(&content, "skirmish", limits);
    let mut plain = battle(Limits::default().threads(1));
    plain.start_recording(10).unwrap();
    run(&mut plain, 40);
    let replay = plain.finish_recording().unwrap();
    let game = siege::game();
    let revision = Revision::new(&game, content.pack()).unwrap();
    let mut playback =
        Playback::new(&game, &revision, &replay, Limits::default().threads(2), &mut ()).unwrap();
    while playback.advance(&mut ()).unwrap() {}

    let mut other = battle(Limits::default().threads(3).checkpoints(2));
    run(&mut other, 20);
    let before = other.capture().unwrap();
    run(&mut other, 8);
    other.roll_back(before).unwrap();
    run(&mut other, 10);
    other.load_save(&Save::from_bytes(&other.save().unwrap().to_bytes().unwrap()).unwrap());
    other.activate(&mut ()).unwrap();
    run(&mut other, 10);
    assert_eq!([other.hash(), playback.engine().hash()], [plain.hash(); 2]);
}

#[test]
fn every_level_prepares_the_pictures_of_all_that_can_be_trained_or_built() {
    let (game, mut dock) = (siege::game(), precast_tests::voyage::Dock::default());
    let startup = Engine::start(&game, Content::siege().pack(), None, Limits::default());
    startup.unwrap().finish(&mut dock).unwrap();
    assert!(["ballista", "brute", "pikeman"].iter().all(|&key| dock.keys().contains(&key.into())));
}

#[test]
fn a_ring_of_nine_checkpoints_holds_less_than_the_world_does() {
    let content = Content::siege();
    let [bare, ringed] = [0, 9].map(|checkpoints| {
        let mut engine = start(&content, "skirmish", Limits::default().checkpoints(checkpoints));
        for _ in 0..30 {
            run(&mut engine, 1);
            assert_eq!(engine.capture().is_ok(), checkpoints > 0);
        }
        engine.world().memory().total()
    });
    assert!((bare + 1..2 * bare).contains(&ringed), "{bare} and {ringed}");
}

#[test]
fn a_level_that_cannot_be_played_is_refused_by_the_compiler() {
    for (file, old, new, fault) in [
        ("levels/outpost.tmx", r#"value="keep""#, r#"value="barracks""#, "exactly one keep"),
        ("levels/outpost.tmx", r#"name="ground""#, r#"name="soil""#, "a layer `ground`"),
        ("levels/land.tsx", r#"type="stump""#, r#"type="root""#, "the class `stump`"),
        (
            "levels/skirmish.tmx",
            r#"name="camp" type="camp" x="768" y="768" width="16" height="16">
   <properties>
    <property name="battle" value="skirmish"/>"#,
            r#"name="camp" type="hall" x="16" y="16" width="48" height="48"><properties><property name="design" value="barracks"/>"#,
            "exactly one camp",
        ),
        ("waves.json", r#""brute""#, r#""archer""#, "whose role is `raider`"),
        ("battles.json", r#"["worker"]"#, r#"["grunt"]"#, "in an army of another role"),
    ] {
        let report = Content::siege().edit(file, old, new).report().render(false);
        assert!(report.contains(fault), "{report}");
    }
}
