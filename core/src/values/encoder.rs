//! Writes a value as a person types it, with keys and ids in place of references.

use super::check::check;
use crate::catalog::Catalog;
use crate::model::{RecordWriter, Structure, Target, Writer};
use crate::schema::plain::Entity;
use crate::schema::value::Value;

/// Gives the entity that an id names.
pub type Find<'a> = &'a dyn Fn(&str) -> Option<Entity>;

/// Each error is a message.
pub(crate) struct Encoder<'a> {
    pub catalog: &'a Catalog,
    pub find: Find<'a>,
}

impl Encoder<'_> {
    pub fn entity(&self, id: &str) -> Result<Entity, String> {
        (self.find)(id).ok_or_else(|| {
            format!("`{id}` is neither an id of the level nor a handle such as `12v1`")
        })
    }

    /// Writes into zeros.
    pub fn value(&self, value: &Value, mut to: Writer<'_, '_>, path: &str) -> Result<(), String> {
        let model = self.catalog.model();
        let unfit = || format!("`{path}` cannot be {value}");
        match to.shape.structure() {
            Structure::Scalar(scalar) => {
                let lanes = scalar.floats().map(|floats| floats.lanes).filter(|&lanes| lanes > 1);
                let has_lanes = value.as_list().map(<[_]>::len) == lanes;
                has_lanes.then(|| to.set_scalar(value)).flatten().ok_or_else(unfit)?;
                check(to.view(), None).map_err(|cause| format!("{}: {cause}", unfit()))
            }
            Structure::Reference(Target::Entity) if *value == Value::Null => Ok(()),
            Structure::Reference(Target::Entity) => {
                self.entity(value.as_str().ok_or_else(unfit)?).map(|entity| to.set_entity(entity))
            }
            Structure::Reference(Target::Span(_)) => {
                Err(format!("`{path}` lies in the content, which a running game cannot change"))
            }
            Structure::Reference(_) => self
                .catalog
                .write_key(&value.to_key(), to)
                .ok_or_else(|| format!("`{path}` names {value}, which the content does not have")),
            Structure::Record(record) if model.records()[record].is_tuple => {
                let object = model.records()[record].named_items(value).ok_or_else(unfit)?;
                self.fields(&object, None, to.fields(), path)
            }
            Structure::Union(union) if model.unions()[union].is_untagged() => {
                let mut variants = model.variants(union).enumerate();
                let fits = variants.any(|(tag, variant)| {
                    to.clear();
                    self.value(value, to.variant(tag).field(&variant.fields[0]), path).is_ok()
                });
                fits.then_some(()).ok_or_else(unfit)
            }
            Structure::Record(_) if !matches!(value, Value::Object(_)) => Err(unfit()),
            Structure::Record(_) => self.fields(value, None, to.fields(), path),
            Structure::Union(union) => {
                let key = &model.unions()[union].tag;
                let name = value.get(key).unwrap_or(value).as_str();
                let tag = model.variants(union).position(|it| Some(&*it.name.id) == name);
                self.fields(value, Some(key), to.variant(tag.ok_or_else(unfit)?), path)
            }
            Structure::Sequence(sequence) => {
                let least = if sequence.is_fixed { sequence.capacity } else { 0 };
                let fits = |items: &&[Value]| (least..=sequence.capacity).contains(&items.len());
                let items = value.as_list().filter(fits).ok_or_else(unfit)?;
                to.set_len(items.len());
                let mut items = items.iter().zip(to.items()).enumerate();
                items
                    .try_for_each(|(at, (item, to))| self.value(item, to, &format!("{path}[{at}]")))
            }
            Structure::Optional(_) if *value == Value::Null => Ok(()),
            Structure::Optional(_) => self.value(value, to.some(), path),
        }
    }

    fn fields(
        &self,
        object: &Value,
        tag: Option<&String>,
        mut to: RecordWriter<'_, '_>,
        path: &str,
    ) -> Result<(), String> {
        let members = if let Value::Object(members) = object { &members[..] } else { &[] };
        let is_unknown = |key: &&String| Some(*key) != tag && to.record.field(key).is_none();
        if let Some(key) = members.iter().map(|(key, _)| key).find(is_unknown) {
            return Err(format!("`{path}` has no field `{key}`"));
        }
        for field in &to.record.fields {
            let id = &field.name.id;
            match object.get(id).or(field.default.as_ref()) {
                Some(value) => self.value(value, to.field(field), &format!("{path}.{id}"))?,
                None if field.may_be_left_out() => {}
                None => return Err(format!("`{path}` needs the field `{id}`")),
            }
        }
        Ok(())
    }
}
