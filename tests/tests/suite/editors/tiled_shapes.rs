//! The sizes of Tiled's shapes and cells, in world units.

use precast_tests::dump;
use serde_json::json;

use super::support::{game, hp, messages, objects, orc, tmx};

#[test]
fn a_static_box_lies_as_drawn_or_is_refused() {
    let content = hp();
    let draw = |attributes: &str, shape: &str| {
        content.write("m.tmx", objects(&format!(r#"<object id="1" type="precast.collision" x="16" y="0" {attributes}>{shape}</object>"#)))
    };
    let turned = |degrees: i32| format!(r#"width="64" height="16" rotation="{degrees}""#);
    let square = r#"<polygon points="0,0 0,32 -16,32 -16,0"/>"#;
    for (attributes, shape, expected) in [
        (turned(90), "", json!([[0.5, -2], [0.5, 2]])),
        (turned(-90), "", json!([[1.5, 2], [0.5, 2]])),
        (turned(540), "", json!([[-1, 0.5], [2, 0.5]])),
        (String::new(), square, json!([[0.5, -1], [0.5, 1]])),
    ] {
        let all = dump(&draw(&attributes, shape).revision());
        let found = &all["levels"]["m"]["collision"][0];
        assert_eq!(json!([found["center"], found["half_extent"]]), expected, "{attributes}");
    }
    for (attributes, shape, cause) in [
        (turned(30), "", "is turned by 30 degrees"),
        (turned(0), "<ellipse/>", "has the shape `ellipse`"),
        (turned(0), r#"<polygon points="0,0 16,0 0,16"/>"#, "has the shape `polygon`"),
        (String::new(), "", "has no area"),
    ] {
        assert!(messages(draw(&attributes, shape)).contains(cause), "{cause}");
        assert!(content.compiler().init(&["m.tmx".into()]).unwrap().1.is_empty(), "{cause}");
    }
}

#[test]
fn a_half_extent_lies_as_drawn_where_no_rotation_is_kept() {
    let content = game(json!([{ "id": "half_extent", "type": "vec2" }]), json!([]));
    content.write(
        "m.tmx",
        objects(r#"<object id="1" type="orc" width="64" height="16" rotation="270"/>"#),
    );
    assert_eq!(orc(&content, "m", "1")["half_extent"], json!([0.5, 2]));
}

#[test]
fn staggered_and_hexagonal_maps_halve_in_whole_pixels() {
    let body = r#"<tileset firstgid="1" name="t" tilewidth="32" tileheight="32"/>
<layer name="g" width="2" height="2"><data encoding="csv">1,1,1,1</data></layer>"#;
    let content = hp();
    content.edit("precast.json", "{", r#"{"pixels_per_unit":1,"#);
    for (attributes, cell, size, drop) in [
        (
            r#""hexagonal" staggeraxis="y" hexsidelength="15" tilewidth="32" tileheight="32""#,
            [32, 23],
            [80, 54],
            -8,
        ),
        (
            r#""hexagonal" staggeraxis="x" hexsidelength="15" tilewidth="32" tileheight="31""#,
            [23, 30],
            [54, 75],
            0,
        ),
        (r#""staggered" staggeraxis="y" tilewidth="33" tileheight="17""#, [32, 8], [80, 24], -8),
    ] {
        let revision =
            content.write("m.tmx", tmx(&format!("orientation={attributes}"), body)).revision();
        let level = revision.level(revision.find_level("m").unwrap()).unwrap();
        let found = (
            level.grid("g").unwrap().cell_size().to_array(),
            (level.bounds().max - level.bounds().min).to_array(),
            level.tilesets().next().unwrap().offset().y,
        );
        assert_eq!(
            found,
            (cell.map(|it| it as f32), size.map(|it| it as f32), drop as f32),
            "{attributes}"
        );
    }
}
