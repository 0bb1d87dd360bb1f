//! A game that writes to its entities at random, in every way that there is. It tests what is derived from write marks.
#![allow(missing_docs)]

use precast::prelude::*;
use precast::{InstanceId, Rng};
use serde_json::{Value, json};

use crate::things::{Bytes, Curse, Heat, Number};
use crate::voyage::{Spot, Tow};
use crate::{Content, level};

const WHIM: Stream = Stream::new("whim");

/// Wider than a piece, so that each row has a mark of its own.
#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Ledger(pub [u32; 40]);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(sparse)]
#[repr(C)]
pub struct Crest {
    pub rank: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime, sparse)]
pub struct Chosen;

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Cargo(pub [f32; 36]);

#[derive(Clone, Copy, Kind)]
pub struct Rock(pub Spot, pub Number, pub Bytes);

#[derive(Clone, Copy, Kind)]
pub struct Moon(pub Spot, pub Tow, pub Number);

#[derive(Clone, Copy, Kind)]
pub struct Mill(pub Number, pub Heat, pub Ledger);

/// Counts the ticks' choices of each way to write, so that a test can show that it met them all.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Tally(pub [u32; WAYS]);

const WAYS: usize = 22;

fn rock(number: u32) -> Rock {
    Rock(Spot(Vec2::splat((number % 64) as f32)), Number(number), Bytes([number as u8; 7]))
}

fn mill(number: u32) -> Mill {
    Mill(Number(number), Heat(number as f32), Ledger([number; 40]))
}

/// Writes in one way. Pools are meant to fill up, and an entity may lack what is asked for, so refusals are ignored.
fn write(t: &mut Tick, way: u32, rng: &mut Rng, all: &[Entity]) -> Result<(), Fault> {
    let value = rng.below(1000);
    let count = [1, 1, 3, 40][rng.below(4) as usize];
    let picked = Vec::from_iter((0..count).filter_map(|_| rng.pick(all).copied()));
    let picks = picked.iter().copied();
    let Tick { entities, commands, events, .. } = t;
    match way {
        0 => picks.for_each(|it| _ = entities.get_mut::<Number>(it).map(|it| it.0 ^= value)),
        1 => picks.for_each(|it| _ = entities.get_mut::<Curse>(it).map(|it| it.0 += 1)),
        2 => picks.for_each(|it| _ = entities.get_mut::<Spot>(it).map(|it| it.0.x += 1.0)),
        3 => picks.for_each(|entity| {
            if let Ok((ledger, cargo)) = entities.fetch::<(&mut Ledger, Option<&mut Cargo>)>(entity)
            {
                ledger.0[39] += 1;
                cargo.into_iter().for_each(|cargo| cargo.0[35] = f32::NAN);
            }
        }),
        4 => {
            for (heat, curse) in entities.query::<(&mut Heat, Option<&mut Curse>)>() {
                heat.0 += 1.0;
                curse.into_iter().for_each(|curse| curse.0 ^= 7);
            }
        }
        5 => {
            entities.query::<(&mut Spot, Without<Tow>)>().slices(|(spots, ())| spots[0].0.y += 1.0)
        }
        6 => entities.query::<(&mut Number, With<Chosen>)>().for_each(|(it, ())| it.0 += 1),
        7 => entities.query::<(&mut Crest, Option<&mut Bytes>)>().chunk_rows(64).par_for_each(
            |(crest, bytes)| {
                crest.rank ^= 1;
                bytes.into_iter().for_each(|bytes| bytes.0[6] ^= 1);
            },
        ),
        8 => entities.query::<&mut Bytes>().chunk_rows(256).par_slices(|all| all[0].0[0] ^= 1),
        9 => {
            let (cursed, mut others) = entities.split::<(Entity, &mut Curse)>();
            for (entity, curse) in cursed.into_iter().step_by(2) {
                curse.0 += 1;
                others.get_mut::<Number>(entity)?.0 += 1;
            }
        }
        10 => _ = commands.add_batch(picks.map(|it| (it, Curse(value.into())))),
        11 => {
            picks.for_each(|it| _ = (commands.add(it, Chosen), commands.add(it, Cargo([1.0; 36]))))
        }
        12 => {
            // Taking them from everyone empties the pools' blocks, which then go to other rows.
            commands.remove_batch::<Cargo>(all.iter().copied());
            commands.remove_batch::<Curse>(all.iter().copied().step_by(count));
            picks.for_each(|it| _ = commands.remove::<Chosen>(it));
        }
        13 => _ = (commands.spawn(mill(value)), commands.spawn_batch((0..count as u32).map(rock))),
        14 => commands.despawn_batch(picks),
        15 => {
            for parent in picks.filter(|&it| entities.get::<Spot>(it).is_ok()) {
                let tow = Tow { by: Maybe::some(parent), offset: Vec2::X };
                let _ = commands.spawn(Moon(Spot(Vec2::ZERO), tow, Number(value)));
            }
        }
        16 => {
            // A parent that is not a moon cannot make a loop.
            let parent = picks.into_iter().find(|&it| entities.get::<Bytes>(it).is_ok());
            let mut tows = entities.query::<&mut Tow>().into_iter();
            tows.nth(value as usize % 8).into_iter().for_each(|tow| tow.by = parent.into());
        }
        17 => {
            // Enough come and go for the join and the commit to be shared between threads.
            let rocks = entities.query::<(Entity, &Number, With<Bytes>)>().chunk_rows(128);
            let _ = rocks.par_for_each_with(commands, events, |(entity, number, ()), out| {
                if number.0.wrapping_add(value) % 2 == 0 {
                    out.despawn(entity);
                    out.spawn(rock(number.0.wrapping_mul(31) >> 2));
                }
            });
        }
        18 => {
            let instance = InstanceId::numbered(1 + u64::from(value % 2));
            let annex = t.catalog.find_level("annex").expect("the content has it");
            if !commands.remove_instance(instance) {
                let _ = commands.place(annex, instance, Vec3::X);
            }
        }
        19 => picks.for_each(|it| _ = commands.snap(it)),
        _ => write_as_c_does(t, way == 20, &picked),
    }
    Ok(())
}

/// Writes through the pointers that the C API hands out.
#[allow(unsafe_code)]
fn write_as_c_does(t: &mut Tick, by_column: bool, picked: &[Entity]) {
    let model = t.catalog.model();
    let [number, curse] = [model.component_of::<Number>(), model.component_of::<Curse>()];
    let tables = t.entities.table_lengths().enumerate().filter(|&(_, len)| by_column && len > 0);
    let last_rows = tables.filter_map(|(table, len)| {
        t.entities
            .column(table, number, true)
            .map(|first| first.as_ptr().wrapping_add(4 * (len - 1)))
    });
    let values =
        picked.iter().flat_map(|&it| [number, curse].map(|at| t.commands.value(it, at, true)));
    for byte in last_rows.chain(values.flatten().map(|value| value.as_ptr())) {
        // SAFETY: it is the first byte of an integer that nothing borrows.
        unsafe { *byte ^= 1 };
    }
}

/// The first player's first axis chooses what a tick does, so that ticks differ after a rollback.
fn scribble(t: &mut Tick) -> Result<(), Fault> {
    let whim = t.random.stream(WHIM).u64();
    let mut rng = Rng::new(whim).fork(t.input.player(0).axis(0).to_bits().into());
    let all = Vec::from_iter(t.entities.read::<Entity>());
    for _ in 0..rng.below(4) {
        let way = rng.below(WAYS as u32);
        t.resources.get_mut::<Tally>().0[way as usize] += 1;
        write(t, way, &mut rng, &all)?;
    }
    if t.input.player(0).held(0) { Err(Fault::Game("it was told to fail")) } else { Ok(()) }
}

pub fn game() -> Game {
    Game::new("scribble")
        .kind::<Rock>(5000)
        .kind::<Moon>(300)
        .kind::<Mill>(300)
        .component::<Curse>()
        .component::<Crest>()
        .component::<Chosen>()
        .component::<Cargo>()
        .resource(Tally([0; WAYS]))
        .stream(WHIM)
        .instances(2)
        .prefab("annex")
        .interpolate::<Spot>()
        .populate(|world| {
            world.commands.spawn_batch((0..2500).map(rock))?;
            world.commands.spawn_batch((0..200).map(mill)).map(drop)
        })
        .system(scribble)
        .hierarchy::<Tow>()
        .system(scribble)
}

/// A start level and a level to place, each with rocks that have crests.
pub fn content() -> Content {
    let rocks = || {
        let rock = |at: u16| {
            let crest = json!({ "crest": { "rank": at } });
            json!({ "id": format!("rock-{at}"), "kind": "rock", "transform": { "value": [at, 0] }, "components": crest })
        };
        Value::from_iter((0..5).map(rock))
    };
    let content = Content::of(&game(), rocks());
    content.write("levels/annex.json", level("annex", rocks()).to_string());
    content
}
