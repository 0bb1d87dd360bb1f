//! All the state in a save, by name: what `dump` prints and `desync` compares.
//!
//! Whatever changes a world's hash must show here. Each saved struct is taken apart, so that a new field does
//! not compile until it is shown or passed over.

use uuid::Uuid;

use super::Saved;
use super::export::{Exporter, text};
use super::format::{
    SavedController, SavedControllers, SavedControls, SavedInput, SavedInstance, SavedPlay,
    SavedScene, SavedStream, SavedTimer, SavedTimers, SavedWorld, numbered,
};
use crate::schema::value::Value;

type Members = Vec<(&'static str, Value)>;

impl Saved {
    /// What tells one run from another: its game, content, level and tick.
    pub(super) fn heading(&self) -> Members {
        vec![
            ("game", text(&self.model.schema().id)),
            ("content", text(&self.blob.content)),
            ("content_hash", text(format_args!("{:032x}", self.content_hash()))),
            ("layers", Value::list(&self.blob.layers)),
            ("level", self.level().into()),
            ("ticks", self.blob.engine.ticks.into()),
        ]
    }

    /// The heading, and all the state that is not an entity's.
    pub fn outline(&self) -> Members {
        let exporter = &Exporter::new(self);
        let SavedWorld { ticks, resources, streams, play, controllers, timers, scene } =
            &self.blob.world;
        let copies = self.blob.instances[1..].iter().map(|copy| placed_copy(exporter, copy));

        let mut members = self.heading();
        members.extend([
            ("world_ticks", (*ticks).into()),
            ("instance", exporter.values(&self.blob.engine.values)),
            ("resources", exporter.values(resources)),
            ("streams", Value::object(streams.iter().map(stream))),
        ]);
        members.extend(play_members(exporter, play));
        members.push(("placed", Value::list(copies)));
        members.extend(controller_members(exporter, controllers));
        members.extend(timer_members(exporter, timers));
        members.push(("contacts", contacts(exporter, scene.as_ref())));
        members.push(("hash", text(format_args!("{:016x}", self.blob.engine.hash))));
        members
    }

    /// Each living entity, in the order of iteration.
    pub fn entities(&self) -> impl Iterator<Item = Value> {
        let exporter = Exporter::new(self);
        let tables = self.blob.tables.iter();
        let rows = tables.flat_map(|table| (0..table.rows as usize).map(move |row| (table, row)));
        (1..).zip(rows).map(move |(number, (table, row))| {
            let components = table.columns.iter().filter_map(|column| {
                let component = self.model.component(&column.component)?;
                let record = &self.model.components()[component].record;
                let bytes = &column.values[column.find(row)? * record.size..];
                Some((&column.component, exporter.record(record, bytes)))
            });
            let uuid = exporter.origins[number as usize - 1].and_then(|(instance, object)| {
                let level = numbered(&self.blob.levels, self.blob.instances[instance].level)?;
                level.objects.get(object as usize)
            });
            let mut members = vec![("id", exporter.entity(number))];
            members.extend(uuid.map(|&uuid| ("uuid", text(Uuid::from_bytes(uuid)))));
            members.push(("kind", Some(&table.kind).filter(|kind| !kind.is_empty()).into()));
            members.push(("components", Value::object(components)));
            Value::object(members)
        })
    }
}

fn stream(SavedStream { name, state }: &SavedStream) -> (&String, Value) {
    (name, text(format_args!("{state:016x}")))
}

fn play_members(exporter: &Exporter<'_>, play: &SavedPlay) -> Members {
    let SavedPlay {
        camera: [x, y, vertical_extent],
        phase,
        paused,
        destination,
        wanted,
        // These only guide a load.
        camera_untouched: _,
        prepared: _,
        released: _,
    } = play;
    let camera = [
        ("center", floats(&[*x, *y])),
        ("vertical_extent", Value::float((*vertical_extent).into(), size_of::<f32>())),
    ];
    vec![
        ("phase", text(phase)),
        ("paused", (*paused).into()),
        ("camera", Value::object(camera)),
        ("destination", exporter.level(*destination)),
        ("wanted", Value::list(wanted.iter().map(|&level| exporter.level(level)))),
    ]
}

fn placed_copy(exporter: &Exporter<'_>, copy: &SavedInstance) -> Value {
    let SavedInstance { id, level, offset, entities: _ } = copy;
    Value::object([
        ("id", text(Uuid::from_bytes(*id))),
        ("level", exporter.level(*level)),
        ("offset", floats(offset)),
    ])
}

fn controller_members(exporter: &Exporter<'_>, controllers: &SavedControllers) -> Members {
    let SavedControllers { last_id: _, all } = controllers;
    let controller = |SavedController { id, player, pawn, controls, states }: &SavedController| {
        let SavedControls { now: SavedInput { axes, buttons: held }, pressed, released } =
            *controls;
        let controls = [
            ("axes", floats(&axes)),
            ("held", buttons(held)),
            ("pressed", buttons(pressed)),
            ("released", buttons(released)),
        ];
        Value::object([
            ("id", (*id).into()),
            ("player", (*player).into()),
            ("pawn", exporter.entity(*pawn)),
            ("controls", Value::object(controls)),
            ("states", exporter.values(states)),
        ])
    };
    vec![("controllers", Value::list(all.iter().map(controller)))]
}

fn timer_members(exporter: &Exporter<'_>, timers: &SavedTimers) -> Members {
    let SavedTimers { now, last_id: _, all } = timers;
    let timer = |SavedTimer { id, due, period, value }: &SavedTimer| {
        Value::object([
            ("id", (*id).into()),
            ("in_ticks", due.saturating_sub(*now).into()),
            ("period", (*period).into()),
            ("value", exporter.values(std::slice::from_ref(value))),
        ])
    };
    vec![("timers", Value::list(all.iter().map(timer)))]
}

/// Bodies are left out, as they are of the hash: they repeat what the entities' components were.
fn contacts(exporter: &Exporter<'_>, scene: Option<&SavedScene>) -> Value {
    let pairs = scene.into_iter().flat_map(|SavedScene { contacts, bodies: _ }| contacts);
    Value::list(pairs.map(|pair| Value::list(pair.map(|entity| exporter.entity(entity)))))
}

fn floats(numbers: &[f32]) -> Value {
    Value::list(numbers.iter().map(|&number| Value::float(number.into(), size_of::<f32>())))
}

fn buttons(bits: u64) -> Value {
    Value::list((0..u64::BITS).filter(|button| bits >> button & 1 == 1))
}
