//! All the state in a save, by name: what `dump` prints and `desync` compares.
//!
//! Whatever changes a world's hash must show here. Each saved struct is taken apart, so that a new field does
//! not compile until it is shown or passed over.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::export::{Exporter, text};
use super::format::{
    SavedController, SavedControllers, SavedControls, SavedFields, SavedInput, SavedInstance,
    SavedItems, SavedPlay, SavedScene, SavedStream, SavedTimer, SavedTimers, SavedWorld, numbered,
};
use super::{Saved, steps};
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

    /// All but the entities: the heading, the other state, and the hash.
    pub fn outline(&self) -> Members {
        [self.heading(), self.other_state(true), self.hash()].into_iter().flatten().collect()
    }

    pub(super) fn hash(&self) -> Members {
        vec![("hash", text(format_args!("{:016x}", self.blob.engine.hash)))]
    }

    /// All the state that is not an entity's. Unless `shows_buffers`, it has only the length of each buffer.
    pub(super) fn other_state(&self, shows_buffers: bool) -> Members {
        let exporter = &Exporter::new(self);
        let SavedWorld { ticks, resources, streams, play, controllers, timers, scene } =
            &self.blob.world;
        let copies = self.blob.instances[1..].iter().map(|copy| self.placed_copy(exporter, copy));

        let mut members = vec![
            ("world_ticks", (*ticks).into()),
            ("instance", exporter.values(&self.blob.engine.values)),
            ("resources", exporter.values(resources)),
            ("streams", Value::object(streams.iter().map(stream))),
        ];
        members.extend(play_members(exporter, play));
        members.push(("placed", Value::list(copies)));
        members.extend(controller_members(exporter, controllers));
        members.extend(timer_members(exporter, timers));
        members.push(("contacts", contacts(exporter, scene.as_ref())));
        members.extend(self.empty_sets().map(|sets| ("empty_sets", sets)));
        members
            .extend(self.sections(exporter, shows_buffers).map(|sections| ("sections", sections)));
        members
    }

    /// The copy's living entities are listed with all the others, so only those that have died show here.
    fn placed_copy(&self, exporter: &Exporter<'_>, copy: &SavedInstance) -> Value {
        let SavedInstance { id, level, offset, entities } = copy;
        let living = 1..=self.living();
        let dead = (0..).zip(entities).filter(|&(_, &it)| !living.contains(&(it as usize)));
        let dead = dead.map(|(object, &number)| {
            (self.object_name(*level, object), self.handle_name(number).into())
        });
        Value::object([
            ("id", text(Uuid::from_bytes(*id))),
            ("level", exporter.level(*level)),
            ("offset", floats(offset)),
            ("dead", Value::object(dead)),
        ])
    }

    /// In a schema without kinds, the sets of components whose tables have no entity left.
    fn empty_sets(&self) -> Option<Value> {
        let empty = self.blob.tables.iter().filter(|it| it.kind.is_empty() && it.rows == 0);
        let sets = Vec::from_iter(
            empty.map(|table| Value::list(table.columns.iter().map(|column| &column.component))),
        );
        (!sets.is_empty()).then_some(Value::List(sets))
    }

    /// A section that does not hold named lists shows as `null`.
    fn sections(&self, exporter: &Exporter<'_>, shows_buffers: bool) -> Option<Value> {
        let items = |all: &SavedItems| match all {
            SavedItems::Buffer(saved) if !shows_buffers => {
                Value::object([("len", (self.buffer_len(saved) as u64).into())])
            }
            _ => items(exporter, all),
        };
        let show = |section: &SavedFields| {
            Value::object(section.fields.iter().map(|it| (&it.name, items(&it.items))))
        };
        let names = self.blob.sections.iter().map(|section| &section.name);
        let sections = self.sections.iter().map(|section| section.as_ref().map(show).into());
        let state = Vec::from_iter(names.zip(sections).filter(|(name, _)| *name != steps::SECTION));
        (!state.is_empty()).then(|| Value::object(state))
    }

    /// Each living entity, in the order of iteration.
    pub fn entities(&self) -> impl Iterator<Item = Value> {
        let exporter = Exporter::new(self);
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for (component, saved) in self.lists() {
            let item = self.model.components()[component].value_record();
            for list in saved.iter().filter(|list| !list.items.is_empty()) {
                lists.entry(list.entity).or_default().push((item, &list.items));
            }
        }
        let tables = self.blob.tables.iter();
        let rows = tables.flat_map(|table| (0..table.rows as usize).map(move |row| (table, row)));
        (1..).zip(rows).map(move |(number, (table, row))| {
            let components = table.columns.iter().filter_map(|column| {
                let component = self.model.component(&column.component)?;
                let record = &self.model.components()[component].record;
                let bytes = &column.values[column.find(row)? * record.size..];
                Some((&column.component, exporter.record(record, bytes)))
            });
            let lists = lists.remove(&number).into_iter().flatten();
            let components = components
                .chain(lists.map(|(item, items)| (&item.name.id, exporter.list(item, items))));
            let uuid = exporter.origins[number as usize - 1].and_then(|(instance, object)| {
                let level = numbered(&self.blob.levels, self.blob.instances[instance].level)?;
                level.objects.get(object as usize)
            });
            let mut members = vec![("id", exporter.entity(number))];
            members.extend(uuid.map(|&uuid| ("uuid", text(Uuid::from_bytes(uuid)))));
            members.push(("kind", Some(&table.kind).filter(|kind| !kind.is_empty()).into()));
            members.push(("components", Value::object(components)));
            members.push(("handle", self.handle_name(number).into()));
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

fn controller_members(exporter: &Exporter<'_>, controllers: &SavedControllers) -> Members {
    let SavedControllers { last_id, all } = controllers;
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
    vec![
        ("controllers", Value::list(all.iter().map(controller))),
        ("last_controller_id", (*last_id).into()),
    ]
}

fn timer_members(exporter: &Exporter<'_>, timers: &SavedTimers) -> Members {
    let SavedTimers { now, last_id, all } = timers;
    let timer = |SavedTimer { id, due, period, value }: &SavedTimer| {
        Value::object([
            ("id", (*id).into()),
            ("in_ticks", due.saturating_sub(*now).into()),
            ("period", (*period).into()),
            ("value", exporter.values(std::slice::from_ref(value))),
        ])
    };
    vec![("timers", Value::list(all.iter().map(timer))), ("last_timer_id", (*last_id).into())]
}

/// Bodies are left out, as they are of the hash: they repeat what the entities' components were.
fn contacts(exporter: &Exporter<'_>, scene: Option<&SavedScene>) -> Value {
    let pairs = scene.into_iter().flat_map(|SavedScene { contacts, bodies: _ }| contacts);
    Value::list(pairs.map(|pair| Value::list(pair.map(|entity| exporter.entity(entity)))))
}

fn items(exporter: &Exporter<'_>, items: &SavedItems) -> Value {
    match items {
        SavedItems::Integers(integers) => Value::list(integers.iter().copied()),
        SavedItems::Floats(numbers) => floats(numbers),
        SavedItems::Texts(texts) => Value::list(texts),
        SavedItems::Entities(numbers) => Value::list(numbers.iter().map(|&it| exporter.entity(it))),
        SavedItems::Levels(numbers) => Value::list(numbers.iter().map(|&it| exporter.level(it))),
        SavedItems::Values(values) => Value::list(values.chunks(1).map(|it| exporter.values(it))),
        SavedItems::Buffer(saved) => exporter.buffer(saved),
        SavedItems::Cells(cells) => cells.to_value(),
        SavedItems::Reactions(all) => Value::list(all.iter().map(|it| exporter.reaction(it))),
        // Their items are shown with their entities.
        SavedItems::Lists(lists) => Value::object([(
            "lists",
            (lists.iter().filter(|it| !it.items.is_empty()).count() as u64).into(),
        )]),
    }
}

fn floats(numbers: &[f32]) -> Value {
    Value::list(numbers.iter().map(|&number| Value::float(number.into(), size_of::<f32>())))
}

fn buttons(bits: u64) -> Value {
    Value::list((0..u64::BITS).filter(|button| bits >> button & 1 == 1))
}
