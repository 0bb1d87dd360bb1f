//! Infers the types of a schema from what editor files define and use, for `precast init`.

pub(crate) mod schema;
pub(crate) mod types;
mod widen;

use std::collections::{BTreeMap, BTreeSet};

use precast_core::schema::value::Value;
use precast_core::schema::{Name, Property, RecordSchema, Type};
use types::{Owner, named, text};
use widen::{Pending, UNSEEN, category_of, merge, widen};

use super::names::{find, key_of, property_id};
use super::scene::{Datum, Field, LINK_MEMBER, Payload, Scene};
use crate::source::conventions::COLLISION;

#[derive(Default)]
pub(crate) struct InferredTypes {
    /// The properties of each owner, under the editor's names. A name has one property for each
    /// category of value that it is used for.
    records: BTreeMap<Owner, RecordSchema>,
    /// The defaults of Tiled's classes, which the inferred types must hold as they do a level's
    /// values.
    defaults: BTreeMap<Owner, Vec<Field>>,
    pub has_tiles: bool,
    pub has_shapes: bool,
}

impl InferredTypes {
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
            match position(record, &property.name.id, category_of(&property.ty)) {
                Some(at) => merge(&mut record.properties[at], property),
                None => record.properties.push(property),
            }
        }
    }

    /// Adds a Tiled class, whose members have their defaults.
    pub fn declare_class(&mut self, owner: Owner, members: &[Field]) {
        let property = |Field { name, value, .. }: &Field| {
            let mut property = unseen(&name.text);
            widen(&mut property, value, &owner, &name.text, &mut Pending::default());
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
    pub fn observe(&mut self, scenes: &[Scene]) {
        let defaults = std::mem::take(&mut self.defaults);
        // A type that one value changes must still hold the values before it, so this ends with two rounds
        // that find no more mixed lists.
        let mut settled_rounds = 0;
        while settled_rounds < 2 {
            let mixed = self.mixed_types();
            for (owner, members) in &defaults {
                self.observe_fields(owner.clone(), members);
            }
            for scene in scenes {
                self.observe_fields(Owner::Level, &scene.fields);
                for object in
                    scene.objects.iter().filter(|object| !is_static_box(&object.class.text))
                {
                    self.observe_fields(Owner::class(&object.class.text), &object.fields);
                    self.has_tiles |= object.tile.is_some();
                    self.has_shapes |= object.shape.is_some();
                }
            }
            settled_rounds = if self.mixed_types() == mixed { settled_rounds + 1 } else { 0 };
        }
    }

    fn mixed_types(&self) -> usize {
        self.records.keys().filter(|owner| matches!(owner, Owner::Mixed(_))).count()
    }

    fn observe_fields(&mut self, owner: Owner, fields: &[Field]) {
        let mut pending = Pending { records: vec![(owner, fields)], mixed: Vec::new() };
        while let Some((owner, fields)) = pending.records.pop() {
            let record = self.record(&owner);
            let mut filled = BTreeSet::new();
            for Field { name, value, .. } in fields {
                let is_null = matches!(value.payload, Payload::Null);
                let namesake =
                    || record.properties.iter().position(|known| known.name.id == name.text);
                let known = position(record, &name.text, value.category())
                    .or_else(|| namesake().filter(|_| is_null));
                let at = known.unwrap_or_else(|| {
                    let mut property = unseen(&name.text);
                    property.optional = true;
                    record.properties.push(property);
                    record.properties.len() - 1
                });
                widen(&mut record.properties[at], value, &owner, &name.text, &mut pending);
                filled.insert(at);
            }
            // The editor shows no value for a property that an object lacks, so the schema must not
            // give it a default.
            for (_, property) in
                record.properties.iter_mut().enumerate().filter(|(at, _)| !filled.contains(at))
            {
                property.optional = true;
                property.default = None;
            }
            while let Some((id, item)) = pending.mixed.pop() {
                self.observe_item(id, item, &mut pending);
            }
        }
    }

    /// Gives the type `id` an alternative that holds an item. A link or a class's value is put in a record of one member, since
    /// content does not otherwise say which alternative it is.
    fn observe_item<'a>(&mut self, id: String, item: &'a Datum, pending: &mut Pending<'a>) {
        let member = match item.payload {
            Payload::Link(_) => Some(LINK_MEMBER.into()),
            Payload::Record(_) if !item.type_name.is_empty() => Some(key_of(&item.type_name)),
            _ => None,
        };
        let holder = member.as_ref().map(|member| key_of(&format!("editor.item.{member}")));
        let is_flags = item.choices().is_some_and(|(known, _)| known.are_flags);
        let name = holder.as_deref().unwrap_or(item.category());
        let mixed = Owner::Mixed(id);
        if is_flags {
            self.property(&mixed, "string").ty = text();
        }
        let alternative = self.property(&mixed, name);
        let Some((member, holder)) = member.zip(holder) else {
            match item.category() {
                "string" => alternative.ty = text(),
                _ => widen(alternative, item, &mixed, "in", pending),
            }
            return;
        };
        alternative.ty = Type::Record { of: holder.clone(), boxed: false };
        let holder = Owner::Type(holder);
        let held = self.property(&holder, &member);
        widen(held, item, &holder, &member, pending);
        held.optional = false;
    }

    /// An owner's property, which is added if it is new.
    fn property(&mut self, owner: &Owner, name: &str) -> &mut Property {
        let properties = &mut self.record(owner).properties;
        let at = properties.iter().position(|it| it.name.id == name).unwrap_or(properties.len());
        properties.extend((at == properties.len()).then(|| unseen(name)));
        &mut properties[at]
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
                    property.name.id += &format!(":{}", category_of(&property.ty));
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

pub(crate) fn is_static_box(class: &str) -> bool {
    find(class, [COLLISION].into_iter()).is_some()
}

fn unseen(name: &str) -> Property {
    named(name, UNSEEN)
}

fn position(record: &RecordSchema, name: &str, category: &str) -> Option<usize> {
    let is_it = |known: &Property| {
        known.name.id == name && (known.ty == UNSEEN || category_of(&known.ty) == category)
    };
    record.properties.iter().position(is_it)
}

/// Makes a string of each type that no value was seen for.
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
    Some(match &datum.payload {
        Payload::Boolean(boolean) => (*boolean).into(),
        Payload::Integer(integer) => (*integer).into(),
        Payload::Number(number) => (*number).into(),
        Payload::Text(text) | Payload::Color(text) | Payload::Path(text) => text.into(),
        Payload::Record(members) => {
            Value::object(members.iter().filter_map(|member| {
                Some((property_id(&member.name.text), default(&member.value)?))
            }))
        }
        Payload::List(items) => Value::List(items.iter().map(default).collect::<Option<_>>()?),
        _ => return None,
    })
}

/// Whether a default is still a value of its type, after that has been widened for other values.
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
