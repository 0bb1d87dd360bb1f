//! What the editors have besides entities and cells, as values for `dump` and `diff`.

use precast_core::catalog::{
    EditorLayer, EditorLevel, EditorProperties, EditorValue, Level, Picture, TileInfo, Tileset,
};
use precast_core::pack::editors::LayerKind;
use precast_core::schema::value::{MAX_DEPTH, Value};

type Members = Vec<(&'static str, Value)>;

/// An object without those of its members that are empty.
fn given(members: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let is_empty = |value: &Value| match value {
        Value::Null => true,
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    };
    Value::object(members.into_iter().filter(|(_, value)| !is_empty(value)))
}

/// A colour as the editors write it.
fn color(rgba: u32) -> Value {
    match rgba as u8 {
        u8::MAX => format!("#{:06x}", rgba >> 8).into(),
        _ => format!("#{:08x}", rgba.rotate_right(8)).into(),
    }
}

fn properties(all: EditorProperties<'_>, depth: usize) -> Value {
    Value::object(all.iter().map(|(name, value)| (name, property(value, depth))))
}

fn property(value: EditorValue<'_>, depth: usize) -> Value {
    match value {
        EditorValue::Boolean(boolean) => boolean.into(),
        EditorValue::Integer(integer) => integer.into(),
        EditorValue::Number(number) if number.is_finite() => number.into(),
        EditorValue::Text(text) | EditorValue::File(text) | EditorValue::Object(text) => {
            text.into()
        }
        EditorValue::Color(rgba) => color(rgba),
        EditorValue::Class(name, members) if depth < MAX_DEPTH => {
            given([("class", name.into()), ("members", properties(members, depth + 1))])
        }
        EditorValue::List(items) if depth < MAX_DEPTH => {
            Value::list(items.iter().map(|(_, it)| property(it, depth + 1)))
        }
        _ => Value::Null,
    }
}

/// A level's `tilesets` and `editor`, if it has them.
pub(super) fn level_members(level: Level<'_>) -> Members {
    let tilesets = (level.tilesets().len() > 0).then(|| Value::list(level.tilesets().map(tileset)));
    let editor = level.editor().map(|editor| self::editor(editor, level));
    [("tilesets", tilesets), ("editor", editor)]
        .into_iter()
        .filter_map(|(key, it)| Some((key, it?)))
        .collect()
}

/// An entity's or a static box's `editor`, if it has one.
pub(super) fn object(level: Level<'_>, id: &str) -> Option<(&'static str, Value)> {
    let object = level.editor()?.object(id)?;
    let members = [
        ("name", object.name.into()),
        ("layer", object.layer.name().into()),
        ("visible", object.is_visible.into()),
        ("order", object.order.into()),
    ];
    Some(("editor", Value::object(members)))
}

fn editor(editor: EditorLevel<'_>, level: Level<'_>) -> Value {
    let place = editor.location().map(|place| {
        let neighbours = place.neighbours().map(|(id, direction)| {
            Value::object([
                ("level", level.catalog().level_name(id).into()),
                ("direction", direction.into()),
            ])
        });
        Value::object([
            ("world", place.world().into()),
            ("position", place.position().into()),
            ("depth", place.depth().into()),
            ("order", place.order().into()),
            ("neighbours", Value::list(neighbours)),
        ])
    });
    let names = level.names().ok();
    let boxes = (0..level.boxes().len()).filter_map(|index| {
        let id = names?.of_box(index)?;
        Some((id, object(level, id)?.1))
    });
    given([
        ("class", editor.class().into()),
        ("pixels_per_unit", editor.pixels_per_unit().into()),
        ("tile_size", editor.tile_size().into()),
        ("background", editor.background().map(color).into()),
        ("parallax_origin", editor.parallax_origin().into()),
        ("place", place.into()),
        ("layers", Value::list(editor.layers().map(layer))),
        ("boxes", Value::object(boxes)),
    ])
}

fn layer(layer: EditorLayer<'_>) -> Value {
    let kind = match layer.kind() {
        LayerKind::IntGrid => "int-grid",
        LayerKind::Objects => "objects",
        LayerKind::Image => "image",
        LayerKind::Group => "group",
        _ => "tiles",
    };
    let image = layer.image().map(|image| {
        let Picture { corner: [x, y], size: [width, height], .. } = image.picture;
        given([
            ("image", image.picture.image.into()),
            ("rectangle", Value::list([x, y, width, height])),
            ("transparent", image.picture.transparent.map(color).into()),
            ("corners", Value::list(image.corners)),
            ("repeats", Value::list(image.repeats)),
        ])
    });
    given([
        ("name", layer.name().into()),
        ("kind", kind.into()),
        ("class", layer.class().into()),
        ("visible", layer.is_visible().into()),
        ("opacity", layer.opacity().into()),
        ("offset", layer.offset().into()),
        ("parallax", layer.parallax().into()),
        ("tint", color(layer.tint())),
        ("properties", properties(layer.properties(), 0)),
        ("grids", Value::list(layer.grids())),
        ("values", Value::object(layer.values().map(tile))),
        ("image", image.into()),
    ])
}

fn tile(tile: TileInfo<'_>) -> (String, Value) {
    let frames = tile.frames().map(|(id, length)| {
        Value::object([("tile", id.into()), ("milliseconds", (length.as_millis() as u64).into())])
    });
    let shapes = tile.shapes().map(|shape| {
        given([
            ("name", shape.name().into()),
            ("class", shape.class().into()),
            ("form", shape.form().into()),
            ("center", shape.center().into()),
            ("size", shape.size().into()),
            ("rotation", shape.rotation().into()),
            ("points", Value::list(shape.points())),
            ("properties", properties(shape.properties(), 0)),
        ])
    });
    let members = [
        ("class", tile.class().into()),
        ("tags", Value::list(tile.tags())),
        ("data", tile.data().into()),
        ("properties", properties(tile.properties(), 0)),
        ("frames", Value::list(frames)),
        ("shapes", Value::list(shapes)),
    ];
    (tile.id().to_string(), given(members))
}

fn tileset(tileset: Tileset<'_>) -> Value {
    let set = tileset.blob();
    let shared = tileset.shared().map(|(shared, _)| shared);
    let pictures = shared.map_or(&set.pictures, |shared| &shared.pictures).iter().map(|picture| {
        let rectangle = Value::list(picture.rectangle.map(u32::from));
        let members = [("image", picture.image.as_str().into()), ("rectangle", rectangle)];
        (picture.id.to_string(), Value::object(members))
    });
    let members = [
        ("name", tileset.name().into()),
        ("first", set.first.to_native().into()),
        ("image", set.image.as_str().into()),
        ("tile_size", Value::list(set.tile_size.map(u32::from))),
        ("columns", set.columns.to_native().into()),
        ("margin", set.margin.to_native().into()),
        ("spacing", set.spacing.to_native().into()),
        ("offset", tileset.offset().into()),
        ("pictures", Value::object(pictures)),
    ];
    let mut whole = given([
        ("class", tileset.class().into()),
        (
            "transparent",
            shared.and_then(|it| it.transparent.as_ref()).map(|it| color(it.into())).into(),
        ),
        ("properties", properties(tileset.properties(), 0)),
        ("tiles", Value::object(tileset.tiles().map(tile))),
    ]);
    if let Value::Object(rest) = &mut whole {
        rest.splice(0..0, members.map(|(key, value)| (key.to_owned(), value)));
    }
    whole
}
