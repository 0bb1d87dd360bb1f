//! A project file and a schema for some editor files.

use precast_core::schema::{
    ComponentSchema, Count, KindSchema, Name, Property, Range, RecordSchema, Role, Schema,
    TableSchema, Type, TypeSchema, Vector,
};
use precast_core::value::Value;

use super::Format;
use super::reading::Reading;
use super::sketch::{FLAGS, FORMS, SHAPE, TILE, find, key_of};
use super::vocabulary::{Owner, Vocabulary, choice, integer, list, named, number, text};
use crate::conventions::PROJECT_FILE;
use crate::diagnostics::{Code, Fault, Faults};
use crate::json::canonical;
use crate::source::Root;
use crate::text::Rewrite;
use crate::text::{Source, Span};

const SCHEMA_FILE: &str = "schema.json";

pub(crate) fn init(root: &Root<'_>, names: &[String], faults: &mut Faults) -> Vec<Rewrite> {
    let whole = |name: &str| Source::new(name, String::new()).place(Span::default());
    let projects =
        root.find("**/*.tiled-project", &whole(""), &mut faults.sibling()).unwrap_or_default();
    let (mut vocabulary, mut listed, mut start) = (Vocabulary::default(), Vec::new(), None);
    // Definitions come before the maps that use them.
    for name in projects.iter().chain(names.iter().filter(|name| !projects.contains(name))) {
        let Ok(file) = root.file(name, &whole(name), 1, faults) else { continue };
        let Some(format) = Format::of(&file) else {
            faults.error(|| {
                Fault::new(
                    Code::EditorFile,
                    whole(name),
                    "this is neither an LDtk project nor a Tiled map",
                )
            });
            continue;
        };
        let sketches = Reading::new(root, None, faults)
            .read(file, faults, |top| format.read(top, Some(&mut vocabulary)));
        start = start.or_else(|| Some(sketches?.first()?.id.text.clone()));
        listed.extend((format != Format::TiledProject && !listed.contains(&name)).then_some(name));
    }
    let folder = root.path("");
    let id = key_of(&folder.file_name().unwrap_or_default().to_string_lossy());
    let members = [
        ("version", 1.into()),
        ("id", (&id).into()),
        ("schema", SCHEMA_FILE.into()),
        ("start", start.as_ref().into()),
        ("levels", Value::list(listed)),
    ];
    let project = Value::object(members.into_iter().filter(|(_, value)| *value != Value::Null));
    let rewrite = |(name, value): (&str, Value)| {
        Some(Rewrite {
            name: name.into(),
            path: root.destination(name, &whole(name), faults)?,
            text: canonical(&value),
        })
    };
    let rewrites = Vec::from_iter(
        [(SCHEMA_FILE, schema(id, vocabulary).to_value()), (PROJECT_FILE, project)]
            .into_iter()
            .filter_map(rewrite),
    );
    if faults.has_errors() { Vec::new() } else { rewrites }
}

fn schema(id: String, vocabulary: Vocabulary) -> Schema {
    let (has_tiles, has_shapes) = (vocabulary.has_tiles, vocabulary.has_shapes);
    let (records, vec2) = (vocabulary.into_records(), || Type::Vector {
        sort: Vector::Vec2,
        range: Range::default(),
    });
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
            named("form", choice(&FORMS.map(Into::into))),
            named("points", list(vec2().into(), Count::default())),
            named("text", text()),
        ];
        schema.components.push(component(
            SHAPE,
            "Its outline, if that is no rectangle.",
            properties,
        ));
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
            Owner::Level if record.properties.is_empty() => {}
            Owner::Level => {
                let is_free = |key: &&str| {
                    find(key, record.properties.iter().map(|property| &*property.name.id)).is_none()
                };
                let key = ["id", "level_id"].into_iter().find(is_free).unwrap_or("precast.level");
                record.properties.insert(0, named(key, text()));
                schema.definitions.push(TableSchema {
                    record,
                    key: key.into(),
                    ..TableSchema::default()
                });
            }
        }
    }
    schema
}
