//! Content back as values, with references as keys: what `dump` prints and `fmt` writes.

use uuid::Uuid;

use super::tables::small_text;
use super::{Catalog, EntityNames, Key, Level};
use crate::model::{Form, RecordShape, Shape, unsigned};
use crate::pack::PackError;
use crate::schema::identity::SourceObjectId;
use crate::schema::plain::{Entity, LevelId, Span};
use crate::schema::value::Value;

/// One authored entity.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct EntityValues<'a> {
    pub id: &'a str,
    pub object: Option<SourceObjectId>,
    /// `None` when the schema has no kinds.
    pub kind: Option<&'a str>,
    pub tags: Vec<&'a str>,
    /// Each component's index and fields, in index order.
    pub components: Vec<(usize, Value)>,
}

#[derive(Clone, Copy)]
struct Exporter<'a> {
    catalog: &'a Catalog,
    names: Option<EntityNames<'a>>,
}

impl Exporter<'_> {
    /// The fields of a record, but for those in the mask `left_out`.
    fn fields(self, record: &RecordShape, bytes: &[u8], left_out: u64) -> Vec<(String, Value)> {
        let kept = record
            .fields
            .iter()
            .enumerate()
            .filter(|(index, _)| left_out.unbounded_shr(*index as u32) & 1 == 0);
        kept.map(|(_, field)| {
            (field.name.id.clone(), self.value(&field.shape, &bytes[field.range()]))
        })
        .collect()
    }

    fn value(self, shape: &Shape, bytes: &[u8]) -> Value {
        let catalog = self.catalog;
        let model = &*self.catalog.model;
        let index = self.catalog.archive.index();
        let reference = || unsigned(&bytes[..4]) as usize;
        match &shape.form {
            Form::Boolean => (bytes[0] != 0).into(),
            Form::Integer(integer) => integer.read(bytes).into(),
            Form::Floats(floats) => {
                let numbers = bytes.chunks_exact(floats.width).map(|lane| floats.read(lane));
                let mut lanes = numbers.map(|number| {
                    if floats.width == 4 { Value::from(number as f32) } else { number.into() }
                });
                if floats.lanes == 1 { lanes.next().into() } else { Value::list(lanes) }
            }
            Form::Uuid => Value::Text(Uuid::from_slice(bytes).unwrap_or_default().to_string()),
            Form::Text(_) => catalog.text(Span::read(bytes)).into(),
            Form::SmallText(_) => small_text(bytes).into(),
            Form::Enum(choices) => choices.get(unsigned(bytes) as usize).into(),
            Form::Entity { .. } => {
                self.names.and_then(|names| names.of(Entity::authored(reference() as u32))).into()
            }
            Form::FarEntity { .. } => {
                let level = catalog.verified_level(LevelId(reference() as u32)).ok();
                let target = Entity::authored(unsigned(&bytes[4..]) as u32);
                level
                    .and_then(|level| {
                        Some(Value::Text(format!(
                            "{}/{}",
                            level.name(),
                            level.names().ok()?.of(target)?
                        )))
                    })
                    .into()
            }
            Form::Asset { .. } => {
                index.assets.get(reference()).map(|entry| entry.key.as_str()).into()
            }
            Form::Level => index.levels.get(reference()).map(|entry| entry.id.as_str()).into(),
            Form::Definition { table } => catalog.raw_table(*table).key(reference()).into(),
            Form::Record(record) => Value::Object(self.fields(&model.records()[*record], bytes, 0)),
            Form::Union(union) => {
                let (variant, at) = model.variant(*union, bytes[0]);
                let tag = (model.unions()[*union].tag.clone(), Value::from(&variant.name.id));
                Value::object(std::iter::once(tag).chain(self.fields(variant, &bytes[at..], 0)))
            }
            Form::Optional(inner) => {
                (bytes[inner.size] != 0).then(|| self.value(inner, &bytes[..inner.size])).into()
            }
            Form::Boxed { pool } => {
                let item = Some(catalog.items(Span::read(bytes))).filter(|item| !item.is_empty());
                item.map(|item| self.value(&model.pools()[*pool].item, item)).into()
            }
            Form::Map { pool, .. } => {
                let item = &model.pools()[*pool].item;
                Value::object(
                    catalog
                        .entries(Span::read(bytes), item)
                        .map(|(key, bytes)| (key, self.value(item, bytes))),
                )
            }
            Form::List { .. } | Form::SmallList { .. } | Form::Array { .. } => {
                let sequence = catalog.sequence(shape, bytes);
                sequence
                    .map(|(item, items)| Value::list(items.map(|bytes| self.value(item, bytes))))
                    .into()
            }
        }
    }
}

impl From<Key<'_>> for Value {
    fn from(key: Key<'_>) -> Self {
        match key {
            Key::Integer(integer) => integer.into(),
            Key::Text(text) => text.into(),
        }
    }
}

impl Catalog {
    /// A definition's fields.
    #[doc(hidden)]
    pub fn export(&self, table: usize, row: usize) -> Value {
        let table = self.raw_table(table);
        let exporter = Exporter { catalog: self, names: None };
        table
            .row(row)
            .map(|bytes| Value::Object(exporter.fields(&table.model.record, bytes, 0)))
            .into()
    }
}

impl<'a> Level<'a> {
    /// Every entity, in id order. Inherited fields are filled in if `resolved`, else left out.
    #[doc(hidden)]
    pub fn export(
        self,
        resolved: bool,
    ) -> Result<impl Iterator<Item = EntityValues<'a>>, PackError> {
        let names = self.names()?;
        let blob = self.blob;
        let model = &*self.catalog.model;
        let exporter = Exporter { catalog: self.catalog, names: Some(names) };
        let mut places = vec![(0, 0); self.entity_count()];
        for (index, group) in blob.groups.iter().enumerate() {
            group
                .ordinals
                .iter()
                .enumerate()
                .for_each(|(row, at)| places[at.to_native() as usize] = (index, row));
        }
        let mut tags: Vec<_> = blob
            .tags
            .iter()
            .flat_map(|tag| tag.ordinals.iter().map(|at| (at.to_native(), tag.name.as_str())))
            .collect();
        tags.sort_unstable();
        let mut tags = tags.into_iter().peekable();

        Ok((0..).zip(places).map(move |(ordinal, (group, row))| {
            let dense = blob.groups[group].columns.iter().map(|column| (column, row));
            let sparse = blob
                .sparse
                .iter()
                .filter_map(|group| Some((&group.columns[0], group.row_of(ordinal)?)));
            let mut components: Vec<_> = dense
                .chain(sparse)
                .map(|(column, row)| {
                    let record = &model.components()[column.component()].record;
                    let mut bytes = vec![0; record.size];
                    self.read_row(column, row, &mut bytes);
                    let left_out = if resolved { 0 } else { column.inherited(row) };
                    (column.component(), Value::Object(exporter.fields(record, &bytes, left_out)))
                })
                .collect();
            components.sort_by_key(|&(component, _)| component);
            EntityValues {
                id: names.of(Entity::authored(ordinal)).unwrap_or_default(),
                object: names.object_of(Entity::authored(ordinal)),
                kind: model.kinds().get(group).map(|kind| kind.id.as_str()),
                tags: std::iter::from_fn(|| Some(tags.next_if(|&(at, _)| at == ordinal)?.1))
                    .collect(),
                components,
            }
        }))
    }
}
