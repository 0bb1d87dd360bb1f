//! A tick of seven systems of mixed weight, over four kinds, on one thread. Each is a tuned loop, with AVX2.

use precast::prelude::*;
use precast_benches::bodies::{Position, Velocity};

use crate::fairness::wide;
use crate::race::{Race, Row, step, sum_in_order};
use crate::worlds::dungeon::{
    self, Combat, Creature, Drone, Ghost, Mind, Role, Screen, Sentry, Sprite, Vitals, Walker,
};

type Population = [Vec<Creature>; 4];

/// Calls a macro for each kind, with its name, its creatures and the fields that it takes from each.
macro_rules! each_kind {
    ($then:ident, $population:ident) => {
        $then!(Walker, $population[0], at by mind vitals combat role sprite);
        $then!(Ghost, $population[1], by mind vitals combat role sprite);
        $then!(Sentry, $population[2], at mind vitals combat role sprite);
        $then!(Drone, $population[3], at by vitals combat role sprite);
    };
}

/// Calls a macro for each system but the last, which draws, with its rule and its query.
macro_rules! each_rule {
    ($then:ident) => {
        $then!(dungeon::walk; at: [mut] Position, by: [] Velocity);
        $then!(dungeon::think; mind: [mut] Mind);
        $then!(dungeon::wander; at: [] Position, by: [mut] Velocity, mind: [mut] Mind);
        $then!(dungeon::live; vitals: [mut] Vitals);
        $then!(dungeon::hurt; vitals: [mut] Vitals, combat: [] Combat);
        $then!(dungeon::dress; sprite: [mut] Sprite, role: [] Role, vitals: [] Vitals);
    };
}

/// Every system leads to what is drawn, and the screen is never cleared, so it sums up the whole run.
fn digest(screen: &Screen) -> u64 {
    sum_in_order(screen.0.iter().copied())
}

fn add_precast(race: &mut Race<'_>, population: &Population) {
    let mut game = Game::new("dungeon").resource(const { Screen::BLANK });
    macro_rules! declare {
        ($kind:ident, $creatures:expr, $($field:ident)*) => {
            game = game.kind::<$kind>($creatures.len());
        };
    }
    each_kind!(declare, population);
    macro_rules! system {
        ($rule:path; $($name:ident: [$($mut:tt)?] $ty:ident),*) => {
            game = game.system(|t| {
                t.entities.query::<($(&$($mut)? $ty,)*)>().for_each(|($($name,)*)| $rule($($name),*));
                Ok(())
            });
        };
    }
    each_rule!(system);
    game = game.system(|t| {
        let mut draw = dungeon::draw(t.resources.get_mut());
        let drawn = t.entities.read::<(&Position, &Sprite)>();
        drawn.for_each(move |(at, sprite)| draw(at, sprite));
        Ok(())
    });
    let mut engine = precast_benches::empty_engine(&game, Limits::default().threads(1));
    macro_rules! spawn {
        ($kind:ident, $creatures:expr, $($field:ident)*) => {
            let batch = $creatures.iter().map(|it| $kind($(it.$field),*));
            engine.edit(|world| world.commands.spawn_batch(batch).map(drop)).unwrap();
        };
    }
    each_kind!(spawn, population);
    race.add("precast", engine, step, |engine| digest(engine.world().resources().get()));
}

/// Runs a rule on each row of some columns.
macro_rules! each_row {
    ($rule:path; $($column:ident: [$($mut:tt)?]),*) => {{
        let rows = [$($column.len()),*][0];
        $(let $column = &$($mut)? $column[..rows];)*
        wide(
            #[inline(always)]
            || {
                for row in 0..rows {
                    $rule($(&$($mut)? $column[row]),*);
                }
            },
        );
    }};
}

fn add_hecs(race: &mut Race<'_>, population: &Population) {
    let mut world = hecs::World::new();
    macro_rules! spawn {
        ($kind:ident, $creatures:expr, $($field:ident)*) => {
            world.spawn_batch($creatures.iter().map(|it| ($(it.$field),*)));
        };
    }
    each_kind!(spawn, population);
    let tick = |(world, screen): &mut (hecs::World, Box<Screen>)| {
        macro_rules! system {
            ($rule:path; $($name:ident: [$($mut:tt)?] $ty:ident),*) => {
                for table in world.archetypes() {
                    $(let Some($($mut)? $name) = table.get::<&$($mut)? $ty>() else { continue };)*
                    each_row!($rule; $($name: [$($mut)?]),*);
                }
            };
        }
        each_rule!(system);
        let mut draw = dungeon::draw(screen);
        system!(draw; at: [] Position, sprite: [] Sprite);
    };
    race.add("hecs", (world, Box::new(Screen::BLANK)), tick, |(_, screen)| digest(screen));
}

fn add_bevy(race: &mut Race<'_>, population: &Population) {
    use bevy_ecs::world::World;

    let mut world = World::new();
    macro_rules! spawn {
        ($kind:ident, $creatures:expr, $($field:ident)*) => {
            world.spawn_batch($creatures.iter().map(|it| ($(it.$field),*)));
        };
    }
    each_kind!(spawn, population);
    macro_rules! untracked {
        (mut $column:ident) => {
            let mut $column = $column;
            let $column = $column.bypass_change_detection();
        };
        ($column:ident) => {};
    }
    let mut systems = Vec::<Box<dyn FnMut(&mut World)>>::new();
    macro_rules! system {
        ($rule:path; $($name:ident: [$($mut:tt)?] $ty:ident),*) => {
            let mut query = world.query::<($(&$($mut)? $ty,)*)>();
            systems.push(Box::new(move |world| {
                for ($($name,)*) in query.contiguous_iter_mut(world).unwrap() {
                    $(untracked!($($mut)? $name);)*
                    each_row!($rule; $($name: [$($mut)?]),*);
                }
            }));
        };
    }
    each_rule!(system);
    let mut drawn = world.query::<(&Position, &Sprite)>();
    let tick = move |(world, screen): &mut (World, Box<Screen>)| {
        systems.iter_mut().for_each(|system| system(world));
        let mut draw = dungeon::draw(screen);
        for (at, sprite) in drawn.contiguous_iter(world).unwrap() {
            each_row!(draw; at: [], sprite: []);
        }
    };
    race.add("bevy", (world, Box::new(Screen::BLANK)), tick, |(_, screen)| digest(screen));
}

/// gecs generates its world and its macros in the module that declares them.
mod generated {
    use gecs::prelude::*;

    use super::{Combat, Mind, Position, Role, Sprite, Velocity, Vitals};

    ecs_world! {
        ecs_name!(Dungeon);
        ecs_archetype!(Walker, dyn, Position, Velocity, Mind, Vitals, Combat, Role, Sprite);
        ecs_archetype!(Ghost, dyn, Velocity, Mind, Vitals, Combat, Role, Sprite);
        ecs_archetype!(Sentry, dyn, Position, Mind, Vitals, Combat, Role, Sprite);
        ecs_archetype!(Drone, dyn, Position, Velocity, Vitals, Combat, Role, Sprite);
    }
}

fn add_gecs(race: &mut Race<'_>, population: &Population) {
    use gecs::prelude::*;
    use generated::*;

    let [walkers, ghosts, sentries, drones] = population.each_ref().map(Vec::len);
    let mut world = Dungeon::with_capacity(walkers, ghosts, sentries, drones);
    macro_rules! spawn {
        ($kind:ident, $creatures:expr, $($field:ident)*) => {
            $creatures.iter().for_each(|it| _ = world.create::<generated::$kind>(($(it.$field),*)));
        };
    }
    each_kind!(spawn, population);
    let tick = |(world, screen): &mut (Dungeon, Box<Screen>)| {
        macro_rules! system {
            ($rule:path; $($name:ident: [$($mut:tt)?] $ty:ident),*) => {
                wide(
                    #[inline(always)]
                    || {
                        ecs_iter!(world, |$($name: &$($mut)? $ty),*| { $rule($($name),*) });
                    },
                );
            };
        }
        each_rule!(system);
        let mut draw = dungeon::draw(screen);
        system!(draw; at: [] Position, sprite: [] Sprite);
    };
    race.add("gecs", (world, Box::new(Screen::BLANK)), tick, |(_, screen)| digest(screen));
}

pub fn run(n: usize) -> Row {
    let population = dungeon::creatures(n);
    let mut race = Race::default();
    add_precast(&mut race, &population);
    #[cfg(cpp)]
    {
        use crate::worlds::from_cpp::World;
        let world = World::of_creatures(&population);
        race.add("precast-cpp", world, World::step, |world| digest(world.screen()));
    }
    add_hecs(&mut race, &population);
    add_bevy(&mut race, &population);
    add_gecs(&mut race, &population);
    #[cfg(entt)]
    race.add(
        "entt",
        (crate::worlds::entt::Dungeon::new(&population), Box::new(Screen::BLANK)),
        |(world, screen)| world.tick(screen),
        |(_, screen)| digest(screen),
    );
    // `wander` acts in one tick of ten, so each sample has ten.
    race.run("seven-systems", n, n, 10, 11)
}
