//! The game that the tests play.

use precast::prelude::*;
use precast::{Action, Interpolate, LevelBuilder};

pub const FIRE: usize = 3;

#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Place(pub f32);

impl Interpolate for Place {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        Self(self.0 + (next.0 - self.0) * alpha)
    }
}

/// How far it moves in a tick.
#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Speed(pub f32);

#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Health(pub u32);

#[derive(Clone, Copy, Component)]
#[precast(sparse)]
#[repr(C)]
pub struct Burning(pub u32);

#[derive(Clone, Copy, Component)]
#[precast(indexed = to, on_despawn = clear)]
#[repr(C)]
pub struct Tether {
    pub to: Maybe<Entity>,
}

impl Interpolate for Tether {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        if alpha < 0.5 { *self } else { *next }
    }
}

#[derive(Clone, Copy, Kind)]
pub struct Rock(pub Place, pub Health);

#[derive(Clone, Copy, Kind)]
pub struct Ship(pub Place, pub Speed, pub Health, pub Tether);

/// The tests mirror none of these.
#[derive(Clone, Copy, Kind)]
pub struct Dust(pub Place, pub Speed);

/// Adds to the health of the entities that it lists.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Heal(#[precast(range = 0..=100)] pub u32);

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Doomed(pub bool);

/// What a tick saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticked {
    pub number: u64,
    pub fired: bool,
    pub holds_fire: bool,
    pub axis: f32,
    pub orders: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curtain {
    Up,
    Down,
}

fn play(t: &mut Tick) -> Result<(), Fault> {
    if t.resources.get::<Doomed>().0 {
        return Err(Fault::Game("doomed"));
    }
    t.entities.query::<(&mut Place, &Speed)>().for_each(|(place, speed)| place.0 += speed.0);
    for order in t.input.orders::<Heal>() {
        for &entity in order.entities {
            t.entities.get_mut::<Health>(entity)?.0 += order.value.0;
        }
    }
    let controls = t.input.player(0);
    Ok(t.events.emit(Ticked {
        number: t.number,
        fired: controls.pressed(FIRE),
        holds_fire: controls.held(FIRE),
        axis: controls.axis(1),
        orders: t.input.orders::<Heal>().count(),
    })?)
}

pub fn game() -> Game {
    Game::new("test")
        .kind::<Rock>(200)
        .kind::<Ship>(200)
        .kind::<Dust>(2000)
        .component::<Burning>()
        .resource(Doomed(false))
        .event::<Ticked>(1)
        .event::<Curtain>(2)
        .order::<Heal>(4)
        .action("fire", Action::Button(FIRE))
        .bind("KeyF", "fire", 1.0)
        .bind("MetaLeft", "fire", 1.0)
        .bind("MouseLeft", "fire", 1.0)
        .begin_play(|t| Ok(t.events.emit(Curtain::Up)?))
        .end_play(|t| Ok(t.events.emit(Curtain::Down)?))
        .system(play)
}

pub fn ship(at: f32, speed: f32) -> Ship {
    Ship(Place(at), Speed(speed), Health(10), Tether { to: Maybe::default() })
}

/// The level `first` has this many rocks and a ship that moves by 1 in a tick. `second` has only a rock.
pub fn pack(rocks: usize) -> Vec<u8> {
    let mut first = LevelBuilder::new("first");
    first.place("ship", ship(0.0, 1.0));
    for number in 0..rocks {
        first.place(&format!("rock-{number}"), Rock(Place(number as f32), Health(5)));
    }
    let mut second = LevelBuilder::new("second");
    second.place("boulder", Rock(Place(-1.0), Health(99)));
    pack_of(&game(), [first, second])
}

pub fn pack_of(game: &Game, levels: impl IntoIterator<Item = LevelBuilder>) -> Vec<u8> {
    let mut pack = game.pack_builder("test").unwrap();
    levels.into_iter().for_each(|level| _ = pack.add_level(level));
    pack.finish().unwrap().to_vec()
}
