//! The classes and types that some editor files define or use, from which `init` makes a schema.

use std::collections::{BTreeMap, BTreeSet};

use precast_core::schema::{Count, Name, Property, Range, RecordSchema, Type};
use precast_core::value::Value;

use super::sketch::{Content, Datum, Field, PLAIN_KIND, Sketch, find, key_of};
use crate::conventions::{COLLISION, LEVEL_TABLE};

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

    fn id(&self) -> &str {
        match self {
            Self::Class(id) | Self::Type(id) => id,
            Self::Level => LEVEL_TABLE,
        }
    }
}

#[derive(Default)]
pub(super) struct Vocabulary {
    declared: BTreeMap<Owner, RecordSchema>,
    /// The properties that are used and not declared, by name and then by sort.
    seen: BTreeMap<Owner, BTreeMap<String, BTreeMap<&'static str, Type>>>,
    /// Each one's choices, and whether a value may be several of them.
    enums: BTreeMap<String, (Vec<String>, bool)>,
    /// The members of each class that no map has used yet.
    pub map_classes: BTreeMap<String, Vec<Field>>,
    pub has_tiles: bool,
    pub has_shapes: bool,
}

pub(super) fn named(id: &str, ty: Type) -> Property {
    let mut property = Property::from(ty);
    // A schema reserves `$`. A field finds its property whatever the punctuation.
    property.name.id =
        if id.is_empty() || id.starts_with('$') { format!("_{id}") } else { id.into() };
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
    /// Where two files declare one owner, what only one of them has is optional.
    pub fn declare(&mut self, owner: Owner, help: String, mut properties: Vec<Property>) {
        if is_static_box(owner.id()) {
            return;
        }
        // A map that was read before has none of them.
        properties.iter_mut().for_each(|property| {
            property.optional |= self.seen.contains_key(&owner) && property.default.is_none()
        });
        let name = Name::new(owner.id(), &help);
        let known = self
            .declared
            .entry(owner)
            .or_insert_with(|| RecordSchema::new(name, properties.clone()));
        let is_in = |list: &[Property], property: &Property| {
            list.iter().any(|other| other.name.id == property.name.id)
        };
        for own in &mut known.properties {
            match properties.iter().find(|other| other.name.id == own.name.id) {
                Some(other) => {
                    own.default.take_if(|default| other.default.as_ref() != Some(default));
                    own.optional |=
                        other.optional || (other.default.is_some() && own.default.is_none());
                    own.ty = wider(Some(own.ty.clone()), other.ty.clone());
                }
                None => own.optional = true,
            }
        }
        for mut property in properties {
            property.optional = true;
            known.properties.extend((!is_in(&known.properties, &property)).then_some(property));
        }
    }

    pub fn declare_enum(&mut self, name: String, choices: Vec<String>, are_flags: bool) {
        self.enums.insert(name, (choices, are_flags));
    }

    /// Tiled writes only the members that differ from their class's.
    pub fn declare_with_defaults(&mut self, owner: Owner, members: &[Field]) {
        let property = |Field { name, value }: &Field| {
            let mut property = named(&name.text, self.type_of(value, &owner, &name.text));
            property.default = plain(value);
            property.optional = property.default.is_none();
            property
        };
        let properties = members.iter().map(property).collect();
        self.declare(owner, String::new(), properties);
    }

    /// Learns from what a level holds, for an editor that need not define it.
    pub fn observe(&mut self, sketch: &Sketch) {
        if let Some(members) = self.map_classes.remove(&sketch.class) {
            self.declare_with_defaults(Owner::Level, &members);
        }
        self.observe_fields(Owner::Level, &sketch.fields);
        for object in sketch.objects.iter().filter(|object| !is_static_box(&object.class.text)) {
            self.observe_fields(Owner::class(&object.class.text), &object.fields);
            self.has_tiles |= object.tile.is_some();
            self.has_shapes |= object.outline.is_some();
        }
    }

    fn observe_fields(&mut self, owner: Owner, fields: &[Field]) {
        self.seen.entry(owner.clone()).or_default();
        for property in
            self.declared.get_mut(&owner).into_iter().flat_map(|record| &mut record.properties)
        {
            property.optional |= property.default.is_none()
                && fields.iter().all(|field| field.name.text != property.name.id);
        }
        for Field { name, value } in fields {
            if self.declared.get(&owner).is_some_and(|record| record.property(&name.text).is_some())
            {
                continue;
            }
            let seen = |vocabulary: &mut Self| {
                vocabulary.seen.get_mut(&owner)?.get_mut(&name.text)?.remove(value.content.sort())
            };
            let ty = match (seen(self), &value.content) {
                // Values of two classes under one name share a type.
                (Some(Type::Record { of, boxed }), Content::Record(members)) => {
                    self.observe_fields(Owner::Type(of.clone()), members);
                    Type::Record { of, boxed }
                }
                (known, _) => wider(known, self.type_of(value, &owner, &name.text)),
            };
            self.seen
                .entry(owner.clone())
                .or_default()
                .entry(name.text.clone())
                .or_default()
                .insert(value.content.sort(), ty);
        }
    }

    fn type_of(&mut self, datum: &Datum, owner: &Owner, field: &str) -> Type {
        match (&datum.content, self.enums.get(&datum.type_name)) {
            (Content::Text(_), Some((choices, true))) => {
                list(choice(choices).into(), Count::default())
            }
            (Content::Text(_) | Content::Integer(_), Some((choices, false))) => choice(choices),
            (Content::Boolean(_), _) => Type::Boolean,
            (Content::Integer(whole), _) => {
                integer(if i32::try_from(*whole).is_ok() { 32 } else { 64 }, true)
            }
            (Content::Number(_), _) => number(),
            // A named type may be in a level's record, where only a far link can be.
            (Content::Link(_), _) if matches!(owner, Owner::Class(_)) => {
                Type::Entity { requires: Vec::new() }
            }
            (Content::Link(_), _) => Type::FarEntity { requires: Vec::new() },
            (Content::Record(members), _) => {
                let of = if datum.type_name.is_empty() {
                    key_of(&format!("{}.{field}", owner.id()))
                } else {
                    key_of(&datum.type_name)
                };
                self.observe_fields(Owner::Type(of.clone()), members);
                Type::Record { of, boxed: false }
            }
            (Content::List(items), _) => {
                let ty = items
                    .iter()
                    .fold(None, |known, item| Some(wider(known, self.type_of(item, owner, field))));
                let mut item = Property::from(ty.unwrap_or_else(text));
                item.optional = matches!(item.ty, Type::Entity { .. } | Type::FarEntity { .. });
                list(item, Count::default())
            }
            _ => text(),
        }
    }

    /// Each owner's properties. One name that is used with several types gives a property for each.
    pub fn into_records(mut self) -> BTreeMap<Owner, RecordSchema> {
        for (owner, seen) in self.seen {
            let name = Name::new(owner.id(), "");
            let record = self.declared.entry(owner).or_insert(RecordSchema::new(name, Vec::new()));
            for (name, types) in seen {
                let is_ambiguous = types.len() > 1;
                for (sort, ty) in types {
                    let mut property = named(
                        &if is_ambiguous { format!("{name}:{sort}") } else { name.clone() },
                        ty,
                    );
                    property.optional = true;
                    record
                        .properties
                        .extend(record.property(&property.name.id).is_none().then_some(property));
                }
            }
        }
        // A schema has no empty type, and a class whose members are all as usual is written with none.
        for (_, record) in self.declared.iter_mut().filter(|(owner, record)| {
            matches!(owner, Owner::Type(_)) && record.properties.is_empty()
        }) {
            record.properties.push(named("unknown", Type::Boolean));
            record.properties[0].optional = true;
        }
        let types = self.declared.clone();
        for property in self.declared.values_mut().flat_map(|record| &mut record.properties) {
            if let Some(default) = property.default.take() {
                property.default = fitted(default, &property.ty, &types);
                property.optional |= property.default.is_none();
            }
        }
        self.declared
    }
}

fn is_static_box(class: &str) -> bool {
    find(class, [COLLISION].into_iter()).is_some()
}

/// A type that holds the values of both, if there is one.
fn wider(known: Option<Type>, mut new: Type) -> Type {
    let Some(mut known) = known.filter(|known| *known != new) else { return new };
    if let Some((known, new)) = known.items_mut().zip(new.items_mut()) {
        // An empty list is taken for one of text.
        let items = if known.ty == text() && !matches!(new.ty, Type::Enum { .. }) {
            new.ty.clone()
        } else {
            wider(Some(known.ty.clone()), new.ty.clone())
        };
        let mut item = Property::from(items);
        item.optional = known.optional || new.optional;
        return list(item, Count::default());
    }
    match (known, new) {
        (Type::Enum { mut choices }, Type::Enum { choices: more }) => {
            for choice in more.ids {
                choices.ids.extend((!choices.contains(&choice)).then_some(choice));
            }
            Type::Enum { choices }
        }
        (Type::Enum { .. }, Type::String { .. }) => text(),
        (Type::Integer { bits, .. }, Type::Integer { bits: more, .. }) => {
            integer(bits.max(more), true)
        }
        (
            Type::Integer { .. } | Type::Number { .. },
            Type::Integer { .. } | Type::Number { .. },
        ) => number(),
        (Type::Entity { .. }, far @ Type::FarEntity { .. }) => far,
        (known, _) => known,
    }
}

/// A default as Tiled writes it.
fn plain(datum: &Datum) -> Option<Value> {
    Some(match &datum.content {
        Content::Boolean(boolean) => (*boolean).into(),
        Content::Integer(integer) => (*integer).into(),
        Content::Number(number) => (*number).into(),
        Content::Text(text) | Content::Color(text) => text.into(),
        Content::Record(members) => Value::object(
            members.iter().filter_map(|member| Some((&member.name.text, plain(&member.value)?))),
        ),
        _ => return None,
    })
}

/// That, as content would write it.
fn fitted(default: Value, ty: &Type, types: &BTreeMap<Owner, RecordSchema>) -> Option<Value> {
    Some(match (default, ty) {
        (Value::Integer(index), Type::Enum { choices }) => {
            choices.get(usize::try_from(index).ok()?)?.into()
        }
        (Value::Text(text), Type::Enum { choices }) => {
            choices.iter().find(|choice| **choice == text)?.into()
        }
        (Value::Text(text), Type::List { .. }) => {
            Value::list(text.split(',').filter(|flag| !flag.is_empty()))
        }
        (Value::Object(members), Type::Record { of, .. }) => {
            let record = types.get(&Owner::Type(of.clone()))?;
            Value::object(members.into_iter().filter_map(|(name, value)| {
                Some((name.clone(), fitted(value, &record.property(&name)?.ty, types)?))
            }))
        }
        (_, Type::Entity { .. } | Type::FarEntity { .. }) => return None,
        (default, _) => default,
    })
}
