//! Entities that follow a parent.

use precast::prelude::*;
use precast_tests::voyage::{self, Spot, Tow};

use super::drawing::{dinghy, drawn, engine};

#[test]
fn a_chain_of_any_depth_and_order_follows_its_root_and_despawns_with_it_in_one_tick() {
    const LINKS: usize = 50_000;
    let game = voyage::game().system(|t| {
        Ok(if t.number == 2 {
            _ = t.commands.despawn(t.find("ship-2")?)
        })
    });
    let mut engine = engine(&game);
    let loose = |world: &mut precast::Edit| {
        Ok(Vec::from_iter(
            world.commands.spawn_batch((0..LINKS).map(|_| dinghy(None, Vec2::ZERO)))?.iter(),
        ))
    };
    let chain = engine.edit(loose).unwrap();
    // Each dinghy is towed by one in a later row, so one pass in row order would not be enough.
    let tie = |world: &mut precast::Edit| {
        let parents = chain[1..].iter().copied().chain(world.find("ship-2"));
        chain.iter().zip(parents).try_for_each(|(&child, parent)| {
            Ok(world.entities.get_mut::<Tow>(child)?.by = Maybe::some(parent))
        })
    };
    engine.edit(tie).unwrap();
    engine.step(&[]).unwrap();
    assert_eq!(
        engine.world().entities().get::<Spot>(chain[0]),
        Ok(&Spot(Vec2::new(2.0, 2.0 + LINKS as f32)))
    );
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().living(), 3);
}

#[test]
fn a_child_can_be_tied_to_a_parent_of_the_same_tick_and_dies_if_tied_to_the_dead() {
    let retie = |t: &mut Tick| {
        let parent = match t.number {
            1 => t.commands.spawn(dinghy(None, Vec2::splat(7.0)))?,
            2 => Entity::NONE,
            _ => return Ok(()),
        };
        Ok(t.entities.get_mut::<Tow>(t.find("dinghy")?)?.by = Maybe::some(parent))
    };
    let mut engine = engine(&voyage::game().system(retie).hierarchy::<Tow>());
    let child = engine.world().find("dinghy").unwrap();
    engine.step(&[]).unwrap();
    assert_eq!(drawn(&mut engine, child), Some([4.0, 7.0]));
    engine.step(&[]).unwrap();
    assert_eq!(drawn(&mut engine, child), None);
}

#[test]
fn a_loop_of_parents_is_a_fault_that_names_an_entity() {
    let knot = |world: &mut precast::Edit| {
        let dinghy = world.find("dinghy")?;
        Ok(world.entities.get_mut::<Tow>(dinghy)?.by = Maybe::some(dinghy))
    };
    let message = "entity 0v1: it is its own ancestor (0v1 is `dinghy`)";
    let mut engine = engine(&voyage::game());
    assert_eq!(engine.edit(knot).unwrap_err().to_string(), message);
    assert_eq!(
        engine.step(&[]).unwrap_err().to_string(),
        format!("system `hierarchy` failed in tick 1: {message}")
    );
    let game = voyage::game().populate(knot);
    assert!(
        Engine::new(&game, voyage::pack(&game, 1), Limits::default())
            .err()
            .unwrap()
            .to_string()
            .ends_with(message)
    );
}

#[test]
fn sparse_attachments_follow_their_parents_and_are_left_alone_at_rest() {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use precast_tests::things::{self, Curse};

    static PLACED: AtomicUsize = AtomicUsize::new(0);

    /// Makes an entity's curse one more than its parent's, so the transform is sparse too.
    #[derive(Clone, Copy, Component)]
    #[precast(runtime, sparse)]
    #[repr(C)]
    struct Heir(Entity);

    impl precast::Attachment for Heir {
        type Transform = Curse;

        fn parent(&self) -> Option<Entity> {
            Some(self.0)
        }

        fn transform(&self, parent: &Curse) -> Curse {
            PLACED.fetch_add(1, Relaxed);
            Curse(parent.0 + 1)
        }
    }

    let game = things::game(9).component::<Heir>().hierarchy::<Heir>();
    let mut engine = things::engine(&game, Limits::default().checkpoints(1));
    let all = things::fill(&mut engine, 3, 2);
    let curses = |engine: &Engine| {
        Vec::from_iter(
            all.iter().map(|&it| engine.world().entities().get::<Curse>(it).map_or(0, |it| it.0)),
        )
    };
    let tie = |world: &mut precast::Edit| {
        world.commands.add_batch(all.iter().map(|&it| (it, Curse(10))))?;
        world.commands.add_batch([(all[1], Heir(all[2])), (all[2], Heir(all[4]))])
    };
    engine.edit(tie).unwrap();
    assert_eq!(curses(&engine), [10, 12, 11, 10, 10]);
    let placed = PLACED.load(Relaxed);
    engine.step(&[]).unwrap();
    assert_eq!(PLACED.load(Relaxed), placed);

    let before = engine.capture().unwrap();
    engine.edit(|world| Ok(_ = world.commands.despawn(all[3]))).unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Curse>(all[4])?.0 = 20)).unwrap();
    assert_eq!(curses(&engine), [10, 22, 21, 0, 20]);
    engine.roll_back(before).unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Heir>(all[2])?.0 = all[3])).unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Curse>(all[3])?.0 = 30)).unwrap();
    assert_eq!(curses(&engine), [10, 32, 31, 30, 10]);
    let error = engine.edit(|world| Ok(_ = world.commands.remove::<Curse>(all[3]))).unwrap_err();
    assert_eq!(error.fault(), precast::Missing::Component(all[3], "curse").into());
}
