//! A schema as a value. Whatever has its default is left out, so that adding a key to the
//! language changes no existing fingerprint.

use super::{IfGone, Name, OnDespawn, Property, Range, RecordSchema, Schema, VERSION};
use crate::schema::value::Value;

/// An object being written.
#[derive(Default)]
pub(super) struct Members(Vec<(String, Value)>);

impl Members {
    pub fn named(name: &Name) -> Self {
        Self::default()
            .text("id", &name.id)
            .list("was", &name.was, |id| id)
            .text("label", &name.label)
            .text("help", &name.help)
    }

    pub fn put(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.push((key.to_owned(), value.into()));
        self
    }

    pub fn some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.put(key, value),
            None => self,
        }
    }

    fn text(self, key: &str, text: &str) -> Self {
        self.some(key, (!text.is_empty()).then_some(text))
    }

    pub fn flag(self, key: &str, set: bool) -> Self {
        self.some(key, set.then_some(true))
    }

    pub fn list<'a, T, V: Into<Value>>(
        self,
        key: &str,
        items: &'a [T],
        item: impl Fn(&'a T) -> V,
    ) -> Self {
        self.some(key, (!items.is_empty()).then(|| Value::list(items.iter().map(item))))
    }

    pub fn range(self, range: &Range) -> Self {
        let Range { min, max, above, below } = range.clone();
        self.some("min", min).some("above", above).some("max", max).some("below", below)
    }

    fn properties(self, record: &RecordSchema) -> Self {
        self.list("retired", &record.retired, |id| id)
            .put("properties", Value::list(record.properties.iter().map(property)))
    }
}

impl From<Members> for Value {
    fn from(members: Members) -> Self {
        Self::Object(members.0)
    }
}

impl Schema {
    /// The contents of `schema.json`.
    pub fn to_value(&self) -> Value {
        Members::default()
            .put("version", VERSION)
            .put("id", &self.id)
            .text("label", &self.label)
            .list("components", &self.components, |component| {
                let on_despawn = Some(component.on_despawn).filter(|&it| it != OnDespawn::Keep);
                Members::named(&component.record.name)
                    .flag("required", component.required)
                    .flag("sparse", component.sparse && !component.list)
                    .flag("list", component.list)
                    .flag("runtime", component.runtime)
                    .some("role", component.role.map(super::Role::id))
                    .some("inherits", component.inherits.as_ref())
                    .flag("follows", component.follows)
                    .some("indexed", component.indexed.as_ref())
                    .some("on_despawn", on_despawn.map(OnDespawn::id))
                    .some("level_id", component.level_id.as_ref())
                    .some("level_uuid", component.level_uuid.as_ref())
                    .properties(&component.record)
            })
            .list("kinds", &self.kinds, |kind| {
                Members::named(&kind.name).put("components", Value::list(&kind.components))
            })
            .list("modes", &self.modes, |mode| mode)
            .list("definitions", &self.definitions, |table| {
                let if_gone = match &table.if_gone {
                    IfGone::Refuse => None,
                    IfGone::Drop => Some(Value::from("drop")),
                    IfGone::Replace(key) => {
                        Some(Members::default().put("replace", key.clone()).into())
                    }
                };
                let key = match &table.key[..] {
                    [] => None,
                    [only] => Some(only.into()),
                    several => Some(Value::list(several)),
                };
                Members::named(&table.record.name)
                    .some("key", key)
                    .some("base", table.base.as_ref())
                    .some("if_gone", if_gone)
                    .properties(&table.record)
            })
            .list("types", &self.types, |named| {
                let members = Members::named(&named.record.name);
                let members = members.list("state", &named.state, |state| state.id());
                if named.variants.is_empty() {
                    return members.flag("tuple", named.record.tuple).properties(&named.record);
                }
                members.text("tag", &named.tag).flag("untagged", named.tag.is_empty()).list(
                    "variants",
                    &named.variants,
                    |variant| Members::named(&variant.name).properties(variant),
                )
            })
            .list("assets", &self.assets, |asset| {
                Members::named(&asset.name).put("kind", &asset.kind)
            })
            .list("retired", &self.retired, |id| id)
            .flag("rules", self.rules)
            .some("scene_transform", self.scene_transform.clone())
            .into()
    }
}

fn property(property: &Property) -> Members {
    let Name { id, label, help, was } = &property.name;
    let members = Members::default()
        .text("id", id)
        .list("was", was, |id| id)
        .put("type", property.ty.id())
        .text("label", label)
        .text("help", help)
        .text("unit", &property.unit);
    property
        .ty
        .write_keys(members)
        .some("items", property.ty.items().map(self::property))
        .flag("optional", property.optional)
        .flag("flatten", property.flatten)
        .some("default", property.default.clone())
}
