//! Translates a scene into a World record, and the level's own fields into a record of the table
//! `level`.

mod converter;
mod entity;
mod values;

use converter::{Converter, property_of};
use glam::DVec2;
use precast_core::model::Model;
use precast_core::schema::value::Value;

use super::names::find;
use super::scene::{Datum, Field, Payload, Scene};
use crate::diagnostics::{Code, Fault, Faults, Gauge, LocatedText, quoted};
use crate::import::generated::{Generated, GeneratedText, Member, write_members};
use crate::import::wanted::Wanted;
use crate::source::conventions::{LEVEL_DEPTH, LEVEL_TABLE, SETTINGS};
use crate::source::{Document, UnusableFile};

/// The custom fields of a level that fill its settings, unless the table `level` has a property of
/// that name.
const SETTING_FIELDS: [&str; 3] = ["seed", "mode", "preload"];

/// A level as the compiler takes it.
pub(crate) struct ImportedLevel {
    pub document: Result<Document, UnusableFile>,
    /// The level's custom fields, as a record of the table `level`.
    pub record: Option<Document>,
}

impl From<Result<Document, UnusableFile>> for ImportedLevel {
    fn from(document: Result<Document, UnusableFile>) -> Self {
        Self { document, record: None }
    }
}

pub(crate) fn translate(
    mut scene: Scene,
    model: &Model,
    gauge: &Gauge,
    faults: &mut Faults,
) -> ImportedLevel {
    scene.keep_objects();
    let Scene { id, uuid, .. } = &scene;
    let title = format!("level {}", quoted(&id.text));
    let mark = faults.mark();
    let mut converter = Converter::new(model, &scene, faults.fork());
    let mut take_faults = |converter: &mut Converter<'_>, title: &str| {
        let empty = converter.faults.fork();
        faults.merge(std::mem::replace(&mut converter.faults, empty).prefixed(title));
    };
    let (settings, record) = own_fields(&scene, &mut converter);
    take_faults(&mut converter, &title);

    let mut header = vec![
        Generated::value(&id.place, 1 + u8::from(uuid.is_some())).keyed("version"),
        Generated::value(&id.place, &model.schema().id).keyed("schema"),
    ];
    header.extend(uuid.iter().map(|it| Generated::value(&it.place, &it.text).keyed("document")));
    let label = LocatedText { text: SETTINGS.into(), place: id.place.clone() };
    let components = vec![settings.keyed(SETTINGS)];
    let settings = entity::object(&label, uuid.as_ref(), &id.place, Vec::new(), components);
    // Each object is written as soon as it is translated, so that only one is held at a time.
    let entities = scene.objects.iter().map(|object| {
        let title = format!("{title}: {}", object.title);
        let entity = entity::translate(object, &mut converter);
        take_faults(&mut converter, &title);
        (title, entity)
    });
    let objects = [(title.clone(), settings)].into_iter().chain(entities);
    let text = GeneratedText::new(&title, &id.place, |json, origins| {
        json.object(|json| {
            write_members(&header, json, origins)?;
            json.key("entities")?.array(objects, |json, (title, object)| {
                origins.start_owner(json.position(), title);
                object.write(json, origins)
            })
        })
    });

    // The text lacks each value that was refused here, and decoding it would report those again as
    // missing.
    if faults.mark() != mark {
        return Err(UnusableFile(None)).into();
    }
    let file = &id.place.source.name;
    let record = record.and_then(|record| {
        let text =
            GeneratedText::new(&title, &id.place, |json, origins| record.write(json, origins));
        text.into_document(file, 1, gauge, faults).ok()
    });
    let mut document = text.into_document(file, LEVEL_DEPTH, gauge, faults);
    if let Ok(document) = &mut document {
        document.tile_data = Some(Box::new(scene.tile_data));
    }
    ImportedLevel { document, record }
}

/// Splits a level's custom fields into its settings and, if the schema has the table `level`, its
/// record there.
fn own_fields(scene: &Scene, converter: &mut Converter<'_>) -> (Generated, Option<Generated>) {
    let LocatedText { text: id, place } = &scene.id;
    let model = converter.model;
    let table = model
        .table(LEVEL_TABLE)
        .map(|table| &model.tables()[table])
        .filter(|it| it.keys.len() == 1);
    let properties = table.map_or(&[][..], |table| &table.record.fields);
    let pair = |point: DVec2| Value::list(point.to_array());
    let bounds = Value::object([("min", pair(scene.min)), ("max", pair(scene.max))]);
    let camera = Value::object([
        ("center", pair(scene.min.midpoint(scene.max))),
        ("vertical_extent", (scene.max.y - scene.min.y).into()),
    ]);
    let mut settings = Vec::from(
        [("id", id.into()), ("bounds", bounds), ("camera", camera)]
            .map(|(key, value)| Generated::value(place, value).keyed(key)),
    );
    let mut others = Vec::new();
    for field in &scene.fields {
        match find(&field.name.text, SETTING_FIELDS.into_iter())
            .filter(|_| property_of(field, &field.name.text, properties.iter()).is_none())
        {
            Some(setting) => {
                let key = SETTING_FIELDS[setting];
                if !field.is_default || settings.iter().all(|(known, _)| known.text != key) {
                    settings.extend(self::setting(key, field, converter));
                }
            }
            None => others.push(field.clone()),
        }
    }
    let record = match (table, others.iter().find(|field| !field.is_default)) {
        (None, None) => {
            others.iter().for_each(|field| converter.warn_unused_default(field));
            None
        }
        (Some(table), _) => {
            let fills_key = |field: &Field| {
                property_of(field, &field.name.text, properties.iter()) == Some(table.keys[0].index)
            };
            others.retain(|field| !(field.is_default && fills_key(field)));
            let key = Generated::value(place, id).keyed(&properties[table.keys[0].index].name.id);
            let members = [key].into_iter().chain(converter.members(&others, properties));
            Some(Generated::object(place, members.collect()))
        }
        (None, Some(Field { name, .. })) => {
            let help =
                format!("remove it, or give the schema a table `{LEVEL_TABLE}` with this property");
            converter.faults.error(|| {
                let message = format!("unknown field {}", quoted(&name.text));
                Fault::new(Code::UnknownField, name.place.clone(), message).help(help)
            });
            None
        }
    };
    (Generated::object(place, settings), record)
}

fn setting(key: &str, field: &Field, converter: &mut Converter<'_>) -> Option<Member> {
    let Datum { place, payload, .. } = &field.value;
    let generated = match payload {
        Payload::Text(text) if text.is_empty() => return None,
        Payload::Text(keys) if key == "preload" => {
            Generated::value(place, Value::list(keys.split(',').map(str::trim)))
        }
        _ => converter.convert(&field.value, Wanted::Unknown),
    };
    (!generated.is_null()).then(|| generated.keyed(key))
}
