//! Buffers, caches and live grids. `orders.rs` plays them at random through rollback, saves and replays.

use precast::prelude::*;
use precast::{Collider, GridShape, LoadError, Missing, Obstacle, Rng, Save};
use precast_tests::colony::{self, GROUND, Rocks, SIDE, TRAILS, Visit};

use crate::support::through_bytes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
struct Heat {
    level: f32,
    fuel: u32,
}

fn resume(game: &Game, pack: Pack, save: &Save) -> Result<Engine, LoadError> {
    Engine::resume(game, pack, save, Limits::default())?.finish(&mut ())
}

fn resume_empty(game: &Game, save: &Save) -> Result<Engine, LoadError> {
    let mut engine = Engine::empty(game, Limits::default())?;
    engine.load_save(save);
    engine.activate(&mut ()).map(|_| engine)
}

fn set(engine: &mut Engine, x: usize, y: usize, value: u32) {
    engine.edit(|world| Ok(world.grids.set(GROUND, x, y, value)?)).unwrap();
}

#[test]
fn checkpoints_and_the_hash_follow_every_way_of_writing_a_buffer() {
    const LEN: usize = 20_011;
    let game = Game::new("heat").buffer(Heat { level: 1.0, fuel: 2 }, |_| LEN);
    let mut engine = Engine::empty(&game, Limits::default().checkpoints(4)).unwrap();
    let mut copy = vec![Heat { level: 1.0, fuel: 2 }; LEN];
    let mut kept = Vec::new();
    let rng = &mut Rng::new(1);
    for round in 0..300 {
        let start = rng.below(LEN as u32) as usize;
        let end = LEN.min(start + rng.below(600) as usize);
        let new = Heat { level: round as f32, fuel: u32::MAX };
        let way = rng.below(12);
        let write = |world: &mut precast::Edit| {
            let mut heat = world.buffers.get_mut::<Heat>();
            match way {
                0 => heat[..].reverse(),
                1 => heat[start..].fill(new),
                2..6 => heat[start..end].fill(new),
                _ => heat[start] = new,
            }
            Ok(())
        };
        engine.edit(write).unwrap();
        match way {
            0 => copy.reverse(),
            1 => copy[start..].fill(new),
            2..6 => copy[start..end].fill(new),
            _ => copy[start] = new,
        }
        match rng.below(4) {
            0 => {
                kept.push((engine.capture().unwrap(), copy.clone()));
                kept.drain(..kept.len().saturating_sub(4));
            }
            1 if !kept.is_empty() => {
                kept.truncate(1 + rng.below(kept.len() as u32) as usize);
                let (checkpoint, then) = kept.last().unwrap();
                engine.roll_back(*checkpoint).unwrap();
                copy.clone_from(then);
            }
            _ => {}
        }
        assert!(engine.world().buffers().get::<Heat>() == copy, "round {round}");
        if round % 5 == 0 {
            let mut fresh = Engine::empty(&game, Limits::default().threads(1)).unwrap();
            fresh
                .edit(|world| Ok(world.buffers.get_mut::<Heat>()[..].copy_from_slice(&copy)))
                .unwrap();
            assert_eq!(engine.hash(), fresh.hash(), "round {round}");
        }
    }
}

#[test]
fn the_hash_of_a_buffer_ignores_only_the_bits_of_a_nan() {
    let game = Game::new("heat").buffer(Heat::default(), |_| 1000);
    let [plain, quiet, negative] = [1.0, f32::NAN, -f32::NAN].map(|level| {
        let mut engine = Engine::empty(&game, Limits::default().threads(1)).unwrap();
        engine.edit(|world| Ok(world.buffers.get_mut::<Heat>()[777].level = level)).unwrap();
        engine.hash()
    });
    assert!(plain != quiet && quiet == negative);
}

#[test]
fn a_saved_buffer_follows_its_type_and_is_refused_where_that_would_be_a_guess() {
    #[derive(Clone, Copy, Debug, PartialEq, Record)]
    #[precast(was = "heat")]
    #[repr(C)]
    struct Blaze {
        smoke: u32,
        level: f32,
        fuel: u64,
    }
    #[derive(Clone, Copy, Default, Record)]
    #[repr(C)]
    struct Warmth {
        level: f32,
        fuel: u32,
    }
    let mut engine =
        Engine::empty(&Game::new("g").buffer(Heat::default(), |_| 9), Limits::default()).unwrap();
    engine.edit(|world| Ok(world.buffers.get_mut()[4] = Heat { level: 2.5, fuel: 6 })).unwrap();
    let save = through_bytes(&engine);

    let blank = Blaze { smoke: 3, level: 9.0, fuel: 9 };
    let engine = resume_empty(&Game::new("g").buffer(blank, |_| 9), &save).unwrap();
    let expected =
        [Blaze { smoke: 3, level: 0.0, fuel: 0 }, Blaze { smoke: 3, level: 2.5, fuel: 6 }];
    assert_eq!(engine.world().buffers().get::<Blaze>()[3..5], expected);

    let refusal = |game: Game| resume_empty(&game, &save).err().unwrap().to_string();
    let longer = refusal(Game::new("g").buffer(Heat::default(), |_| 10));
    assert!(
        longer.contains("the buffer `heat`: it had 9 items, and the level now gives it 10"),
        "{longer}"
    );
    let renamed = refusal(Game::new("g").buffer(Warmth::default(), |_| 9));
    assert!(renamed.contains("the buffer `heat`") && renamed.contains("warmth"), "{renamed}");
    assert!(
        resume_empty(&Game::new("g").buffer(Warmth::default(), |_| 9).retired("heat"), &save)
            .is_ok()
    );
}

#[test]
fn a_dump_shows_buffers_and_grids_and_desync_names_the_item() {
    let saves = [0, 1, 2].map(|way| {
        let mut engine = colony::engine(Limits::default());
        let visit = |world: &mut precast::Edit| {
            let by = world.find("settler-07")?;
            world.buffers.get_mut()[123] = Visit { by, count: way.min(1), warmth: 0.5 };
            Ok(world.grids.set(TRAILS, 3, 4, 1 + way / 2)?)
        };
        engine.edit(visit).unwrap();
        through_bytes(&engine)
    });
    let named = |a: usize, b: usize| saves[a].difference(&saves[b]).unwrap().to_string();
    assert_eq!(
        named(0, 1),
        "after 0 ticks, `sections.buffers.visit[123].count` is 0 in one run and 1 in the other"
    );
    assert_eq!(
        named(1, 2),
        "after 0 ticks, `sections.grids.trails.3,4` is 1 in one run and 2 in the other"
    );
    let outline = saves[0].contents().outline();
    let shown = format!("{:#}", outline.iter().find(|member| member.0 == "sections").unwrap().1);
    assert!(
        ["0..123: ", "main/settler-07", "124..1600: "].iter().all(|it| shown.contains(it)),
        "{shown}"
    );
}

#[test]
fn a_cache_is_rebuilt_by_a_load_and_a_stale_one_is_named() {
    let mut engine = colony::engine(Limits::default());
    let before = engine.world().buffers().get::<Rocks>()[5];
    let hash = engine.hash();
    engine.edit(|world| Ok(world.buffers.get_mut::<Rocks>()[7] += 1)).unwrap();
    assert_eq!(engine.hash(), hash);
    set(&mut engine, 1, 5, 9);
    let stale = engine.world().check_caches().unwrap_err();
    assert_eq!(stale.to_string(), "item 5 of the cache of `u16` is not what rebuilding it gives");
    engine.load_save(&through_bytes(&engine));
    engine.activate(&mut ()).unwrap();
    assert_eq!(
        (engine.world().check_caches(), engine.world().buffers().get::<Rocks>()[5]),
        (Ok(()), before + 1)
    );
}

#[test]
fn collision_follows_a_cell_at_once_even_from_inside_a_query() {
    let mut engine = colony::engine(Limits::default());
    let blast = |world: &mut precast::Edit| {
        let hole = Collider::circle(Vec2::new(2.5, 0.5), 0.4);
        let sees = |world: &precast::Edit| {
            world.space.line_of_sight(Vec2::splat(0.5), Vec2::new(4.5, 0.5), 1)
        };
        assert!(!sees(world));
        world.space.each_overlapping(hole, |obstacle| {
            let Obstacle::Tile { x, y, .. } = obstacle else { panic!() };
            assert_eq!(world.grids.set(GROUND, x as usize, y as usize, 0), Ok(1));
        });
        assert!(sees(world) && world.space.overlapping::<1>(hole).is_empty());
        assert_eq!(world.grids.set(GROUND, SIDE, 0, 1), Err(Missing::Cell(GROUND)));
        Ok(())
    };
    engine.edit(blast).unwrap();
    let world = engine.world();
    assert_eq!(
        [world.grid(GROUND), world.level().grid(GROUND)].map(|it| it.unwrap().cell(2, 0)),
        [0, 1]
    );
    assert_eq!(Vec::from_iter(world.grids().map(|grid| grid.id())), [GROUND, TRAILS]);
}

#[test]
fn a_generated_grid_collides_and_a_shape_that_no_grid_can_have_fails_the_load() {
    let cave = |_: precast::Level| GridShape {
        origin: Vec2::NEG_ONE,
        cell_size: Vec2::splat(2.0),
        width: 3,
        height: 2,
    };
    let game = Game::new("caves")
        .generated_grid("cave", cave)
        .populate(|world| Ok(world.grids.set("cave", 2, 1, 1).map(drop)?))
        .collision(precast::Collision::default().tiles("cave", precast::Surface::on));
    let engine = Engine::empty(&game, Limits::default()).unwrap();
    let hit = engine.world().space().ray(Vec2::new(-5.0, 2.0), Vec2::new(9.0, 2.0), 1).unwrap();
    assert!(
        hit.point == Vec2::new(3.0, 2.0)
            && matches!(hit.obstacle, Obstacle::Tile { grid: 0, x: 2, y: 1, .. })
    );

    let flat = |_: precast::Level| GridShape {
        origin: Vec2::ZERO,
        cell_size: Vec2::X,
        width: 3,
        height: 2,
    };
    let refused =
        Engine::empty(&game.clone().generated_grid("cave", flat), Limits::default()).err().unwrap();
    assert!(refused.to_string().contains("a generated grid needs"), "{refused}");
    let vast = |_: precast::Level| GridShape {
        origin: Vec2::ZERO,
        cell_size: Vec2::ONE,
        width: 1 << 31,
        height: 1 << 31,
    };
    assert!(matches!(
        Engine::empty(&game.generated_grid("cave", vast), Limits::default()),
        Err(LoadError::OutOfMemory(_))
    ));
}

#[test]
fn a_buffer_is_not_laid_over_a_grid_that_has_moved_and_diff_says_so() {
    let types = Game::new("colony").kind::<colony::Settler>(0).definition::<colony::Tool>();
    let game = types.clone().buffer(Heat::default(), |_| SIDE * SIDE);
    let pack = |origin| colony::pack_of(&game, origin, &colony::ground(), &[("pick", 0)]);
    let engine = Engine::at_level(&game, pack(Vec2::ZERO), "main", Limits::default()).unwrap();
    let save = through_bytes(&engine);
    let same = resume(&game, pack(Vec2::ZERO), &save).unwrap();
    assert_eq!((same.hash(), same.world().migrations()), (engine.hash(), &[][..]));
    let refusal = resume(&game, pack(Vec2::X), &save).err().unwrap().to_string();
    assert!(refusal.contains("the buffer `heat` may belong to its old cells"), "{refusal}");

    let reasons = |game: &Game, live, origin| {
        let [old, new] = [Vec2::ZERO, origin].map(|origin| {
            let pack = colony::pack_of(game, origin, &colony::ground(), &[("pick", 0)]);
            precast::Revision::new(game, pack).unwrap()
        });
        precast_build::diff_for(Some(old.model()), live, &old, &new).unwrap().reasons
    };
    assert!(reasons(&game, &[], Vec2::X)[0].contains("`beyond/ground` has another shape"));
    assert!(reasons(&types, &[GROUND], Vec2::X)[0].contains("has lost or moved cells"));
    assert_eq!(
        [reasons(&game, &[GROUND], Vec2::ZERO), reasons(&types, &[], Vec2::X)],
        [[""; 0]; 2]
    );
}

#[test]
fn a_save_keeps_what_was_dug_and_takes_a_designers_other_edits() {
    let game = Game::new("colony")
        .kind::<colony::Settler>(0)
        .definition::<colony::Tool>()
        .live_grid(GROUND);
    let mut engine =
        Engine::at_level(&game, colony::pack(&game), "main", Limits::default()).unwrap();
    set(&mut engine, 2, 0, 0);
    set(&mut engine, 39, 39, 8);
    let save = through_bytes(&engine);
    let tools = &[("pick", 0)];

    // The designer adds a column at the left, and fills it.
    let wider = Vec::from_iter(colony::ground().iter().map(|row| [&[5], &row[..]].concat()));
    let engine = resume(&game, colony::pack_of(&game, Vec2::NEG_X, &wider, tools), &save).unwrap();
    let ground = engine.world().grid(GROUND).unwrap();
    assert_eq!([(0, 0), (3, 0), (3, 1), (40, 39)].map(|(x, y)| ground.cell(x, y)), [5, 0, 1, 8]);

    let refusal = |pack| resume(&game, pack, &save).err().unwrap().to_string();
    let cut = refusal(colony::pack_of(&game, Vec2::ZERO, &colony::ground()[1..], tools));
    assert!(cut.contains("the grid `ground`: play has changed its cell 39,39"), "{cut}");
    let moved = refusal(colony::pack_of(&game, Vec2::X / 2.0, &colony::ground(), tools));
    assert!(moved.contains("no longer line up"), "{moved}");

    let save = through_bytes(&colony::engine(Limits::default()));
    let game = colony::game();
    let shifted = resume(&game, colony::pack_of(&game, Vec2::X, &colony::ground(), tools), &save)
        .err()
        .unwrap();
    assert!(
        shifted.to_string().contains("the buffer `visit` may belong to its old cells"),
        "{shifted}"
    );
}
