//! Random edits to a schema and its content, against a save in which play has changed every field. Whenever `diff`
//! passes, the save loads. Whenever it loads, each value that the game still has a place for is intact.
#![allow(unsafe_code, reason = "a game with no Rust types reaches its values as C does")]

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use precast::prelude::*;
use precast::{Revision, Save};
use precast_core::model::{Contents, Leaf, Model, Scalar, Target, View};
use precast_core::schema::plain::Span;
use precast_tests::Content;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::through_bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Type {
    Integer(u32),
    Number(u32),
    Mood,
    Array(usize),
    Item,
    /// Text, which play sets to one of the axe's lines.
    Line,
}

const TYPES: [Type; 12] = [
    Type::Integer(8),
    Type::Integer(16),
    Type::Integer(32),
    Type::Integer(64),
    Type::Number(32),
    Type::Number(64),
    Type::Mood,
    Type::Array(2),
    Type::Array(3),
    Type::Array(5),
    Type::Item,
    Type::Line,
];

#[derive(Clone, Debug, Default)]
struct Name {
    id: String,
    was: Vec<String>,
}

impl Name {
    fn new(id: &str) -> Self {
        Self { id: id.into(), was: Vec::new() }
    }

    fn rename(&mut self, is_declared: bool) {
        self.was.extend(is_declared.then(|| self.id.clone()));
        self.id.push('x');
    }

    fn json(&self) -> Value {
        json!({ "id": self.id, "was": self.was })
    }
}

#[derive(Clone, Debug)]
struct Field {
    /// The field's index in the first release, or `None` if an edit added it.
    origin: Option<usize>,
    name: Name,
    ty: Type,
    is_optional: bool,
    has_default: bool,
}

#[derive(Clone, Debug, Default)]
struct Part {
    name: Name,
    fields: Vec<Field>,
    retired: Vec<String>,
}

#[derive(Clone, Debug)]
struct Release {
    kind: Name,
    parts: Vec<Part>,
    retired: Vec<String>,
    moods: Vec<Name>,
    items: Vec<Name>,
    /// The axe's lines, each an id and a text.
    lines: Vec<(String, String)>,
    lines_have_ids: bool,
    extras: usize,
    /// The ids already edited. Each is edited once, since a field that changed in every way could not be recognised.
    edited: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    RenameField(bool),
    RemoveField(bool),
    AddField(bool),
    Retype,
    MakeOptional,
    MoveField,
    Reorder,
    RenamePart(bool),
    RemovePart(bool),
    RenameKind(bool),
    RenameMood(bool),
    AddMood,
    RenameItem(bool),
    AddItem,
    AddLine,
    RemoveLine,
    AddEntity,
}

fn changes() -> impl Strategy<Value = Vec<(Change, Index, Index)>> {
    use Change::*;
    let flagged = [
        RenameField,
        RemoveField,
        AddField,
        RenamePart,
        RemovePart,
        RenameKind,
        RenameMood,
        RenameItem,
    ];
    let mut all =
        Vec::from_iter(flagged.into_iter().flat_map(|it| [it(true), it(true), it(false)]));
    all.extend([Retype, Retype, Retype, MakeOptional, MoveField, Reorder, AddMood, AddItem]);
    all.extend([AddLine, AddLine, RemoveLine, RemoveLine, AddEntity]);
    prop::collection::vec((prop::sample::select(all), any::<Index>(), any::<Index>()), 1..5)
}

impl Release {
    fn first(types: &[Type], lines_have_ids: bool) -> Self {
        let mut parts =
            ["body", "mind", "purse"].map(|id| Part { name: Name::new(id), ..Part::default() });
        for (at, &ty) in types.iter().enumerate() {
            let name = Name::new(&format!("f{at}"));
            let field =
                Field { origin: Some(at), name, ty, is_optional: false, has_default: false };
            parts[at % 3].fields.push(field);
        }
        Self {
            kind: Name::new("mob"),
            parts: parts.into(),
            retired: Vec::new(),
            moods: ["calm", "wild"].map(Name::new).into(),
            items: ["axe", "bow"].map(Name::new).into(),
            lines: (0..3).map(|at| (format!("l{at}"), format!("line {at}"))).collect(),
            lines_have_ids,
            extras: 0,
            edited: BTreeSet::new(),
        }
    }

    fn change(&mut self, step: usize, (change, first, second): (Change, Index, Index)) {
        let part = first.index(self.parts.len());
        let field = second.index(self.parts[part].fields.len().max(1));
        let subject = match change {
            Change::RenamePart(_) | Change::RemovePart(_) => Some(&self.parts[part].name),
            Change::RenameField(_)
            | Change::RemoveField(_)
            | Change::MoveField
            | Change::Retype
            | Change::MakeOptional => {
                let Some(field) = self.parts[part].fields.get(field) else { return };
                Some(&field.name)
            }
            _ => None,
        };
        if subject.is_some_and(|name| !self.edited.insert(name.id.trim_end_matches('x').into())) {
            return;
        }
        let fields = &mut self.parts[part].fields;
        match change {
            Change::RenameField(is_declared) => fields[field].name.rename(is_declared),
            Change::RemoveField(is_declared) => {
                let id = fields.remove(field).name.id;
                self.parts[part].retired.extend(is_declared.then_some(id));
            }
            Change::AddField(has_default) => {
                let name = Name::new(&format!("new{step}"));
                let ty = *second.get(&TYPES);
                fields.insert(0, Field { origin: None, name, ty, is_optional: false, has_default });
            }
            Change::Retype => fields[field].ty = *first.get(&TYPES),
            Change::MakeOptional => fields[field].is_optional = true,
            Change::MoveField => {
                let moved = Field { has_default: true, ..fields.remove(field) };
                let to = (part + 1) % self.parts.len();
                self.parts[to].fields.push(moved);
            }
            Change::Reorder => fields.reverse(),
            Change::RenamePart(is_declared) => self.parts[part].name.rename(is_declared),
            Change::RemovePart(is_declared) if self.parts.len() > 1 => {
                let id = self.parts.remove(part).name.id;
                self.retired.extend(is_declared.then_some(id));
            }
            Change::RemovePart(_) => {}
            Change::RenameKind(is_declared) => self.kind.rename(is_declared),
            Change::RenameMood(is_declared) => self.moods.last_mut().unwrap().rename(is_declared),
            Change::AddMood => self.moods.insert(0, Name::new(&format!("mood{step}"))),
            Change::RenameItem(is_declared) => self.items.last_mut().unwrap().rename(is_declared),
            Change::AddItem => self.items.insert(0, Name::new(&format!("awl{step}"))),
            Change::AddLine => self.lines.insert(0, (format!("n{step}"), format!("news {step}"))),
            Change::RemoveLine if !self.lines.is_empty() => {
                _ = self.lines.remove(second.index(self.lines.len()))
            }
            Change::RemoveLine => {}
            Change::AddEntity => self.extras += 1,
        }
    }

    fn start_of(&self, ty: Type) -> Value {
        match ty {
            Type::Integer(_) | Type::Number(_) => json!(1),
            Type::Mood => json!(self.moods[0].id),
            Type::Array(length) => json!(vec![0; length]),
            Type::Item => json!("axe"),
            Type::Line => json!("start"),
        }
    }

    /// The value that play gives to a field of this type. A number is one that no narrower type can hold.
    fn played(&self, ty: Type) -> Value {
        match ty {
            Type::Integer(bits) => json!(i64::MAX >> (64 - bits)),
            Type::Number(32) => json!(0.5),
            Type::Number(_) => json!(0.1),
            Type::Mood => json!(self.moods.last().unwrap().id),
            Type::Array(length) => json!(Vec::from_iter(1..=length)),
            Type::Item => json!(self.items.last().unwrap().id),
            Type::Line => json!("line 1"),
        }
    }

    fn property(&self, field: &Field) -> Value {
        let mut property = match field.ty {
            Type::Integer(bits) => json!({ "type": "integer", "bits": bits }),
            Type::Number(bits) => json!({ "type": "number", "bits": bits }),
            Type::Mood => {
                json!({ "type": "enum", "choices": Vec::from_iter(self.moods.iter().map(Name::json)) })
            }
            Type::Array(length) => {
                json!({ "type": "array", "length": length, "items": { "type": "integer" } })
            }
            Type::Item => json!({ "type": "definition", "of": "item" }),
            Type::Line => json!({ "type": "string" }),
        };
        property["id"] = json!(field.name.id);
        property["was"] = json!(field.name.was);
        property["optional"] = json!(field.is_optional);
        if field.has_default {
            property["default"] = self.start_of(field.ty);
        }
        property
    }

    /// Compiles this release. The entity `model` holds the values that play copies to `hero` and to a spawned entity.
    fn revision(&self) -> Revision {
        let part = |part: &Part| {
            let properties = Vec::from_iter(part.fields.iter().map(|field| self.property(field)));
            json!({ "id": part.name.id, "was": part.name.was, "retired": part.retired, "properties": properties })
        };
        let text = |id| json!({ "id": id, "type": "string" });
        let label = if self.lines_have_ids { "id" } else { "label" };
        let lines =
            json!({ "id": "lines", "type": "list", "items": { "type": "record", "of": "line" } });
        let schema = json!({
            "version": 1, "id": "game", "retired": self.retired,
            "components": Vec::from_iter(self.parts.iter().map(part)),
            "kinds": [{ "id": self.kind.id, "was": self.kind.was, "components": Vec::from_iter(self.parts.iter().map(|it| &it.name.id)) }],
            "types": [{ "id": "line", "properties": [text("text"), text(label)] }],
            "definitions": [{ "id": "item", "key": "id", "properties": [lines, text("id")] }],
        });
        let entity = |id: String| {
            let value =
                |it: &Field| if id == "model" { self.played(it.ty) } else { self.start_of(it.ty) };
            let fields = |part: &Part| {
                BTreeMap::from_iter(part.fields.iter().map(|it| (it.name.id.clone(), value(it))))
            };
            let components =
                BTreeMap::from_iter(self.parts.iter().map(|part| (&part.name.id, fields(part))));
            json!({ "id": id, "kind": self.kind.id, "components": components })
        };
        let ids = ["hero".into(), "model".into()]
            .into_iter()
            .chain((0..self.extras).map(|at| format!("extra{at}")));
        let content = Content::written(&schema.to_string(), ids.map(entity).collect());

        let lines =
            Vec::from_iter(self.lines.iter().map(|(id, text)| json!({ label: id, "text": text })));
        let items = self.items.iter().map(|item| json!({ "id": item.id, "lines": lines }));
        let renames = self.items.iter().flat_map(|item| item.was.iter().map(|old| (old, &item.id)));
        let mut project: Value = serde_json::from_str(&content.read("precast.json")).unwrap();
        project["definitions"] = json!({ "item": ["items.json"] });
        project["renames"] = json!({ "item": BTreeMap::from_iter(renames) });
        content.write("items.json", Value::from_iter(items).to_string());
        content.write("precast.json", project.to_string()).revision()
    }
}

fn game_of(revision: &Revision) -> Game {
    Game::untyped(revision.model().clone())
}

fn play(revision: &Revision) -> Save {
    let model = revision.model();
    let limits = Limits::default().untyped_headroom(0, 1);
    let mut engine = Engine::new(&game_of(revision), revision, limits).unwrap();
    let axe = revision.raw_table(0).row(0).unwrap();
    let second_line = &revision.items(Span::read(&axe[..12]))[24..36];
    let play = |world: &mut precast::Edit| {
        let spawned = world.commands.spawn_untyped(0).unwrap().unwrap();
        for (index, component) in model.components().iter().enumerate() {
            let mut value = bytes(&world.entities, model, world.find("model")?, index).to_vec();
            for field in component.record.fields.iter().filter(|it| it.shape.can_hold(Leaf::TEXT)) {
                value[field.range()].copy_from_slice(second_line);
            }
            for entity in [world.find("hero")?, spawned] {
                let to = world.commands.value(entity, index, true).unwrap();
                // SAFETY: it is a value of this component, and nothing else borrows the entity's.
                unsafe { to.as_ptr().copy_from(value.as_ptr(), value.len()) };
            }
        }
        Ok(())
    };
    engine.edit(play).unwrap();
    through_bytes(&engine)
}

fn bytes<'a>(
    entities: &'a precast::Entities<'_>,
    model: &Model,
    entity: Entity,
    component: usize,
) -> &'a [u8] {
    let row = (0..).find(|&row| entities.in_row(0, row).unwrap() == entity).unwrap();
    let start = entities.column(0, component, false).unwrap();
    let size = model.components()[component].record.size;
    // SAFETY: the column holds values of this size, and is borrowed.
    unsafe { std::slice::from_raw_parts(start.as_ptr().add(row * size), size) }
}

fn read(catalog: &Catalog, value: View) -> Value {
    let bytes = value.bytes();
    match value.contents() {
        Contents::Optional(inner) => inner.map_or(Value::Null, |inner| read(catalog, inner)),
        Contents::Scalar(Scalar::Integer(integer)) => json!(integer.read(bytes) as i64),
        Contents::Scalar(Scalar::Floats(floats)) => {
            let number = floats.read(bytes).next().unwrap();
            if number.fract() == 0.0 { json!(number as i128 as u64) } else { json!(number) }
        }
        Contents::Scalar(Scalar::Enum(choices)) => json!(choices[value.choice()]),
        Contents::Items(items) => items.map(|item| read(catalog, item)).collect(),
        Contents::Reference(reference) => match reference.target {
            Target::Definition { table } => {
                json!(catalog.raw_table(table).key(reference.index()).unwrap().to_string())
            }
            _ => json!(str::from_utf8(catalog.items(reference.span())).unwrap()),
        },
        _ => panic!("no such type is generated"),
    }
}

fn assert_intact(engine: &Engine, types: &[Type], release: &Release) {
    let world = engine.world();
    let catalog = engine.world().revision();
    let entities = world.entities();
    let model = catalog.model();
    let living = Vec::from_iter((0..).map_while(|row| entities.in_row(0, row)));
    let spawned = living.iter().find(|&&entity| world.objects().origin(entity).is_none());
    assert_eq!(living.len(), 3 + release.extras);
    for entity in [world.find("hero").unwrap(), *spawned.unwrap()] {
        for part in &release.parts {
            let component = model.component(&part.name.id).unwrap();
            let value = bytes(&entities, model, entity, component);
            for (field, shape) in
                part.fields.iter().zip(&model.components()[component].record.fields)
            {
                let Some(origin) = field.origin else { continue };
                let mut played = release.played(types[origin]);
                if let (Value::Array(items), Type::Array(length)) = (&mut played, field.ty) {
                    items.resize(length.max(items.len()), json!(0));
                }
                assert_eq!(
                    read(catalog, View::new(model, &shape.shape, &value[shape.range()])),
                    played,
                    "{field:?}"
                );
            }
        }
    }
}

#[test]
fn whenever_diff_passes_a_save_loads_and_whenever_one_loads_it_is_intact() {
    let passed = Cell::new(0);
    let refused = Cell::new(0);
    let types = prop::collection::vec(prop::sample::select(&TYPES[..]), 3..10);
    proptest!(crate::support::seeded(250), |(types in types, has_ids: bool, changes in changes())| {
        let mut release = Release::first(&types, has_ids);
        let old = release.revision();
        changes.into_iter().enumerate().for_each(|(step, change)| release.change(step, change));
        let new = release.revision();

        let diff = precast_build::diff(&old, &new).unwrap();
        let startup = Engine::resume(&game_of(&new), &new, &play(&old), Limits::default());
        match startup.and_then(|startup| startup.finish(&mut ())) {
            Ok(engine) => {
                assert_intact(&engine, &types, &release);
                passed.set(passed.get() + usize::from(!diff.breaks_saves));
                // `diff` warns of a removed key even if this one save does not refer to it.
                let is_of_a_key = |reason: &String| reason.contains("`renames`");
                prop_assert!(diff.reasons.iter().all(is_of_a_key), "a false alarm: {:?}", diff.reasons);
            }
            Err(why) => {
                prop_assert!(diff.breaks_saves, "{why}");
                refused.set(refused.get() + 1);
            }
        }
    });
    assert!(passed.get() > 50 && refused.get() > 50, "{passed:?}, {refused:?}");
}
