//! Packs built from Rust values.

use precast::glam::Quat;
use precast::prelude::*;
use precast::{LevelBuilder, PackBuilder, Pad, Revision};
use precast_tests::workshop::{
    self, Action, Charge, Chassis, Crate, Item, Label, Papers, Place, Rarity, Robot,
};
use precast_tests::{Content, dump};
use serde_json::json;

const PLACE: Place = Place { rotation: Quat::IDENTITY, position: Vec3::ZERO, _pad: Pad::ZERO };

fn item(pack: &mut PackBuilder, id: &str, price: u64, parts: &[Def<Item>]) -> Def<Item> {
    let id = pack.text(id);
    let parts = pack.list(parts);
    let title = pack.map([("sv", id), ("en", id)]);
    let rarity = Rarity::Common;
    let code = Maybe::NONE;
    let icon = Maybe::NONE;
    pack.define(Item {
        id,
        title,
        price,
        weight: 1.0,
        rarity,
        fragile: false,
        code,
        _pad: Pad::ZERO,
        parts,
        icon,
        _end: Pad::ZERO,
    })
}

fn robot(
    pack: &mut PackBuilder,
    model: Option<Def<Item>>,
    friend: Option<Entity>,
    weight: f32,
) -> Robot {
    let words = pack.text("hello");
    let home = Maybe::some(pack.level("floor"));
    let undo = Action::Undo { action: pack.nested(Action::Say(words).into()) };
    let repeat = Action::Repeat { count: 3, body: pack.list(&[undo.into(), Action::Stop.into()]) };
    let title = pack.map([("en", words)]);
    let program = pack.list(&[repeat.into()]);
    let chassis = Chassis {
        model: model.into(),
        title,
        weight,
        program,
        friend: friend.map(Link::to).into(),
    };
    Robot(
        PLACE,
        chassis,
        Papers {
            home,
            pin: [[0; 2]; 2],
            stamps: Default::default(),
            serial: Maybe::NONE,
            _pad: Pad::ZERO,
        },
        Charge(9.0),
    )
}

#[test]
fn values_in_any_order_give_the_content_that_json_does() {
    let game = workshop::game();
    let mut pack = game.pack_builder("test").unwrap();
    let mut level = LevelBuilder::new("floor");
    let wheel = item(&mut pack, "wheel", 1, &[]);
    let cart = item(&mut pack, "cart", 5, &[wheel]);
    let friend = level.entity("ann");
    let text = pack.text("fragile");
    level.place("zed", robot(&mut pack, Some(cart), Some(friend), 2.0));
    level.place("box", Crate(PLACE));
    level.place("ann", robot(&mut pack, None, None, 3.0));
    level.add("box", Label { text, see: Maybe::NONE });
    level.tag("zed", "boss");
    level.seed(1);
    level.mode("night-shift");
    level.preload(pack.asset("hum"));
    level.bounds(Vec2::splat(-9.0), Vec2::splat(9.0));
    level.camera(Vec2::ZERO, 18.0);
    level.static_box("wall", Vec2::X, Vec2::ONE);
    level.grid("tiles", Vec2::Y, Vec2::ONE, &[[1, 2], [3, 0]]);
    pack.add_level(level);
    let built = pack.finish().unwrap();

    let program = json!([{ "do": "repeat", "count": 3, "body": [{ "do": "undo", "action": { "do": "say", "words": "hello" } }, { "do": "stop" }] }]);
    let place = json!({ "position": [0, 0, 0] });
    let robot = |id, model, friend, weight, tags| {
        let properties = json!({ "model": model, "title": { "en": "hello" }, "weight": weight, "program": program, "friend": friend });
        json!({ "id": id, "kind": "robot", "tags": tags, "transform": place, "properties": properties, "components": { "papers": { "home": "floor" } } })
    };
    let labelled = json!({ "id": "box", "kind": "crate", "transform": place, "components": { "label": { "text": "fragile" } } });
    let entities = json!([
        robot("zed", Some("cart"), Some("ann"), 2, json!(["boss"])),
        labelled,
        robot("ann", None, None, 3, json!([]))
    ]);
    let mut level = precast_tests::level("floor", entities);
    level["mode"] = json!("night-shift");
    level["preload"] = json!(["hum"]);
    level["collision"] =
        json!([{ "id": "wall", "shape": "box", "center": [1, 0], "half_extent": [1, 1] }]);
    level["grids"] =
        json!([{ "id": "tiles", "origin": [0, 1], "cell_size": [1, 1], "rows": [[1, 2], [3, 0]] }]);
    let item = |id, price, parts| json!({ "id": id, "title": { "en": id, "sv": id }, "price": price, "weight": 1, "parts": parts });
    let content = Content::of(&game, json!([]));
    content.write("levels/main.json", level.to_string());
    content.write(
        "items.json",
        json!([item("wheel", 1, json!([])), item("cart", 5, json!(["wheel"]))]).to_string(),
    );
    content.edit(
        "precast.json",
        r#""main""#,
        r#""floor", "definitions": { "item": ["items.json"] }"#,
    );

    let revision = |bytes| Revision::new(&game, Pack::from_bytes(bytes).unwrap()).unwrap();
    let ours = revision(built);
    let theirs = revision(content.bytes());
    assert_eq!(dump(&ours), dump(&theirs));
    assert_eq!(dump(&ours)["levels"]["floor"]["grids"], level["grids"]);
    assert_eq!(
        ours.level(ours.start().unwrap()).unwrap().grid("tiles").unwrap().cells(),
        [3, 0, 1, 2]
    );
    content.format();
    assert_eq!(revision(content.bytes()).content_hash(), theirs.content_hash());
}

#[test]
fn what_is_wrong_with_values_is_named() {
    type Spoil = fn(&mut PackBuilder, &mut LevelBuilder);
    let cases: [(Spoil, &str); 11] = [
        (
            |_, level| _ = level.entity("ghost"),
            "level `floor`: the entity `ghost` is referred to, and never added",
        ),
        (|pack, _| _ = pack.level("attic"), "the level `attic` is referred to, and never added"),
        (|pack, _| _ = pack.asset("bell"), "the asset `bell` is referred to, and never added"),
        (
            |_, level| _ = level.place("ann", Crate(PLACE)),
            "level `floor`: the entity `ann` is placed twice",
        ),
        (|_, level| _ = level.place("a b", Crate(PLACE)), "`a b` is not a valid entity id"),
        (|_, level| level.mode("day"), "the game has no mode `day`"),
        (
            |_, level| level.grid("g", Vec2::ZERO, Vec2::ONE, &[&[1][..], &[]]),
            "the rows of grid `g` differ in length",
        ),
        (
            |pack, _| _ = [(); 2].map(|()| item(pack, "cog", 1, &[])),
            "the item `cog` is defined twice",
        ),
        (
            |pack, level| _ = level.place("fat", robot(pack, None, None, 101.0)),
            "`robot.weight` in row 1: it is out of range",
        ),
        (
            |pack, level| _ = level.place("odd", robot(pack, None, Some(Entity::NONE), 1.0)),
            "entity `odd`: `robot.friend`: it names no entity",
        ),
        (
            |pack, _| {
                let dear = item(pack, "gem", 9, &[]);
                item(pack, "ring", 1, &[dear]);
            },
            "item `ring` breaks a rule of the game",
        ),
    ];
    for (spoil, message) in cases {
        let mut pack = workshop::game().pack_builder("test").unwrap();
        let mut level = LevelBuilder::new("floor");
        level.place("ann", robot(&mut pack, None, None, 1.0));
        spoil(&mut pack, &mut level);
        pack.add_level(level);
        let error = pack.finish().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_faulty_grid_is_located() {
    let content = Content::written(r#"{ "version": 1, "id": "test" }"#, json!([]));
    let grid = |id, size: f32, rows| json!({ "id": id, "origin": [0, 0], "cell_size": [size, 1], "rows": rows });
    let mut level = precast_tests::level("main", json!([]));
    level["grids"] = json!([
        grid("a", 1.0, json!([[1, 2], [1], 3, [-1, 0.5]])),
        grid("a", 0.0, json!([])),
        grid("b", 3e38, json!([[1, 1]]))
    ]);
    let faults = [
        "out-of-range grids[0].rows[1]",
        "wrong-type grids[0].rows[2]",
        "out-of-range grids[0].rows[3][0]",
        "wrong-type grids[0].rows[3][1]",
        "out-of-range grids[1].cell_size[0]",
        "duplicate-id grids[1].id",
        "out-of-range grids[2].cell_size[0]",
    ];
    assert_eq!(content.write("levels/main.json", level.to_string()).faults(), faults);
}

#[test]
fn maps_inside_maps_of_the_same_type_keep_their_keys() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Twig {
        twigs: precast::Map<Twig>,
    }
    #[derive(Clone, Copy, Definition)]
    #[repr(C)]
    struct Tree {
        id: Text,
        trunk: Twig,
    }
    let game = Game::new("wood").definition::<Tree>();
    let mut pack = game.pack_builder("wood").unwrap();
    let bud = Twig { twigs: pack.map([]) };
    let inner = Twig { twigs: pack.map([("x", bud), ("y", bud)]) };
    let tree = Tree { id: pack.text("oak"), trunk: Twig { twigs: pack.map([("z", inner)]) } };
    pack.define(tree);
    let revision = Revision::new(&game, Pack::from_bytes(pack.finish().unwrap()).unwrap()).unwrap();
    let bud = json!({ "twigs": {} });
    assert_eq!(
        dump(&revision)["definitions"]["tree"]["oak"]["trunk"],
        json!({ "twigs": { "z": { "twigs": { "x": bud, "y": bud } } } })
    );
}

#[test]
fn a_far_link_can_be_made_before_its_level_and_its_entity() {
    use precast_tests::rooms::{self, Lever, Switch, Wear};
    let game = rooms::game();
    let switch = |beyond: Option<_>| {
        let lever = Lever { pulls: 0, next: Maybe::NONE, beyond: beyond.into() };
        Switch(rooms::Place { position: Vec2::ZERO }, lever, Wear(0))
    };
    let mut pack = game.pack_builder("rooms").unwrap();
    let [mut hall, mut vault] = ["hall", "vault"].map(LevelBuilder::new);
    hall.place("near", switch(Some(pack.far_link("vault", "z"))));
    vault.place("z", switch(None));
    vault.place("a", switch(None));
    pack.add_level(hall);
    pack.add_level(vault);
    let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
    let mut engine = Engine::new(&game, pack, Limits::default()).unwrap();
    let copy = precast::InstanceId::numbered(1);
    engine.place("vault", copy, Vec3::ZERO, &mut ()).unwrap();

    let world = engine.world();
    let link = world.entities().get::<Lever>(world.find("near").unwrap()).unwrap().beyond;
    let link = link.get().unwrap();
    assert_eq!(world.revision().level_name(link.level()), "vault");
    let target = world.objects().follow(link).entity().unwrap();
    assert_eq!(world.objects().origin(target).unwrap().id, "z");
}
