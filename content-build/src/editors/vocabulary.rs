//! The classes and types that some editor files define or use, from which `init` makes a schema.

use std::collections::{BTreeMap, BTreeSet};

use precast_core::schema::value::Value;
use precast_core::schema::{Count, Name, Property, Range, RecordSchema, Type};

use super::sketch::{Content, Datum, Field, PLAIN_KIND, Sketch, find, key_of, property_id};
use super::widen::{Rest, UNSEEN, merge, sort_of, widen};
use crate::conventions::{COLLISION, LEVEL_TABLE};
use crate::text::Place;

/// What has properties.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Class(String),
    Type(String),
    Level,
}

impl Owner {
    pub fn class(name: &str) -> Self {
        Self::Class(if name.is_empty() { PLAIN_KIND.into() } else { key_of(name) })
    }

    pub fn of_type(name: &str) -> Self {
        Self::Type(key_of(name))
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Class(id) | Self::Type(id) => id,
            Self::Level => LEVEL_TABLE,
        }
    }
}

#[derive(Default)]
pub(super) struct Vocabulary {
    /// A property has the editor's name, and there is one for each sort of value that the name is used for.
    records: BTreeMap<Owner, RecordSchema>,
    /// The values that classes give, which a schema must hold as it does a level's.
    defaults: BTreeMap<Owner, Vec<Field>>,
    /// The first item of a list that no schema can hold.
    pub misfit: Option<Place>,
    pub has_tiles: bool,
    pub has_shapes: bool,
}

pub(super) fn named(id: &str, ty: Type) -> Property {
    let mut property = Property::from(ty);
    property.name.id = id.into();
    property
}

pub(super) fn text() -> Type {
    Type::String { length: Count::default(), pattern: None, capacity: None }
}

pub(super) fn integer(bits: u32, signed: bool) -> Type {
    Type::Integer { bits, signed, range: Range::default() }
}

pub(super) fn number() -> Type {
    Type::Number { bits: 32, range: Range::default() }
}

pub(super) fn choice(choices: &[String]) -> Type {
    let is_sound = !choices.is_empty()
        && choices.iter().all(|choice| !choice.is_empty())
        && BTreeSet::from_iter(choices).len() == choices.len();
    if is_sound { Type::Enum { choices: choices.to_vec().into() } } else { text() }
}

pub(super) fn list(item: Property, count: Count) -> Type {
    Type::List { items: Box::new(item), count, unique: false, capacity: None }
}

impl Vocabulary {
    /// Adds what an editor defines. Several files may define one owner.
    pub fn declare(&mut self, owner: Owner, help: String, properties: Vec<Property>) {
        if is_static_box(owner.id()) {
            return;
        }
        let record = self.record(&owner);
        if record.name.help.is_empty() {
            record.name.help = help;
        }
        for property in properties {
            match position(record, &property.name.id, sort_of(&property.ty)) {
                Some(at) => merge(&mut record.properties[at], property),
                None => record.properties.push(property),
            }
        }
    }

    /// Adds a Tiled class, whose members have their defaults.
    pub fn declare_class(&mut self, owner: Owner, members: &[Field]) {
        let property = |Field { name, value, .. }: &Field| {
            let mut property = unseen(&name.text);
            widen(&mut property, value, &owner, &name.text, &mut Rest::default());
            property.default = default(value);
            property.optional |= property.default.is_none();
            property
        };
        let properties = members.iter().map(property).collect();
        if !is_static_box(owner.id()) {
            self.defaults.entry(owner.clone()).or_insert_with(|| members.to_vec());
        }
        self.declare(owner, String::new(), properties);
    }

    /// Widens what is declared until it holds every value in these levels. An editor keeps values that its
    /// definitions no longer allow, and Tiled needs no definitions at all.
    pub fn observe(&mut self, sketches: &[Sketch]) {
        let defaults = std::mem::take(&mut self.defaults);
        // A type that one value changes must still hold the values before it.
        for _ in 0..2 {
            for (owner, members) in &defaults {
                self.observe_fields(owner.clone(), members);
            }
            for sketch in sketches {
                self.observe_fields(Owner::Level, &sketch.fields);
                for object in
                    sketch.objects.iter().filter(|object| !is_static_box(&object.class.text))
                {
                    self.observe_fields(Owner::class(&object.class.text), &object.fields);
                    self.has_tiles |= object.tile.is_some();
                    self.has_shapes |= object.outline.is_some();
                }
            }
        }
    }

    fn observe_fields(&mut self, owner: Owner, fields: &[Field]) {
        let mut rest = Rest { records: vec![(owner, fields)], misfit: None };
        while let Some((owner, fields)) = rest.records.pop() {
            let record = self.record(&owner);
            let mut filled = BTreeSet::new();
            for Field { name, value, .. } in fields {
                let is_null = matches!(value.content, Content::Null);
                let namesake =
                    || record.properties.iter().position(|known| known.name.id == name.text);
                let known = position(record, &name.text, value.sort())
                    .or_else(|| namesake().filter(|_| is_null));
                let at = known.unwrap_or_else(|| {
                    let mut property = unseen(&name.text);
                    property.optional = true;
                    record.properties.push(property);
                    record.properties.len() - 1
                });
                widen(&mut record.properties[at], value, &owner, &name.text, &mut rest);
                filled.insert(at);
            }
            // The editor shows nothing for these, so neither may a default.
            for (_, property) in
                record.properties.iter_mut().enumerate().filter(|(at, _)| !filled.contains(at))
            {
                property.optional = true;
                property.default = None;
            }
        }
        self.misfit = self.misfit.take().or(rest.misfit.cloned());
    }

    fn record(&mut self, owner: &Owner) -> &mut RecordSchema {
        let new = || RecordSchema::new(Name::new(owner.id(), ""), Vec::new());
        self.records.entry(owner.clone()).or_insert_with(new)
    }

    /// Each owner's properties, under the ids that a schema needs.
    pub fn into_records(mut self) -> BTreeMap<Owner, RecordSchema> {
        for (owner, record) in &mut self.records {
            let names =
                Vec::from_iter(record.properties.iter().map(|property| property.name.id.clone()));
            for property in &mut record.properties {
                settle(&mut property.ty);
                let name = std::mem::take(&mut property.name.id);
                property.name.id = property_id(&name).into();
                if names.iter().filter(|other| **other == name).count() > 1 {
                    property.name.id += &format!(":{}", sort_of(&property.ty));
                    property.optional |= property.default.is_none();
                }
            }
            // A schema has no empty type.
            if matches!(owner, Owner::Type(_)) && record.properties.is_empty() {
                record.properties.push(named("unknown", Type::Boolean));
                record.properties[0].optional = true;
            }
        }
        let types = self.records.clone();
        for property in self.records.values_mut().flat_map(|record| &mut record.properties) {
            if property.default.take_if(|default| !fits(default, &property.ty, &types)).is_some() {
                property.optional = true;
            }
        }
        self.records
    }
}

pub(super) fn is_static_box(class: &str) -> bool {
    find(class, [COLLISION].into_iter()).is_some()
}

fn unseen(name: &str) -> Property {
    named(name, UNSEEN)
}

fn position(record: &RecordSchema, name: &str, sort: &str) -> Option<usize> {
    let is_it = |known: &Property| {
        known.name.id == name && (known.ty == UNSEEN || sort_of(&known.ty) == sort)
    };
    record.properties.iter().position(is_it)
}

/// What has never held a value is taken for text.
fn settle(ty: &mut Type) {
    if *ty == UNSEEN {
        *ty = text();
    }
    ty.items_mut().into_iter().for_each(|item| settle(&mut item.ty));
}

/// A class's default, as content would write it.
fn default(datum: &Datum) -> Option<Value> {
    match datum.choices() {
        Some((known, names)) if known.are_flags => return Some(Value::list(names)),
        Some((_, names)) => return Some((*names.first()?).into()),
        None => {}
    }
    Some(match &datum.content {
        Content::Boolean(boolean) => (*boolean).into(),
        Content::Integer(integer) => (*integer).into(),
        Content::Number(number) => (*number).into(),
        Content::Text(text) | Content::Color(text) | Content::Path(text) => text.into(),
        Content::Record(members) => {
            Value::object(members.iter().filter_map(|member| {
                Some((property_id(&member.name.text), default(&member.value)?))
            }))
        }
        Content::List(items) => Value::List(items.iter().map(default).collect::<Option<_>>()?),
        _ => return None,
    })
}

/// Whether a default is still a value of its type, now that other values have had their say.
fn fits(default: &Value, ty: &Type, types: &BTreeMap<Owner, RecordSchema>) -> bool {
    match (default, ty) {
        (Value::Boolean(_), Type::Boolean)
        | (Value::Integer(_), Type::Integer { .. })
        | (Value::Integer(_) | Value::Number(_), Type::Number { .. })
        | (Value::Text(_), Type::String { .. }) => true,
        (Value::Text(text), Type::Enum { choices }) => choices.contains(text),
        (Value::List(values), Type::List { items, .. }) => {
            values.iter().all(|value| fits(value, &items.ty, types))
        }
        (Value::Object(members), Type::Record { of, .. }) => {
            types.get(&Owner::Type(of.clone())).is_some_and(|record| {
                let fit = |(name, value): &(String, Value)| {
                    record.property(name).is_some_and(|property| fits(value, &property.ty, types))
                };
                members.iter().all(fit)
            })
        }
        _ => false,
    }
}
