//! Changes one component that 26 tables have.

use flecs_ecs::prelude::{Builder, QueryAPI, QueryBuilderImpl};
use precast_benches::each_fragment;
use precast_benches::fragments::{self, Charge, charges};
use shipyard::{IntoIter, View, ViewMut};

use crate::fairness::wide;
use crate::race::{Race, Row, step};

fn digest<'a>(charges: impl IntoIterator<Item = &'a Charge>) -> u64 {
    charges.into_iter().map(|charge| u64::from(charge.0.to_bits())).sum()
}

#[inline(always)]
fn charge(charges: &mut [Charge]) {
    wide(
        #[inline(always)]
        move || {
            for charge in charges {
                charge.0 += 1.0;
            }
        },
    );
}

pub fn run(n: usize) -> Row {
    let mut hecs = hecs::World::new();
    let mut bevy = bevy_ecs::world::World::new();
    let flecs = flecs_ecs::core::World::new();
    let mut shipyard = shipyard::World::new();
    macro_rules! spawn {
        ($($number:literal $kind:ident $own:ident)*) => {$(
            let parts = || charges($number, n).map(|charge| (charge, fragments::$own(0.0)));
            hecs.spawn_batch(parts());
            bevy.spawn_batch(parts());
            shipyard.bulk_add_entity(parts());
            parts().for_each(|(charge, own)| _ = flecs.entity().set(charge).set(own));
        )*};
    }
    each_fragment!(spawn);

    let mut race = Race::default();
    race.add("precast", fragments::engine(n), step, |engine| {
        digest(engine.world().entities().read::<&Charge>())
    });
    let columns = |world: &mut hecs::World| {
        world
            .archetypes()
            .filter_map(|table| table.get::<&mut Charge>())
            .for_each(|mut column| charge(&mut column))
    };
    race.add("hecs", hecs, columns, |world| digest(world.query_mut::<&Charge>()));
    let mut query = bevy.query::<&mut Charge>();
    let tables = move |world: &mut _| {
        query
            .contiguous_iter_mut(world)
            .unwrap()
            .for_each(|mut column| charge(column.bypass_change_detection()))
    };
    race.add("bevy", bevy, tables, |world| digest(world.query::<&Charge>().iter(world)));
    let tables = |(query, _): &mut (flecs_ecs::core::Query<&mut Charge>, _)| {
        query.run(|mut tables| {
            while tables.next() {
                charge(tables.field_mut::<Charge>(0).as_mut_slice());
            }
        });
    };
    race.add("flecs", (flecs.query().set_cached().build(), flecs), tables, |(query, _)| {
        let mut sum = 0;
        query.each(|charge| sum += digest([&*charge]));
        sum
    });
    let dense = |world: &mut shipyard::World| {
        let mut charges = world.borrow::<ViewMut<Charge>>().unwrap();
        wide(
            #[inline(always)]
            || (&mut charges).iter().for_each(|charge| charge.0 += 1.0),
        )
    };
    race.add("shipyard", shipyard, dense, |world| {
        digest(world.borrow::<View<Charge>>().unwrap().as_slice())
    });
    race.run("fragmented", n, n, 400, 101)
}
