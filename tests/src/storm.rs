//! The voyage game, extended so that input changes every kind of state. It tests checkpoints, saves and replays.
#![allow(missing_docs)]

use precast::prelude::*;
use precast::{Collider, Collision, InstanceId, Rng, SmallList, Tagged};

use crate::voyage::{
    self, Bell, Bells, Class, Dinghy, Hull, LEVELS, Rig, SAIL, Ship, Spot, Tow, WIND,
};

pub const LAUNCH: usize = 1;
pub const SINK: usize = 2;
pub const LOAD: usize = 3;
pub const RING: usize = 4;
pub const CREW: usize = 5;
pub const MOOR: usize = 6;
pub const PAUSE: usize = 7;
pub const SIGHT: usize = 8;
pub const WRECK: usize = 9;

#[derive(Clone, Copy, Record)]
pub enum Freight {
    Ballast,
    Flags { flags: List<Asset>, name: Text },
    Stolen { from: Entity },
}

#[derive(Clone, Copy, Component)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Hold(pub SmallList<Tagged<Freight>, 2>);

/// An event that every tick emits, with the tick's number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wave(pub u64);

/// Does what the first player's buttons ask. Pools are meant to fill up, so their refusals are ignored.
fn obey(t: &mut Tick) -> Result<(), Fault> {
    let keys = t.input.player(0);
    let wind = t.random.stream(WIND);
    let ships = || t.entities.read::<(Entity, &Rig, &Spot)>();
    let Some((ship, &rig, &spot)) =
        ships().into_iter().nth(wind.below(ships().count() as u32) as usize)
    else {
        return Ok(());
    };
    if keys.held(LAUNCH) {
        let by = t.commands.spawn(Ship(Spot(spot.0 + wind.in_disc()), rig, Hull(0))).ok().into();
        let _ = t.commands.spawn(Dinghy(spot, Tow { by, offset: Vec2::X * keys.axis(0) }));
    }
    if keys.pressed(SINK) && ships().count() > 1 {
        t.commands.despawn(ship);
    }
    if keys.pressed(LOAD) {
        let Class { id: name, flags, .. } = t.catalog[rig.class];
        let mut hold = SmallList::default();
        hold.extend_from_slice(&[
            Freight::Flags { flags, name }.into(),
            Freight::Stolen { from: ship }.into(),
        ])?;
        t.commands.add(ships().into_iter().last().map_or(ship, |last| last.0), Hold(hold))?;
    }
    if keys.released(LOAD) {
        t.commands.remove::<Hold>(ship);
    }
    if keys.pressed(RING) {
        let _ = t.timers.after(wind.below(9), Bell(t.number as u32));
    }
    if keys.pressed(CREW) {
        let crew = if wind.chance(0.5) { t.controllers.add_ai() } else { t.controllers.join(1) };
        crew.into_iter().try_for_each(|crew| t.controllers.possess(crew, ship))?;
    }
    t.controllers.steer(|_| Input::default().button(0, wind.chance(0.5)));
    if let Some(bells) = t.controllers.state_mut::<Bells>(1) {
        bells.0 += u32::from(t.input.player(1).pressed(RING));
    }
    // This query sees the bodies as the previous tick's collision pass left them.
    let near = t.space.overlapping::<4>(Collider::circle(spot.0, 2.0)).total();
    t.play.camera.center.x += near as f32;
    t.events.emit(Wave(t.number))?;
    if keys.pressed(WRECK) { Err(Fault::Game("wrecked")) } else { Ok(()) }
}

fn moor(t: &mut Tick) -> Result<(), Fault> {
    let keys = t.input.player(0);
    let instance = InstanceId::numbered(1 + t.number % 2);
    let level = |id| t.catalog.find_level(id).expect("the voyage has it");
    if keys.pressed(SIGHT) {
        t.play.prepare(level(LEVELS[0]))?;
    } else if keys.released(SIGHT) && t.level.name() != LEVELS[0] {
        t.play.release(level(LEVELS[0]));
    }
    if keys.pressed(MOOR) && !t.commands.remove_instance(instance) {
        let ready = if t.objects.is_prepared(level(LEVELS[0])) { LEVELS[0] } else { "reef" };
        let _ = t.commands.place(level(ready), instance, Vec3::new(t.number as f32, 0.5, 0.0));
    }
    Ok(())
}

fn collide(t: &mut Tick) -> Result<(), Fault> {
    for contact in t.space.began().iter().chain(t.space.ended()) {
        t.entities
            .get_mut::<Hull>(contact.0)
            .into_iter()
            .for_each(|hull| hull.0 = hull.0.wrapping_mul(3) ^ contact.1.index() as u32);
    }
    Ok(())
}

pub fn game() -> Game {
    let game = voyage::game()
        .kind::<Ship>(12)
        .kind::<Dinghy>(8)
        .component::<Hold>()
        .event::<Wave>(1)
        .instances(2)
        .prefab("reef");
    game.system(obey)
        .system(moor)
        .collision(
            Collision::default()
                .bodies::<&Spot>(|spot| Collider::circle(spot.0, 0.6))
                .contacts_per_body(16),
        )
        .system(collide)
        .unpaused_system(|t| {
            t.play.set_paused(t.play.is_paused() != t.input.player(0).pressed(PAUSE));
            Ok(())
        })
}

/// An engine in the cove, which has not begun play.
pub fn engine(limits: Limits) -> Engine {
    Engine::new(&game(), voyage::pack(&game(), 100), limits.threads(1)).unwrap()
}

/// Two players' random input for a tick. With `roams`, the input also travels and streams levels.
pub fn inputs(seed: u64, tick: u64, roams: bool) -> [Input; 2] {
    let mut rng = Rng::new(seed).fork(tick);
    let roams = f32::from(roams);
    let odds = [
        (LAUNCH, 0.3),
        (SINK, 0.3),
        (LOAD, 0.4),
        (RING, 0.3),
        (CREW, 0.2),
        (MOOR, 0.2),
        (PAUSE, 0.04),
        (SIGHT, 0.1 * roams),
        (SAIL, 0.03 * roams),
    ];
    [(); 2].map(|()| {
        let steered = Input::default().axis(0, rng.between(-1.0, 1.0));
        odds.iter().fold(steered, |input, &(button, odds)| input.button(button, rng.chance(odds)))
    })
}

/// Plays more ticks of random input, and returns the hash after each.
pub fn play(engine: &mut Engine, seed: u64, ticks: u64, roams: bool) -> Vec<u64> {
    let mut tick = |_| {
        engine.advance(&mut (), &inputs(seed, engine.ticks(), roams)).unwrap();
        engine.hash()
    };
    (0..ticks).map(&mut tick).collect()
}
