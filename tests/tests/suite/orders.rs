//! Orders: each is seen by one tick, through any frame rate, pauses, packets, rollback, saves and replays.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use precast::glam::UVec2;
use precast::prelude::*;
use precast::{Cut, OrderError, Playback, Replay, Rng, SmallList};
use precast_tests::colony::{self, Dig, Dismiss, Errand, GROUND, March, Pause, Tool};
use precast_tests::{Content, fuzz};
use serde_json::json;

use crate::support::{TICK, run, run_ok, through_bytes};

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Ping(u32);

type Heard = Arc<Mutex<Vec<(usize, u32)>>>;

fn listener() -> (Engine, Heard) {
    let heard = Heard::default();
    let listen = |heard: &Heard| {
        let heard = heard.clone();
        move |t: &mut Tick| {
            Ok(heard
                .lock()
                .unwrap()
                .extend(t.input.orders::<Ping>().map(|it| (it.player, it.value.0))))
        }
    };
    let game =
        Game::new("pings").order::<Ping>(3).begin_play(listen(&heard)).system(listen(&heard));
    (Engine::empty(&game, Limits::default().threads(1)).unwrap(), heard)
}

fn take(heard: &Heard) -> Vec<(usize, u32)> {
    std::mem::take(&mut heard.lock().unwrap())
}

fn march(x: f32) -> March {
    March { to: Vec2::X * x, escort: Entity::NONE }
}

fn settlers(engine: &Engine) -> Vec<Entity> {
    engine.world().entities().read::<Entity>().into_iter().collect()
}

fn errand(engine: &Engine, settler: Entity) -> Errand {
    *engine.world().entities().get(settler).unwrap()
}

#[test]
fn one_tick_sees_an_order_however_short_or_long_the_frames() {
    let (mut engine, heard) = listener();
    for (player, number) in [(2, 7), (0, 9), (2, 1)] {
        engine.send(player, Ping(number), &[]).unwrap();
    }
    assert_eq!(engine.frame(Duration::from_millis(1), &[]).unwrap().ticks, 0);
    assert_eq!(take(&heard), []);
    assert_eq!(engine.frame(3 * TICK, &[]).unwrap().ticks, 3);
    assert_eq!(take(&heard), [(0, 9), (2, 7), (2, 1)]);
}

#[test]
fn an_order_that_no_paused_tick_asks_for_waits_and_is_state() {
    let mut engine = colony::engine(Limits::default());
    let first = settlers(&engine)[0];
    engine.send(0, Pause(true), &[]).unwrap();
    engine.step(&[]).unwrap();
    engine.step(&[]).unwrap();
    let before = engine.hash();
    engine.send(0, march(9.0), &[first]).unwrap();
    assert_eq!(engine.hash(), before);
    (0..3).for_each(|_| _ = engine.step(&[]).unwrap());
    assert!(engine.hash() != before && errand(&engine, first).goal != Vec2::X * 9.0);

    let hash = engine.hash();
    engine.load_save(&through_bytes(&engine));
    engine.activate(&mut ()).unwrap();
    assert_eq!(engine.hash(), hash);
    engine.send(1, Pause(false), &[]).unwrap();
    (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
    assert_eq!(errand(&engine, first).goal, Vec2::X * 9.0);
}

#[test]
fn no_dead_or_forged_entity_reaches_a_system() {
    let mut engine = colony::engine(Limits::default());
    let [alive, dead] = [0, 1].map(|at| settlers(&engine)[at]);
    engine.send(0, Dismiss, &[dead, dead]).unwrap();
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().living(), colony::SETTLERS);
    let forged = Entity::from_parts([u32::MAX, 77]);
    engine
        .send(0, March { escort: dead, ..march(5.0) }, &[forged, dead, alive, Entity::NONE])
        .unwrap();
    engine.step(&[]).unwrap();
    let Errand { goal, escort } = errand(&engine, alive);
    assert_eq!((goal, escort), (Vec2::X * 5.0, Entity::NONE));
}

#[test]
fn an_order_follows_travel_without_the_old_worlds_entities() {
    let mut engine = colony::engine(Limits::default());
    let tool = engine.world().revision().table::<Tool>().find("trowel").unwrap();
    let mut cells = SmallList::default();
    cells.push(UVec2::ZERO).unwrap();
    let first = settlers(&engine)[0];
    for is_other_content in [false, true] {
        engine.send(0, march(9.0), &[first]).unwrap();
        engine.send(0, Dig { tool, cells }, &[]).unwrap();
        match is_other_content {
            false => engine.load("beyond").unwrap(),
            true => engine.reload(colony::pack_of(
                &colony::game(),
                Vec2::ZERO,
                &colony::ground(),
                &[("axe", 5)],
            )),
        };
        assert_eq!(engine.send(0, march(1.0), &[first]), Err(OrderError::Held));
        engine.activate(&mut ()).unwrap();
        engine.step(&[]).unwrap();
        assert_eq!(errand(&engine, first).goal, Vec2::ZERO);
        assert_eq!(
            engine.world().grid(GROUND).unwrap().cell(0, 0),
            if is_other_content { 0 } else { 3 }
        );
    }
}

#[test]
fn an_order_that_faults_its_tick_goes_with_it() {
    let game =
        Game::new("pings").order::<Ping>(3).system(|t| match t.input.orders::<Ping>().next() {
            Some(order) if order.value.0 == 0 => Err(Fault::Game("bad ping")),
            _ => Ok(()),
        });
    let mut engine = Engine::empty(&game, Limits::default()).unwrap();
    engine.send(0, Ping(0), &[]).unwrap();
    assert!(engine.step(&[]).is_err());
    engine.restart();
    engine.activate(&mut ()).unwrap();
    assert_eq!(engine.step(&[]).map(|frame| frame.ticks), Ok(1));
}

#[test]
fn a_saved_order_that_is_now_out_of_range_refuses_the_load() {
    #[derive(Clone, Copy, Record)]
    #[precast(name = "ping")]
    #[repr(C)]
    struct Quiet(#[precast(range = 0..=5)] u32);
    let (mut engine, _) = listener();
    engine.send(0, Ping(9), &[]).unwrap();
    let mut updated =
        Engine::empty(&Game::new("pings").order::<Quiet>(3), Limits::default()).unwrap();
    updated.load_save(&through_bytes(&engine));
    let refused = updated.activate(&mut ()).unwrap_err().to_string();
    assert!(
        refused.contains("a waiting order: a `ping` order holds a value that is not allowed"),
        "{refused}"
    );
}

#[test]
fn a_flood_is_refused_by_name_and_whole_and_costs_other_players_nothing() {
    let mut engine = colony::engine(Limits::default().players(2).orders::<March>(3));
    let mut packet = colony::engine(Limits::default()).packet().unwrap();
    (0..4).for_each(|_| packet.push(march(1.0), &[]).unwrap());
    let refused = engine.receive(0, packet.finish(Input::default())).unwrap_err();
    assert_eq!(
        refused.to_string(),
        "the pool of a player's `march` orders is full at 3; raise it with `Limits::orders`"
    );
    (0..6).for_each(|at| engine.send(at % 2, march(1.0), &[Entity::NONE; 100]).unwrap());
    let refused = engine.send(1, Dismiss, &[Entity::NONE]).unwrap_err();
    assert!(
        refused.to_string().ends_with("full at 300; raise it with `Limits::order_entities`"),
        "{refused}"
    );
    assert_eq!(engine.send(2, Dismiss, &[]), Err(OrderError::UnknownPlayer(2)));
    let usage = engine.usage().filter(|it| it.pool.setting().starts_with("order"));
    assert_eq!(Vec::from_iter(usage.map(|it| it.high_water)), [3, 0, 0, 0, 300]);
}

#[test]
fn a_value_outside_its_limits_is_refused_where_it_is_sent() {
    let mut engine = colony::engine(Limits::default());
    for x in [101.0, f32::NAN] {
        assert_eq!(
            engine.send(0, march(x), &[]),
            Err(OrderError::Invalid("march", "it is out of range"))
        );
    }
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Say(Text);
    let refused = Game::new("chat").order::<Say>(1).model().unwrap_err().to_string();
    assert!(
        refused.contains("an order is sent by value, so `say` cannot hold `Text`"),
        "{refused}"
    );
}

#[test]
fn a_packet_is_short_and_gives_back_its_input() {
    let mut engine = colony::engine(Limits::default().order_entities(1000));
    let mut packet = engine.packet().unwrap();
    assert_eq!(packet.finish(Input::default()), [0, 0, 0]);
    let input = Input::default().axis(1, -0.0).axis(7, 0.25).button(63, true);
    packet.push(march(1.0), &Vec::from_iter((500..1500).map(Entity::authored))).unwrap();
    let bytes = packet.finish(input);
    assert_eq!(bytes.len(), 1040);
    let received = engine.receive(0, bytes).unwrap();
    assert_eq!(
        (received.axes().map(f32::to_bits), received.buttons()),
        (input.axes().map(f32::to_bits), 1 << 63)
    );
}

#[test]
fn any_bytes_are_a_packet_or_are_refused_and_change_nothing() {
    let target = fuzz::target("packet");
    let rng = &mut Rng::new(1);
    let mut accepted = 0;
    for seed in (target.seeds)() {
        assert!((target.run)(&seed));
        assert!((0..seed.len()).all(|len| !(target.run)(&seed[..len])));
        for _ in 0..60 {
            let mut bytes = seed.clone();
            for _ in 0..=rng.below(3) {
                let at = rng.below(bytes.len() as u32) as usize;
                bytes[at] = [0, 1, 0x7f, 0x80, 0xff, rng.below(256) as u8][rng.below(6) as usize];
            }
            accepted += usize::from((target.run)(&bytes));
        }
    }
    assert!((50..600).contains(&accepted), "{accepted}");
}

#[test]
fn random_play_is_the_same_through_rollback_saves_and_a_replay() {
    for seed in 0..3 {
        let rng = &mut Rng::new(seed);
        let mut plain = colony::engine(Limits::default().threads(1));
        let [mut rolled, mut saved] =
            [(); 2].map(|()| colony::engine(Limits::default().checkpoints(3)));
        let packet = &mut plain.packet().unwrap();
        rolled.start_recording(1).unwrap();
        for tick in (0..150).map(|tick| 1000 * seed + tick) {
            let before = rolled.capture().unwrap();
            (0..rng.below(3)).for_each(|_| colony::random_tick(&mut rolled, packet, rng.u64() / 2));
            rolled.roll_back(before).unwrap();
            [&mut plain, &mut rolled, &mut saved]
                .into_iter()
                .for_each(|it| colony::random_tick(it, packet, tick));
            if rng.below(10) == 0 {
                saved.load_save(&through_bytes(&saved));
                saved.activate(&mut ()).unwrap();
            }
            rolled.maintain(&mut ()).unwrap();
            assert_eq!([rolled.hash(), saved.hash()], [plain.hash(); 2], "tick {tick}");
            assert_eq!(rolled.world().check_caches(), Ok(()));
        }
        let replay =
            Replay::from_bytes(&rolled.finish_recording().unwrap().to_bytes().unwrap()).unwrap();
        let game = colony::game();
        let revision = &precast::Revision::new(&game, colony::pack(&game)).unwrap();
        let mut playback =
            Playback::new(&game, revision, &replay, Limits::default(), &mut ()).unwrap();
        while playback.advance(&mut ()).unwrap() {}
        assert_eq!((replay.cut_short(), playback.engine().hash()), (None, plain.hash()));
    }
}

#[test]
fn a_waiting_order_is_saved_by_name_and_named_by_desync() {
    let [ours, theirs] = [1.0, 2.0].map(|x| {
        let mut engine = colony::engine(Limits::default());
        let tool = engine.world().revision().table::<Tool>().find("trowel").unwrap();
        let mut cells = SmallList::default();
        cells.push(UVec2::ZERO).unwrap();
        engine.send(0, march(x), &[]).unwrap();
        engine.send(0, Dig { tool, cells }, &[]).unwrap();
        through_bytes(&engine)
    });
    assert_eq!(ours.difference(&theirs).unwrap().field, "sections.orders.values[0].march.to[0]");

    let game = colony::game();
    let pack = colony::pack_of(
        &game,
        Vec2::ZERO,
        &colony::ground(),
        &[("axe", 5), ("hoe", 6), ("trowel", 7)],
    );
    let mut engine =
        Engine::resume(&game, pack, &ours, Limits::default()).unwrap().finish(&mut ()).unwrap();
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().grid(GROUND).unwrap().cell(0, 0), 7);
}

#[test]
fn only_an_edit_that_changes_something_ends_a_recording() {
    type Change = fn(&mut precast::Edit, Entity) -> Result<(), Fault>;
    let look: Change =
        |world, it| Ok(world.entities.fetch::<(&Errand, &mut colony::Place)>(it).map(drop)?);
    let write: Change = |world, it| Ok(world.entities.get_mut::<Errand>(it)?.goal.x += 1.0);
    let dig: Change = |world, _| Ok(world.grids.set(GROUND, 0, 0, 1).map(drop)?);
    let undone: Change = |world, it| {
        let settler = colony::Settler(*world.entities.get(it)?, *world.entities.get(it)?);
        world.commands.spawn(settler).and(Err(Fault::Game("no")))
    };
    for (edit, cut) in [
        (look, None),
        (write, Some(Cut::Edited)),
        (dig, Some(Cut::Edited)),
        (undone, Some(Cut::Edited)),
    ] {
        let mut engine = colony::engine(Limits::default());
        engine.start_recording(1).unwrap();
        let first = settlers(&engine)[0];
        engine.step(&[]).unwrap();
        _ = engine.edit(|world| edit(world, first));
        engine.step(&[]).unwrap();
        assert_eq!(engine.finish_recording().unwrap().cut_short(), cut);
    }
}

fn colony_content(orders: serde_json::Value) -> Content {
    let content = Content::empty();
    let pack = colony::pack(&colony::game());
    std::fs::write(content.outside("colony.pack"), pack.archive().bytes()).unwrap();
    let script = json!({ "version": 1, "steps": [{ "tick": 2, "player": 1, "orders": orders }] });
    std::fs::write(content.outside("moves.json"), script.to_string()).unwrap();
    content
}

#[test]
fn a_run_with_rollback_names_a_cache_that_has_strayed() {
    let content = colony_content(json!([]));
    run_ok(&content, "careless run colony.pack --level main --ticks 3 --rollback 2");
    let ran = run(&content, "careless run colony.pack --level main --ticks 9 --rollback 2");
    assert_eq!(ran.status, 1);
    assert!(ran.stderr.contains("after 4 ticks, item 7 of the cache of `u16`"), "{}", ran.stderr);
}

#[test]
fn a_script_sends_orders_as_a_host_would() {
    let content = colony_content(json!([
        { "type": "march", "value": { "to": [9, 0], "escort": "settler-03" }, "entities": ["settler-00", "1v1"] },
        { "type": "dig", "value": { "tool": "pick", "cells": [[2, 0], [6, 1]] } },
    ]));
    let mut engine = colony::engine(Limits::default());
    let all = settlers(&engine);
    let tool = engine.world().revision().table::<Tool>().find("pick").unwrap();
    let mut cells = SmallList::default();
    [[2, 0], [6, 1]].into_iter().for_each(|cell| cells.push(UVec2::from(cell)).unwrap());
    for tick in 0..20 {
        if tick == 2 {
            engine.send(1, March { escort: all[3], ..march(9.0) }, &all[..2]).unwrap();
            engine.send(1, Dig { tool, cells }, &[]).unwrap();
        }
        engine.step(&[]).unwrap();
    }
    for more in ["--record run.replay", "--rollback 3"] {
        let line = format!(
            "colony run colony.pack --level main --ticks 20 --input moves.json --format json {more}"
        );
        assert_eq!(run_ok(&content, &line).json()["hash"], format!("{:016x}", engine.hash()));
    }
    run_ok(&content, "colony replay run.replay colony.pack");
    run_ok(
        &content,
        "colony run colony.pack --level main --ticks 1 --input moves.json --save early.save",
    );
    run_ok(
        &content,
        "colony run colony.pack --load early.save --ticks 9 --input moves.json --save late.save",
    );
    let resumed = run_ok(
        &content,
        "colony run colony.pack --load late.save --ticks 10 --input moves.json --format json",
    );
    assert_eq!(resumed.json()["hash"], format!("{:016x}", engine.hash()));
}

#[test]
fn a_scripts_bad_order_is_refused_with_its_cause() {
    for (order, words) in [
        (json!({ "type": "marsh" }), "the game has no order `marsh`; it has `march`, `dig`"),
        (json!({ "type": "march", "value": { "escort": null } }), "`march` needs the field `to`"),
        (
            json!({ "type": "march", "value": { "to": [1], "escort": null } }),
            "`march.to` cannot be [1]",
        ),
        (
            json!({ "type": "march", "value": { "to": [1, 500], "escort": null } }),
            "it is out of range",
        ),
        (json!({ "type": "dismiss", "value": { "why": 1 } }), "`dismiss` has no field `why`"),
        (
            json!({ "type": "dig", "value": { "tool": "spoon", "cells": [] } }),
            "which the content does not have",
        ),
        (
            json!({ "type": "dismiss", "entities": ["nobody"] }),
            "in tick 2: `nobody` is neither an id",
        ),
    ] {
        let ran = run(
            &colony_content(json!([order])),
            "colony run colony.pack --level main --ticks 5 --input moves.json",
        );
        assert!(ran.status == 1 && ran.stderr.contains(words), "{words}: {}", ran.stderr);
    }
}
