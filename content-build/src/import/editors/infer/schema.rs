//! Assembles the inferred types into a whole schema.

use precast_core::schema::{
    ComponentSchema, Count, KindSchema, Name, Property, Range, RecordSchema, Role, Schema,
    TableSchema, Type, TypeSchema, Vector,
};

use super::InferredTypes;
use super::types::{Owner, choice, integer, list, named, number, text};
use crate::import::editors::names::find;
use crate::import::editors::scene::{FLAGS, SHAPE, SHAPE_FORMS, TILE};

pub(crate) fn schema(id: String, inferred: InferredTypes) -> Schema {
    let has_tiles = inferred.has_tiles;
    let has_shapes = inferred.has_shapes;
    let records = inferred.into_records();
    let vec2 = || Type::Vector { sort: Vector::Vec2, range: Range::default() };
    let component = |id: &str, help: &str, properties: Vec<Property>| ComponentSchema {
        record: RecordSchema::new(Name::new(id, help), properties),
        sparse: true,
        ..ComponentSchema::default()
    };
    let transform = if records.contains_key(&Owner::class("transform")) {
        "editor.transform"
    } else {
        "transform"
    };
    let place = vec![named("position", vec2()), named("rotation", number()), named("size", vec2())];
    let mut schema = Schema { id, ..Schema::default() };
    schema.components.push(ComponentSchema {
        role: Some(Role::Transform),
        sparse: false,
        ..component(transform, "Its middle, its anticlockwise turn and its size.", place)
    });
    if has_tiles {
        let properties = [named("tileset", text()), named("id", integer(32, false))]
            .into_iter()
            .chain(FLAGS.map(|flag| named(flag, Type::Boolean)));
        schema.components.push(component(TILE, "The tile that it shows.", properties.collect()));
    }
    if has_shapes {
        let properties = vec![
            named("form", choice(&SHAPE_FORMS.map(Into::into))),
            named("points", list(vec2().into(), Count::default())),
            named("text", text()),
        ];
        let help = "Its outline, if that is no rectangle.";
        schema.components.push(component(SHAPE, help, properties));
    }
    for (owner, mut record) in records {
        match owner {
            Owner::Class(id) => {
                let own = (!record.properties.is_empty()).then(|| id.clone());
                schema.kinds.push(KindSchema {
                    name: record.name.clone(),
                    components: [transform.into()].into_iter().chain(own.clone()).collect(),
                });
                schema
                    .components
                    .extend(own.map(|_| ComponentSchema { record, ..ComponentSchema::default() }));
            }
            Owner::Type(_) => schema.types.push(TypeSchema { record, ..TypeSchema::default() }),
            Owner::Mixed(_) => {
                let variant = |mut property: Property| {
                    let name =
                        Name::new(&std::mem::replace(&mut property.name.id, "value".into()), "");
                    property.optional = false;
                    RecordSchema::new(name, vec![property])
                };
                let variants = record.properties.drain(..).map(variant).collect();
                schema.types.push(TypeSchema { record, variants, ..TypeSchema::default() })
            }
            Owner::Level if record.properties.is_empty() => {}
            Owner::Level => {
                let is_free = |key: &&str| {
                    find(key, record.properties.iter().map(|property| &*property.name.id)).is_none()
                };
                let key = ["id", "level_id"].into_iter().find(is_free).unwrap_or("precast.level");
                record.properties.insert(0, named(key, text()));
                schema.definitions.push(TableSchema {
                    record,
                    key: vec![key.into()],
                    ..TableSchema::default()
                });
            }
        }
    }
    schema
}
