//! Writes a sketch as a World record, and its level's own fields as a definition.

use glam::DVec2;
use precast_core::model::Model;
use precast_core::schema::value::Value;

use super::made::{Json, Made, Text};
use super::sketch::{Content, Datum, Field, Sketch, Word, find};
use super::values::{Converter, property_of};
use super::{Level, entity};
use crate::conventions::{LEVEL_TABLE, OUTLINE_LEVELS, SETTINGS};
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::limits::Gauge;
use crate::source::{Document, Unusable};

/// The fields of a level that are its settings, unless `LEVEL_TABLE` has such a property.
const SETTING_FIELDS: [&str; 3] = ["seed", "mode", "preload"];

pub(super) fn level(sketch: Sketch, model: &Model, gauge: &Gauge, faults: &mut Faults) -> Level {
    let Sketch { id, uuid, .. } = &sketch;
    let title = format!("level {}", quoted(&id.text));
    let file = &id.place.source.name;
    let mark = faults.mark();
    let mut converter = Converter::new(model, &sketch, faults.sibling());
    let mut take_faults = |converter: &mut Converter<'_>, title: &str| {
        let sibling = converter.faults.sibling();
        faults.merge(std::mem::replace(&mut converter.faults, sibling).prefixed(title));
    };
    let (settings, record) = own_fields(&sketch, &mut converter);
    take_faults(&mut converter, &title);

    let mut text = Text::default();
    text.start_owner(title.clone(), &id.place);
    text.punctuate("{");
    let header = [
        Made::value(&id.place, 1 + u8::from(uuid.is_some())).under("version"),
        Made::value(&id.place, &model.schema().id).under("schema"),
    ];
    for member in header
        .into_iter()
        .chain(uuid.as_ref().map(|uuid| Made::value(&uuid.place, &uuid.text).under("document")))
    {
        text.member(&member);
        text.punctuate(",");
    }
    text.punctuate("\"entities\":[");
    let label = Word { text: SETTINGS.into(), place: id.place.clone() };
    text.write(&entity::object(
        &label,
        uuid.as_ref(),
        &id.place,
        Vec::new(),
        vec![settings.under(SETTINGS)],
    ));
    for object in &sketch.objects {
        let title = format!("{title}: {}", object.title);
        let made = entity::translate(object, &mut converter);
        take_faults(&mut converter, &title);
        text.punctuate(",");
        text.start_owner(title, &object.place);
        text.write(&made);
    }
    text.punctuate("]}");

    // What a value that was refused here leaves out would be reported again.
    if faults.mark() != mark {
        return (Err(Unusable(None)), None);
    }
    let record = record.and_then(|record| {
        let mut text = Text::default();
        text.start_owner(title, &id.place);
        text.write(&record);
        text.finish(file, 1, gauge, faults).ok()
    });
    let level = text.finish(file, OUTLINE_LEVELS, gauge, faults);
    (
        level.map(|mut level: Document| {
            level.drawn = Some(sketch.drawn);
            level
        }),
        record,
    )
}

/// The level's settings, and its record if the schema has the table.
fn own_fields(sketch: &Sketch, converter: &mut Converter<'_>) -> (Made, Option<Made>) {
    let Word { text: id, place } = &sketch.id;
    let model = converter.model;
    let table = model.table(LEVEL_TABLE).map(|table| &model.tables()[table]);
    let properties = table.map_or(&[][..], |table| &table.record.fields);
    let pair = |point: DVec2| Value::list(point.to_array());
    let bounds = Value::object([("min", pair(sketch.min)), ("max", pair(sketch.max))]);
    let camera = Value::object([
        ("center", pair(sketch.min.midpoint(sketch.max))),
        ("vertical_extent", (sketch.max.y - sketch.min.y).into()),
    ]);
    let mut settings = Vec::from(
        [("id", id.into()), ("bounds", bounds), ("camera", camera)]
            .map(|(key, value)| Made::value(place, value).under(key)),
    );
    let mut others = Vec::new();
    for field in &sketch.fields {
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
            others.iter().for_each(|field| converter.pass_over(field));
            None
        }
        (Some(table), _) => {
            let fills_key = |field: &Field| {
                property_of(field, &field.name.text, properties.iter()) == Some(table.key)
            };
            others.retain(|field| !(field.is_default && fills_key(field)));
            let key = Made::value(place, id).under(&properties[table.key].name.id);
            Some(Made::object(
                place,
                [key].into_iter().chain(converter.members(&others, properties)).collect(),
            ))
        }
        (None, Some(Field { name, .. })) => {
            let help =
                format!("remove it, or give the schema a table `{LEVEL_TABLE}` with this property");
            converter.faults.error(|| {
                Fault::new(
                    Code::UnknownField,
                    name.place.clone(),
                    format!("unknown field {}", quoted(&name.text)),
                )
                .help(help)
            });
            None
        }
    };
    (Made::object(place, settings), record)
}

fn setting(key: &str, field: &Field, converter: &mut Converter<'_>) -> Option<(Word, Made)> {
    let Datum { place, content, .. } = &field.value;
    let made = match content {
        Content::Text(text) if text.is_empty() => return None,
        Content::Text(keys) if key == "preload" => {
            Made::value(place, Value::list(keys.split(',').map(str::trim)))
        }
        _ => converter.convert(&field.value, None),
    };
    (!matches!(made.json, Json::Value(Value::Null))).then(|| made.under(key))
}
