//! Filters, slices, and lookups beside a query.

use precast::prelude::*;
use precast::{Missing, OfKind};
use precast_tests::things::{self, Bytes, Curse, Ember, Heat, Number, Shiny, Stone, numbers};

/// Stones 0 to 2 and embers 3 and 4, of which 1 and 4 are cursed.
fn world() -> (Engine, Vec<Entity>) {
    let mut engine = things::engine(&things::game(8), Limits::default());
    let handles = things::fill(&mut engine, 3, 2);
    engine
        .edit(|world| {
            [1, 4].into_iter().try_for_each(|at| world.commands.add(handles[at], Curse(7)))
        })
        .unwrap();
    (engine, handles)
}

fn matching<F: precast::Fetch>(engine: &Engine) -> Vec<u32> {
    engine
        .world()
        .entities()
        .read::<(&Number, F)>()
        .into_iter()
        .map(|(number, _)| number.0)
        .collect()
}

#[test]
fn filters_choose_by_dense_and_sparse_components_and_by_kind() {
    let (engine, _) = world();
    assert_eq!(matching::<With<Shiny>>(&engine), [3, 4]);
    assert_eq!(matching::<Without<Shiny>>(&engine), [0, 1, 2]);
    assert_eq!(matching::<&Curse>(&engine), [1, 4]);
    assert_eq!(matching::<(Without<Curse>, OfKind<Stone>)>(&engine), [0, 2]);
    assert_eq!(matching::<(OfKind<Ember>, &Bytes)>(&engine), [0; 0]);
    assert_eq!(matching::<Option<(&Heat, &Curse)>>(&engine), [0, 1, 2, 3, 4]);
}

#[test]
fn optional_components_are_written_where_present() {
    let (mut engine, handles) = world();
    let add_up = |(number, heat, curse): (&mut Number, Option<&Heat>, Option<&mut Curse>)| {
        number.0 +=
            heat.map_or(0, |_| 100) + curse.map_or(0, |curse| std::mem::take(&mut curse.0) as u32);
    };
    engine
        .edit(|world| {
            world
                .entities
                .query::<(&mut Number, Option<&Heat>, Option<&mut Curse>)>()
                .for_each(add_up);
            Ok(())
        })
        .unwrap();
    assert_eq!(numbers(&engine), [0, 8, 2, 103, 111]);
    assert_eq!(engine.world().entities().get(handles[4]), Ok(&Curse(0)));
}

#[test]
fn slices_come_a_kind_at_a_time() {
    let (engine, handles) = world();
    let mut seen = Vec::new();
    let entities = engine.world().entities();
    entities.read::<(Entity, &Number, Option<&Heat>)>().slices(|(rows, numbers, heat)| {
        seen.push((rows.iter().collect::<Vec<_>>(), numbers.len(), heat))
    });
    assert_eq!(
        seen,
        [
            (handles[..3].to_vec(), 3, None),
            (handles[3..].to_vec(), 2, Some(&[Heat(3.0), Heat(4.0)][..]))
        ]
    );
}

#[test]
fn a_lookup_beside_a_query_is_refused_only_where_it_would_alias() {
    let (mut engine, handles) = world();
    let stone = handles[2];
    let ember = handles[3];
    let run = |world: &mut precast::Edit| {
        let (embers, mut others) = world.entities.split::<(&mut Number, &Heat)>();
        for (number, _) in embers {
            others.get_mut::<Number>(stone)?.0 += number.0;
            number.0 = others.get::<Number>(stone)?.0;
            assert_eq!(others.get::<Number>(ember), Err(Missing::Borrowed(ember, "number")));
            assert_eq!(others.get(ember), Ok(&Heat(3.0)));
            assert_eq!(others.get_mut::<Heat>(ember), Err(Missing::Borrowed(ember, "heat")));
            assert_eq!(others.get::<Heat>(stone), Err(Missing::Component(stone, "heat")));
        }
        Ok(())
    };
    assert_eq!(engine.edit(run).unwrap_err().fault(), Missing::Borrowed(ember, "heat").into());
    assert_eq!(numbers(&engine), [0, 1, 9, 5, 9]);
}

#[test]
fn fetch_gives_several_components_of_one_entity() {
    let (mut engine, handles) = world();
    let run = |world: &mut precast::Edit| {
        let (number, curse) = world.entities.fetch::<(&mut Number, &Curse)>(handles[1])?;
        number.0 = curse.0 as u32;
        Ok([handles[0], Entity::NONE]
            .map(|entity| world.entities.fetch::<&Curse>(entity).unwrap_err()))
    };
    assert!(matches!(engine.edit(run), Ok([Missing::Component(..), Missing::Stale(_)])));
    assert_eq!(numbers(&engine), [0, 7, 2, 3, 4]);
}

#[test]
#[should_panic(expected = "add `.component::<T>()` to its `Game`")]
fn an_undeclared_component_names_the_call_to_add() {
    let engine = things::engine(&Game::new("bare").kind::<Stone>(1), Limits::default());
    engine.world().entities().read::<&Curse>().count();
}
