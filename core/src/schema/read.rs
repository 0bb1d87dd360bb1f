//! A schema from a value, with every fault located by path.

use std::cell::RefCell;

use super::inline_types::{InlineTypes, alternatives};
use super::types::READERS;
use super::{
    ComponentSchema, Count, HostAsset, IfGone, KindSchema, Name, OnDespawn, Property, Range,
    RecordSchema, Role, Schema, State, TableSchema, Type, TypeSchema, VERSION,
};
use crate::schema::finding::{Finding, Path, Problem};
use crate::schema::value::Value;

/// Bounds the work of comparing two schemas, where each thing that is gone may be any that is new.
const MAX_ENTRIES: usize = 4096;

/// What other languages call our types.
const FAMILIAR_NAMES: [(&str, &str); 7] = [
    ("float", "number"),
    ("double", "number"),
    ("text", "string"),
    ("object", "record"),
    ("struct", "record"),
    ("dict", "map"),
    ("sprite", "asset"),
];

impl Schema {
    /// Reads the contents of `schema.json`. [`Model::new`](crate::model::Model::new) checks
    /// that its parts agree.
    pub fn from_value(value: &Value) -> Result<Self, Vec<Finding>> {
        let reading =
            &Reading { findings: RefCell::default(), inline: InlineTypes::new(value).into() };
        let read = Place { value, path: Path::default(), reading }.object(schema);
        let findings = reading.findings.take();
        match read {
            Some(mut schema) if findings.is_empty() => {
                schema.types.append(&mut reading.inline.borrow_mut().types);
                schema.check_required().map_err(|finding| vec![finding])?;
                schema.spell_out();
                Ok(schema)
            }
            _ => Err(findings),
        }
    }
}

fn schema(root: &mut Object<'_>) -> Option<Schema> {
    root.optional("$schema", |_| Some(()));
    let version = root.required("version", Place::count);
    if let Some(version) = version.filter(|&version| version != VERSION) {
        let message = format!(
            "schema version {version} is not supported; this build reads version {VERSION}"
        );
        let path = root.place.path.key("version");
        root.place.report(Finding::new(Problem::UnsupportedVersion, path, message));
        return root.give_up();
    }
    Some(Schema {
        id: root.required("id", Place::text).unwrap_or_default(),
        label: root.text("label"),
        components: root.objects("components", component),
        kinds: root.objects("kinds", |kind| {
            let name = kind.name();
            Some(KindSchema { name, components: kind.required("components", Place::texts)? })
        }),
        modes: root.texts("modes"),
        definitions: root.objects("definitions", |table| {
            let mut record = record(table);
            if ["tag", "variants"].iter().any(|key| table.place.value.get(key).is_some()) {
                let (variants, tag) =
                    (table.required("variants", |list| list.objects(variant)), tag(table));
                let (name, path) = (Name::new(tag.as_ref()?, ""), table.place.path.key("variants"));
                let ty = table.place.reading.inline.borrow_mut().add(path, tag?, variants?);
                record.properties.push(Property { name, flatten: true, ..ty.into() });
            }
            let if_gone = table.optional("if_gone", if_gone).unwrap_or_default();
            let key = table.optional("key", |key| match key.value {
                Value::List(_) => key.texts(),
                _ => key.text().map(|only| vec![only]),
            });
            let base = table.optional("base", Place::text);
            Some(TableSchema { record, key: key.unwrap_or_default(), base, if_gone })
        }),
        types: root.objects("types", named_type),
        assets: root.objects("assets", |asset| {
            Some(HostAsset { name: asset.fixed_name(), kind: asset.required("kind", Place::text)? })
        }),
        retired: root.texts("retired"),
        rules: root.flag("rules"),
        scene_transform: root.optional("scene_transform", |place| Some(place.value.clone())),
    })
}

fn component(object: &mut Object<'_>) -> Option<ComponentSchema> {
    let role = |place: &Place<'_>| Some(Role::ALL[place.choice("role", &Role::ALL.map(Role::id))?]);
    let on_despawn = |place: &Place<'_>| {
        Some(OnDespawn::ALL[place.choice("rule", &OnDespawn::ALL.map(OnDespawn::id))?])
    };
    let list = object.flag("list");
    Some(ComponentSchema {
        record: record(object),
        required: object.flag("required"),
        sparse: object.flag("sparse") || list,
        list,
        runtime: object.flag("runtime"),
        role: object.optional("role", role),
        inherits: object.optional("inherits", Place::text),
        follows: object.flag("follows"),
        indexed: object.optional("indexed", Place::text),
        on_despawn: object.optional("on_despawn", on_despawn).unwrap_or_default(),
        level_id: object.optional("level_id", Place::text),
        level_uuid: object.optional("level_uuid", Place::text),
    })
}

fn if_gone(place: &Place<'_>) -> Option<IfGone> {
    let key = |place: &Place<'_>| match place.value {
        Value::Text(_) | Value::Integer(_) => Some(place.value.clone()),
        _ => place.expected("a key"),
    };
    match place.value {
        Value::Text(word) if word == "refuse" => Some(IfGone::Refuse),
        Value::Text(word) if word == "drop" => Some(IfGone::Drop),
        Value::Object(_) => place.object(|it| it.required("replace", key)).map(IfGone::Replace),
        _ => place.expected(r#""refuse", "drop" or { "replace": key }"#),
    }
}

fn named_type(object: &mut Object<'_>) -> Option<TypeSchema> {
    if object.place.value.get("variants").is_none() {
        let one = |place: &Place<'_>| {
            Some(State::ALL[place.choice("state", &State::ALL.map(State::id))?])
        };
        let mut state = object.optional("state", |list| list.list(one)).unwrap_or_default();
        state.sort();
        state.dedup();
        let record = RecordSchema { tuple: object.flag("tuple"), ..record(object) };
        return Some(TypeSchema { record, state, ..TypeSchema::default() });
    }
    let is_untagged = object.flag("untagged");
    Some(TypeSchema {
        record: RecordSchema::new(object.name(), Vec::new()),
        variants: object
            .optional("variants", |list| list.objects(variant).and_then(|it| list.some(it)))?,
        tag: if is_untagged { String::new() } else { tag(object)? },
        ..TypeSchema::default()
    })
}

fn variant(object: &mut Object<'_>) -> Option<RecordSchema> {
    let (name, properties) = (object.name(), object.objects("properties", named_property));
    Some(RecordSchema { retired: object.texts("retired"), ..RecordSchema::new(name, properties) })
}

fn tag(object: &mut Object<'_>) -> Option<String> {
    object.required("tag", |place| match place.text()? {
        empty if empty.is_empty() => {
            place.refuse(Problem::InvalidSchema, "a union's tag cannot be empty".into())
        }
        tag => Some(tag),
    })
}

fn record(object: &mut Object<'_>) -> RecordSchema {
    let properties = object.required("properties", |list| list.objects(named_property));
    RecordSchema {
        name: object.name(),
        properties: properties.unwrap_or_default(),
        retired: object.texts("retired"),
        tuple: false,
    }
}

fn named_property(object: &mut Object<'_>) -> Option<Property> {
    let id = object.required("id", Place::text);
    let was = object.texts("was");
    let flatten = object.flag("flatten");
    let mut property = property(object)?;
    property.name.was = was;
    property.flatten = flatten;
    property.name.id = id?;
    Some(property)
}

fn property(object: &mut Object<'_>) -> Option<Property> {
    let name = Name { label: object.text("label"), help: object.text("help"), ..Name::default() };
    let unit = object.text("unit");
    let optional = object.flag("optional");
    let default = object.optional("default", |place| Some(place.value.clone()));
    let names = Vec::from_iter(READERS.iter().map(|&(name, _)| name));
    let Some(index) = object.required("type", |place| place.choice("type", &names)) else {
        return object.give_up();
    };
    Some(Property { name, unit, default, optional, ..READERS[index].1(object)?.into() })
}

/// A value being read. A reader that returns `None` has reported why.
pub(super) struct Place<'a> {
    pub value: &'a Value,
    path: Path,
    reading: &'a Reading<'a>,
}

/// What reading one schema has found so far.
struct Reading<'a> {
    findings: RefCell<Vec<Finding>>,
    inline: RefCell<InlineTypes<'a>>,
}

impl<'a> Place<'a> {
    fn report(&self, finding: Finding) {
        self.reading.findings.borrow_mut().push(finding);
    }

    /// Reports a fault of this value.
    fn refuse<T>(&self, problem: Problem, message: String) -> Option<T> {
        self.report(Finding::new(problem, self.path.clone(), message));
        None
    }

    /// Refuses a union with no variants, which would pass for a record.
    fn some<T>(&self, variants: Vec<T>) -> Option<Vec<T>> {
        match self.value.as_list() {
            Some([]) => self.refuse(Problem::OutOfRange, "a union has 1 to 256 variants".into()),
            _ => Some(variants),
        }
    }

    fn expected<T>(&self, what: &str) -> Option<T> {
        self.refuse(Problem::WrongType, format!("expected {what}, found {}", self.value))
    }

    pub fn boolean(&self) -> Option<bool> {
        self.value.as_bool().or_else(|| self.expected("true or false"))
    }

    pub fn text(&self) -> Option<String> {
        self.value.as_str().map(str::to_owned).or_else(|| self.expected("a string"))
    }

    pub fn texts(&self) -> Option<Vec<String>> {
        self.list(Self::text)
    }

    fn number(&self) -> Option<Value> {
        let finite = self.value.as_f64().is_some_and(f64::is_finite);
        if finite { Some(self.value.clone()) } else { self.expected("a finite number") }
    }

    pub fn count(&self) -> Option<u32> {
        let Value::Integer(integer) = *self.value else { return self.expected("an integer") };
        let message = || format!("{integer} is out of range: it must be from 0 to {}", u32::MAX);
        u32::try_from(integer).ok().or_else(|| self.refuse(Problem::OutOfRange, message()))
    }

    fn choice(&self, noun: &str, choices: &[&str]) -> Option<usize> {
        let name = self.text()?;
        let index = choices.iter().position(|&choice| choice == name);
        if index.is_none() {
            let familiar =
                FAMILIAR_NAMES.iter().find(|(other, _)| name.eq_ignore_ascii_case(other));
            let known = choices.iter().copied().filter(|&choice| {
                familiar.is_none_or(|&(_, ours)| ours == choice || !choices.contains(&ours))
            });
            let path = self.path.clone();
            self.report(Finding::unknown(Problem::InvalidSchema, path, noun, &name, known));
        }
        index
    }

    pub fn list<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        let Value::List(items) = self.value else { return self.expected("an array") };
        let place =
            |(index, value)| Self { value, path: self.path.index(index), reading: self.reading };
        Some(items.iter().enumerate().filter_map(|item| read(&place(item))).collect())
    }

    fn objects<T>(&self, read: impl Fn(&mut Object<'a>) -> Option<T>) -> Option<Vec<T>> {
        if matches!(self.value, Value::List(items) if items.len() > MAX_ENTRIES) {
            let message = format!("this list has more than {MAX_ENTRIES} entries");
            return self.refuse(Problem::OutOfRange, message);
        }
        self.list(|item| item.object(&read))
    }

    /// Reads an object, then refuses the keys that `read` did not ask for.
    pub fn object<T>(&self, read: impl FnOnce(&mut Object<'a>) -> Option<T>) -> Option<T> {
        let Value::Object(members) = self.value else { return self.expected("an object") };
        let place = Self { value: self.value, path: self.path.clone(), reading: self.reading };
        let mut object = Object { place, asked: Vec::new(), given_up: false };
        let result = read(&mut object);
        let is_unknown = |key: &str| !object.given_up && !object.asked.contains(&key);
        for (key, _) in members.iter().filter(|(key, _)| is_unknown(key)) {
            let path = self.path.key(key);
            let known = object.asked.iter().copied();
            self.report(Finding::unknown(Problem::UnknownField, path, "field", key, known));
        }
        result
    }
}

/// An object being read. It notes the keys that are asked for, so that any other can be refused.
pub(super) struct Object<'a> {
    place: Place<'a>,
    asked: Vec<&'static str>,
    given_up: bool,
}

impl<'a> Object<'a> {
    /// Stops reading an object whose other keys depend on a faulty one.
    fn give_up<T>(&mut self) -> Option<T> {
        self.given_up = true;
        None
    }

    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Place<'a>) -> Option<T>,
    ) -> Option<T> {
        self.asked.push(key);
        let Place { value, path, reading } = &self.place;
        read(&Place { value: value.get(key)?, path: path.key(key), reading })
    }

    pub fn required<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Place<'a>) -> Option<T>,
    ) -> Option<T> {
        if self.place.value.get(key).is_none() {
            let message = format!("missing field `{key}`");
            let mut finding = Finding::new(Problem::MissingField, self.place.path.clone(), message);
            finding.unknown = Some((key.to_owned(), Vec::new()));
            self.place.report(finding);
        }
        self.optional(key, read)
    }

    pub fn text(&mut self, key: &'static str) -> String {
        self.optional(key, Place::text).unwrap_or_default()
    }

    pub fn texts(&mut self, key: &'static str) -> Vec<String> {
        self.optional(key, Place::texts).unwrap_or_default()
    }

    pub fn flag(&mut self, key: &'static str) -> bool {
        self.optional(key, Place::boolean).unwrap_or(false)
    }

    fn objects<T>(&mut self, key: &'static str, read: impl Fn(&mut Self) -> Option<T>) -> Vec<T> {
        self.optional(key, |list| list.objects(&read)).unwrap_or_default()
    }

    fn name(&mut self) -> Name {
        Name { was: self.texts("was"), ..self.fixed_name() }
    }

    /// The name of something that cannot be renamed.
    fn fixed_name(&mut self) -> Name {
        let id = self.required("id", Place::text).unwrap_or_default();
        Name { id, label: self.text("label"), help: self.text("help"), was: Vec::new() }
    }

    /// The type of an `either`, whose alternatives are under `of`.
    pub fn either(&mut self) -> Option<Type> {
        let of = self.required("of", |list| list.objects(property).and_then(|it| list.some(it)))?;
        let path = self.place.path.key("of");
        Some(self.place.reading.inline.borrow_mut().add(path, String::new(), alternatives(of)))
    }

    pub fn items(&mut self) -> Option<Box<Property>> {
        self.required("items", |place| place.object(property)).map(Box::new)
    }

    pub fn range(&mut self) -> Range {
        let [min, max, above, below] =
            ["min", "max", "above", "below"].map(|key| self.optional(key, Place::number));
        Range { min, max, above, below }
    }

    pub fn count(&mut self, min: &'static str, max: &'static str) -> Count {
        Count { min: self.optional(min, Place::count), max: self.optional(max, Place::count) }
    }
}
