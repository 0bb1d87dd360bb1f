//! A save as values, with references as names: what `dump` prints. It takes any bytes, and shows `null` for
//! those that are not valid.

use std::cell::Cell;

use uuid::Uuid;

use super::Saved;
use super::format::{Origin, Owner, SavedControls, SavedInput, SavedScene, SavedValue, numbered};
use crate::convert::inline_items;
use crate::model::{Form, RecordShape, Shape, unsigned};
use crate::schema::value::Value;

impl Saved {
    /// As a far link is written.
    pub(super) fn object_name(&self, level: u32, object: u32) -> String {
        let ids = numbered(&self.blob.levels, level)
            .map(|level| &level.ids)
            .filter(|ids| (object as usize) < ids.ends.len());
        format!("{}/{}", self.level_id(level), ids.map_or("", |ids| ids.get(object as usize)))
    }

    pub(super) fn span_name(&self, number: u32) -> Option<String> {
        let Origin::Content { owner, path, .. } = &numbered(&self.blob.spans, number)?.origin
        else {
            return None;
        };
        let owner = match *owner {
            Owner::Definition { key } => numbered(&self.blob.keys, key)
                .map(|saved| format!("{}/{}", saved.table, saved.key))?,
            Owner::Object { level, object } => self.object_name(level, object),
        };
        Some(owner + path)
    }

    /// For an error.
    pub(super) fn describe_entity(&self, index: usize) -> String {
        format!("entity `{}`", Exporter::new(self).entity_name(index as u32 + 1))
    }

    /// All but its entities.
    pub fn outline(&self) -> Vec<(&'static str, Value)> {
        Exporter::new(self).outline()
    }

    /// Each living entity, in the order of iteration.
    pub fn entities(&self) -> impl Iterator<Item = Value> {
        let exporter = Exporter::new(self);
        let mut number = 0;
        let rows = self
            .blob
            .tables
            .iter()
            .flat_map(|table| (0..table.rows as usize).map(move |row| (table, row)));
        rows.map(move |(table, row)| {
            number += 1;
            let components = table.columns.iter().filter_map(|column| {
                let record =
                    &self.model.components()[self.model.component(&column.component)?].record;
                Some((
                    &column.component,
                    exporter.record(record, &column.values[column.find(row)? * record.size..]),
                ))
            });
            let uuid = exporter.origins[number as usize - 1].and_then(|(instance, object)| {
                numbered(&self.blob.levels, self.blob.instances[instance].level)?
                    .objects
                    .get(object as usize)
            });
            let members = [("id", exporter.entity(number))]
                .into_iter()
                .chain(uuid.map(|&uuid| ("uuid", text(Uuid::from_bytes(uuid)))));
            let kind = Some(&table.kind).filter(|kind| !kind.is_empty());
            Value::object(
                members.chain([("kind", kind.into()), ("components", Value::object(components))]),
            )
        })
    }
}

fn text(value: impl ToString) -> Value {
    Value::Text(value.to_string())
}

/// JSON has no NaN or infinity.
fn float(number: f64, is_single: bool) -> Value {
    match number.is_finite() {
        true if is_single => (number as f32).into(),
        true => number.into(),
        false => text(number),
    }
}

fn floats(numbers: &[f32]) -> Value {
    Value::list(numbers.iter().map(|&number| float(number.into(), true)))
}

fn buttons(bits: u64) -> Value {
    Value::list((0..u64::BITS).filter(|button| bits >> button & 1 == 1))
}

fn controls(
    SavedControls { now: SavedInput { axes, buttons: held }, pressed, released }: SavedControls,
) -> Value {
    Value::object([
        ("axes", floats(&axes)),
        ("held", buttons(held)),
        ("pressed", buttons(pressed)),
        ("released", buttons(released)),
    ])
}

struct Exporter<'a> {
    save: &'a Saved,
    /// For each living entity, its instance and object, unless it was spawned.
    origins: Vec<Option<(usize, u32)>>,
    /// How many copies of lists the value in hand lies in.
    depth: Cell<usize>,
}

impl<'a> Exporter<'a> {
    fn new(save: &'a Saved) -> Self {
        let mut origins = vec![None; save.living()];
        for (index, instance) in save.blob.instances.iter().enumerate() {
            for (object, &number) in (0..).zip(&instance.entities) {
                origins
                    .get_mut((number as usize).wrapping_sub(1))
                    .into_iter()
                    .for_each(|origin| *origin = Some((index, object)));
            }
        }
        Self { save, origins, depth: Cell::new(0) }
    }

    fn entity_name(&self, number: u32) -> String {
        let Some(&origin) = numbered(&self.origins, number) else { return "dead".into() };
        let Some((index, object)) = origin else { return format!("#{number}") };
        let instance = &self.save.blob.instances[index];
        let name = self.save.object_name(instance.level, object);
        if index == 0 { name } else { format!("{name}@{}", Uuid::from_bytes(instance.id)) }
    }

    fn entity(&self, number: u32) -> Value {
        (number != 0).then(|| text(self.entity_name(number))).into()
    }

    fn level(&self, number: u32) -> Value {
        numbered(&self.save.blob.levels, number).map(|level| &level.id).into()
    }

    fn outline(&self) -> Vec<(&'static str, Value)> {
        let blob = &self.save.blob;
        let world = &self.save.blob.world;
        let play = &self.save.blob.world.play;
        let instances = blob.instances[1..].iter().map(|it| {
            Value::object([
                ("id", text(Uuid::from_bytes(it.id))),
                ("level", self.level(it.level)),
                ("offset", floats(&it.offset)),
            ])
        });
        let controllers =
            world.controllers.all.iter().map(|it| {
                let own = [
                    ("id", it.id.into()),
                    ("player", it.player.into()),
                    ("pawn", self.entity(it.pawn)),
                ];
                Value::object(own.into_iter().chain([
                    ("controls", controls(it.controls)),
                    ("states", self.values(&it.states)),
                ]))
            });
        let timers = world.timers.all.iter().map(|it| {
            let own = [
                ("id", it.id.into()),
                ("in_ticks", it.due.saturating_sub(world.timers.now).into()),
                ("period", it.period.into()),
            ];
            Value::object(
                own.into_iter().chain([("value", self.values(std::slice::from_ref(&it.value)))]),
            )
        });
        let contacts = world.scene.iter().flat_map(|SavedScene { contacts, .. }| contacts);
        vec![
            ("game", text(&self.save.model.schema().id)),
            ("content", text(&blob.content)),
            ("content_hash", text(format_args!("{:032x}", self.save.content_hash()))),
            ("layers", Value::list(&blob.layers)),
            ("level", self.save.level().into()),
            ("ticks", blob.engine.ticks.into()),
            ("world_ticks", world.ticks.into()),
            ("instance", self.values(&blob.engine.values)),
            ("resources", self.values(&world.resources)),
            (
                "streams",
                Value::object(
                    world
                        .streams
                        .iter()
                        .map(|it| (&it.name, text(format_args!("{:016x}", it.state)))),
                ),
            ),
            ("phase", text(&play.phase)),
            ("paused", play.paused.into()),
            (
                "camera",
                Value::object([
                    ("center", floats(&play.camera[..2])),
                    ("vertical_extent", float(play.camera[2].into(), true)),
                ]),
            ),
            ("destination", self.level(play.destination)),
            ("wanted", Value::list(play.wanted.iter().map(|&level| self.level(level)))),
            ("placed", Value::list(instances)),
            ("controllers", Value::list(controllers)),
            ("timers", Value::list(timers)),
            (
                "contacts",
                Value::list(
                    contacts.map(|pair| Value::list(pair.map(|entity| self.entity(entity)))),
                ),
            ),
            ("hash", text(format_args!("{:016x}", blob.engine.hash))),
        ]
    }

    fn values(&self, values: &[SavedValue]) -> Value {
        Value::object(values.iter().map(|it| {
            (
                &it.id,
                self.save.model.named(&it.id).and_then(|shape| self.value(shape, &it.bytes)).into(),
            )
        }))
    }

    fn record(&self, record: &RecordShape, bytes: &[u8]) -> Value {
        Value::object(self.fields(record, bytes))
    }

    fn fields<'r>(
        &self,
        record: &'r RecordShape,
        bytes: &[u8],
    ) -> impl Iterator<Item = (&'r String, Value)> {
        record
            .fields
            .iter()
            .map(|field| (&field.name.id, self.value(&field.shape, &bytes[field.range()]).into()))
    }

    /// What a span holds that content no longer has.
    fn copy(&self, number: u32, form: &Form) -> Option<Value> {
        /// A forged save could make lists hold each other without end.
        const DEEPEST: usize = 2;
        let copy = numbered(&self.save.blob.spans, number)?.copy.as_ref()?;
        let Some(pool) = form.pool() else { return str::from_utf8(&copy.items).ok().map(text) };
        let item = &self.save.model.pools()[pool].item;
        let depth = self.depth.get();
        if depth == DEEPEST {
            return None;
        }
        self.depth.set(depth + 1);
        let mut items = copy.items.chunks_exact(item.size).map(|bytes| self.value(item, bytes));
        let value = match form {
            Form::Map { .. } => Some(Value::object(copy.keys.iter().zip(items.map(Value::from)))),
            Form::Boxed { .. } => items.next().flatten(),
            _ => Some(Value::list(items)),
        };
        self.depth.set(depth);
        value
    }

    fn value(&self, shape: &Shape, bytes: &[u8]) -> Option<Value> {
        let blob = &self.save.blob;
        let model = &*self.save.model;
        let number = || unsigned(&bytes[..4]) as u32;
        Some(match &shape.form {
            Form::Boolean => (bytes[0] != 0).into(),
            Form::Integer(integer) => integer.read(bytes).into(),
            Form::Floats(floats) => {
                let mut lanes = bytes
                    .chunks_exact(floats.width)
                    .map(|lane| float(floats.read(lane), floats.width == 4));
                if floats.lanes == 1 { lanes.next()? } else { Value::list(lanes) }
            }
            Form::Uuid => text(Uuid::from_slice(bytes).ok()?),
            Form::SmallText(_) => crate::catalog::small_text(bytes)?.into(),
            Form::Enum(choices) => choices.get(unsigned(bytes) as usize)?.into(),
            Form::Entity { .. } if self.depth.get() == 0 || number() == 0 => self.entity(number()),
            Form::Entity { .. } | Form::FarEntity { .. } => {
                text(self.save.object_name(number(), unsigned(&bytes[4..]) as u32))
            }
            Form::Asset { .. } => numbered(&blob.assets, number())?.into(),
            Form::Level => self.level(number()),
            Form::Definition { .. } => (&numbered(&blob.keys, number())?.key).into(),
            Form::Text(_) if number() == 0 => text(""),
            Form::List { .. } if number() == 0 => Value::List(Vec::new()),
            Form::Map { .. } if number() == 0 => Value::Object(Vec::new()),
            Form::Text(_) | Form::List { .. } | Form::Map { .. } | Form::Boxed { .. } => {
                match self.save.span_name(number()) {
                    Some(name) => Value::object([("from", text(name))]),
                    None => Value::object([("kept", self.copy(number(), &shape.form).into())]),
                }
            }
            Form::Record(record) => self.record(&model.records()[*record], bytes),
            Form::Union(union) => {
                let union = &model.unions()[*union];
                let variant = &model.records()[*union.variants.get(usize::from(bytes[0]))?];
                Value::object(
                    [(&union.tag, (&variant.name.id).into())]
                        .into_iter()
                        .chain(self.fields(variant, &bytes[union.align..])),
                )
            }
            Form::Optional(inner) => {
                self.value(inner, &bytes[..inner.size]).filter(|_| bytes[inner.size] != 0)?
            }
            Form::Array { .. } | Form::SmallList { .. } => {
                let (item, items) = inline_items(shape, bytes)?;
                Value::list(items.map(|bytes| self.value(item, bytes)))
            }
        })
    }
}
