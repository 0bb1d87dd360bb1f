//! Arena's mod, which has a level in each editor's format.

use arena::controls::{ATTACK, MOVE_X, MOVE_Y};
use arena::{Doorway, Hunter, Transform};
use precast::prelude::*;
use precast_tests::{ARENA, ARENA_MOD, Content};

fn arena_mod(game: &Game) -> Content {
    Content::copy_of(ARENA_MOD, None).over(&Content::copy_of(ARENA, Some(game.clone())).revision())
}

#[test]
fn each_format_plays_through_to_the_next() {
    let game = arena::game();
    let revision = arena_mod(&game).revision();
    let mut engine = Engine::at_level(&game, &revision, "cellar", Limits::default()).unwrap();
    let mut visited = vec![engine.world().level().name().to_owned()];
    for tick in 0..700 {
        // What is held through travel must be released before it counts again.
        let input =
            Input::default().axis(MOVE_X, f32::from(tick % 10 > 0)).button(ATTACK, tick % 2 == 0);
        if engine.advance(&mut (), &[input]).unwrap().swapped {
            visited.push(engine.world().level().name().into());
        }
    }
    assert_eq!(visited[..4], ["cellar", "crypt", "vault", "first-room"]);
}

#[test]
fn positions_fields_and_walls_are_as_drawn() {
    let game = arena::game();
    let revision = arena_mod(&game).revision();
    let drawn = [
        ("cellar", [2.5, -4.5], vec![([12.5, -8.5], 1.0, 1), ([12.5, -1.5], 2.0, 2)]),
        ("crypt", [2.0, -5.0], vec![([12.5, -8.5], 1.5, 1), ([12.5, -1.5], 2.5, 1)]),
        ("vault", [2.0, -5.0], vec![([7.5, -1.5], 1.0, 5)]),
    ];
    for (level, start, enemies) in drawn {
        let mut engine = Engine::at_level(&game, &revision, level, Limits::default()).unwrap();
        let entities = engine.world().entities();
        let hunters = Vec::from_iter(entities.read::<(&Transform, &Hunter)>());
        let mut found = Vec::from_iter(
            hunters.iter().map(|(at, it)| (at.position.to_array(), it.speed, it.health)),
        );
        found.sort_by(|a, b| a.0[1].total_cmp(&b.0[1]));
        assert_eq!(found, enemies, "{level}");
        let hero = hunters[0].1.target.entity();
        assert_eq!(entities.get::<Transform>(hero).unwrap().position, start.into());
        let (at, exit) = entities.read::<(&Transform, &Doorway)>().into_iter().next().unwrap();
        assert_eq!(
            (at.position, exit.half_extent * at.scale),
            (Vec2::new(14.5, -5.0), Vec2::new(0.5, 1.0))
        );

        (0..60).for_each(|_| {
            _ = engine.advance(&mut (), &[Input::default().axis(MOVE_Y, 1.0)]).unwrap()
        });
        let stopped = engine.world().entities().get::<Transform>(hero).unwrap().position.y;
        assert!((stopped + 1.4).abs() < 0.01, "{level}: {stopped}");
    }
}

#[test]
fn a_fault_points_into_the_editors_file_and_names_the_level_and_the_object() {
    let edits = [
        ("levels/cellar.ldtk", r#""__value": 4"#, r#""__value": 0"#),
        ("levels/cellar.ldtk", r#""__identifier": "Exit""#, r#""__identifier": "Exitt""#),
        (
            "levels/cellar.ldtk",
            r#""__type": "IntGrid", "__cWid""#,
            r#""__type": "Voxels", "__cWid""#,
        ),
        ("levels/crypt.tmx", r#"name="health""#, r#"name="helth""#),
        ("levels/crypt.tmx", r#"type="object" value="1""#, r#"type="object" value="9""#),
        ("levels/crypt.tmx", r#"type="object" value="1""#, r#"type="object" value="4""#),
        ("levels/crypt.tmx", r#" type="exit""#, ""),
        ("levels/crypt.tmx", "wraith.tx", "../../wraith.tx"),
        ("levels/crypt.tmx", "</objectgroup>", "</group>"),
        ("levels/crypt.tmx", "stone.tsx", "wraith.tx"),
        ("levels/vault.tmj", "stone.tsx", "stones.tsx"),
        ("levels/vault.tmj", r#""value": "brute""#, r#""value": 7"#),
        ("levels/wraith.tx", r#"value="wraith""#, r#"value="wrath""#),
    ];
    let rendered = edits.map(|(file, old, new)| {
        arena_mod(&arena::game()).edit(file, old, new).report().rooted_at("mod").render(false)
    });
    insta::assert_snapshot!("editor_faults", rendered.concat());
}

#[test]
fn tilesets_and_templates_are_inputs_to_watch() {
    let inputs = arena_mod(&arena::game()).compiler().compile().unwrap().inputs;
    assert!(
        ["stone.tsx", "wraith.tx"]
            .iter()
            .all(|name| inputs.iter().any(|input| input.ends_with(name)))
    );
}
