//! A save's typed bytes as values, with references as names. It takes any bytes, and shows `null` for
//! those that are not valid.

use uuid::Uuid;

use super::Saved;
use super::format::{Origin, Owner, SavedValue, numbered};
use crate::model::{RecordShape, RecordView, Reference, SpanSort, SpanType, Target, View};
use crate::schema::value::Value;

impl Saved {
    /// Names an entity by its level and id, as content spells a far link.
    pub(super) fn object_name(&self, level: u32, object: u32) -> String {
        let ids = numbered(&self.blob.levels, level).map(|level| &level.ids);
        let ids = ids.filter(|ids| (object as usize) < ids.ends.len());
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

    /// Names the living entity at this position, for an error message.
    pub(super) fn describe_entity(&self, index: usize) -> String {
        format!("entity `{}`", Exporter::new(self).entity_name(index as u32 + 1))
    }
}

pub(super) fn text(value: impl ToString) -> Value {
    Value::Text(value.to_string())
}

pub(super) struct Exporter<'a> {
    pub save: &'a Saved,
    /// For each living entity, its instance and object, unless it was spawned.
    pub origins: Vec<Option<(usize, u32)>>,
}

impl<'a> Exporter<'a> {
    pub fn new(save: &'a Saved) -> Self {
        let mut origins = vec![None; save.living()];
        for (index, instance) in save.blob.instances.iter().enumerate() {
            for (object, &number) in (0..).zip(&instance.entities) {
                if let Some(origin) = origins.get_mut((number as usize).wrapping_sub(1)) {
                    *origin = Some((index, object));
                }
            }
        }
        Self { save, origins }
    }

    fn entity_name(&self, number: u32) -> String {
        let Some(&origin) = numbered(&self.origins, number) else {
            return format!("dead {}", self.save.handle_name(number).unwrap_or_default());
        };
        let Some((index, object)) = origin else { return format!("#{number}") };
        let instance = &self.save.blob.instances[index];
        let name = self.save.object_name(instance.level, object);
        if index == 0 { name } else { format!("{name}@{}", Uuid::from_bytes(instance.id)) }
    }

    pub fn entity(&self, number: u32) -> Value {
        (number != 0).then(|| text(self.entity_name(number))).into()
    }

    pub fn level(&self, number: u32) -> Value {
        numbered(&self.save.blob.levels, number).map(|level| &level.id).into()
    }

    pub fn values(&self, values: &[SavedValue]) -> Value {
        Value::object(values.iter().map(|saved| (&saved.id, self.value(&saved.id, &saved.bytes))))
    }

    /// A value of the type with this id.
    pub fn value(&self, id: &str, bytes: &[u8]) -> Value {
        let model = &self.save.model;
        let view = model.named(id).map(|shape| View::new(model, shape, bytes));
        view.map(|view| view.export(&|it| self.name(it, 0))).into()
    }

    pub fn record(&self, record: &RecordShape, bytes: &[u8]) -> Value {
        RecordView::new(&self.save.model, record, bytes).export(&|it| self.name(it, 0))
    }

    /// A list component, given the record of its items and their bytes.
    pub fn list(&self, item: &RecordShape, items: &[u8]) -> Value {
        item.export_list(&self.save.model, items, &|it| self.name(it, 0))
    }

    /// What a reference's number stands for. `depth` is how many copies of lists it lies in.
    fn name(&self, reference: Reference, depth: usize) -> Value {
        let blob = &self.save.blob;
        let number = reference.number();
        match reference.target {
            Target::Entity if depth == 0 || number == 0 => self.entity(number),
            Target::Entity | Target::FarEntity => {
                text(self.save.object_name(number, reference.ordinal()))
            }
            Target::Asset => numbered(&blob.assets, number).into(),
            Target::Level => self.level(number),
            Target::Definition { .. } => numbered(&blob.keys, number).map(|it| &it.key).into(),
            Target::Span(ty) if number == 0 && ty.sort != SpanSort::Boxed => {
                ty.export(&self.save.model, &[], std::iter::empty(), &|_| Value::Null)
            }
            Target::Span(ty) => match self.save.span_name(number) {
                Some(name) => Value::object([("from", text(name))]),
                None => Value::object([("kept", self.copy(number, ty, depth).into())]),
            },
        }
    }

    /// What a span holds that content no longer has.
    fn copy(&self, number: u32, ty: SpanType, depth: usize) -> Option<Value> {
        /// A forged save could make lists hold each other without end.
        const MAX_DEPTH: usize = 2;
        let copy = numbered(&self.save.blob.spans, number)?.copy.as_ref()?;
        let keys = copy.keys.iter().map(String::as_str);
        let is_shown = depth < MAX_DEPTH || ty == SpanType::TEXT;
        is_shown
            .then(|| ty.export(&self.save.model, &copy.items, keys, &|it| self.name(it, depth + 1)))
    }
}
