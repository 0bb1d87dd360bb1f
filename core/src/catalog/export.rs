//! Content back as values, with references as keys: what `dump` prints and `fmt` writes.

use super::{Catalog, EntityNames, Key, Level};
use crate::model::{RecordView, Reference, Target};
use crate::pack::PackError;
use crate::schema::identity::SourceObjectId;
use crate::schema::plain::{Entity, LevelId};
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

impl From<Key<'_>> for Value {
    fn from(key: Key<'_>) -> Self {
        match key {
            Key::Integer(integer) => integer.into(),
            Key::Text(text) => text.into(),
            Key::Composite(_) => key.to_string().into(),
        }
    }
}

impl Catalog {
    /// A definition's fields.
    #[doc(hidden)]
    pub fn export(&self, table: usize, row: usize) -> Value {
        let record = self.raw_table(table).record(row);
        record.map(|record| record.export(&|reference| self.name(reference, None))).into()
    }

    /// A reference as content writes it. `entities` are those of the level that it lies in.
    pub(crate) fn name(&self, reference: Reference, entities: Option<EntityNames<'_>>) -> Value {
        let index = self.archive.index();
        let at = reference.index();
        match reference.target {
            Target::Entity => {
                entities.and_then(|names| names.of(Entity::authored(reference.number()))).into()
            }
            Target::FarEntity => {
                let level = self.verified_level(LevelId(reference.number())).ok();
                let entity = Entity::authored(reference.ordinal());
                let name = |level: Level<'_>| {
                    Some(format!("{}/{}", level.name(), level.names().ok()?.of(entity)?))
                };
                level.and_then(name).as_ref().into()
            }
            Target::Asset => index.assets.get(at).map(|entry| entry.key.as_str()).into(),
            Target::Level => index.levels.get(at).map(|entry| entry.id.as_str()).into(),
            Target::Definition { table } => self.raw_table(table).key(at).into(),
            Target::Span(ty) => {
                let span = reference.span();
                let name = |reference| self.name(reference, entities);
                ty.export(&self.model, self.items(span), self.keys(ty, span), &name)
            }
        }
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
        let name = move |reference| self.catalog.name(reference, Some(names));
        let mut places = vec![(0, 0); self.entity_count()];
        for (kind, group) in blob.groups_by_kind() {
            for (row, ordinal) in group.ordinals.iter().enumerate() {
                places[ordinal.to_native() as usize] = (kind, row);
            }
        }
        let mut sparse = Vec::new();
        for group in blob.sparse.iter() {
            let rows = group.ordinals.iter().enumerate();
            sparse.extend(rows.map(|(row, at)| (at.to_native(), (&group.columns[0], row))));
        }
        sparse.sort_by_key(|&(ordinal, _)| ordinal);
        let mut sparse = sparse.into_iter().peekable();
        let mut tags = Vec::new();
        for tag in blob.tags.iter() {
            tags.extend(tag.ordinals.iter().map(|at| (at.to_native(), tag.name.as_str())));
        }
        tags.sort_unstable();
        let mut tags = tags.into_iter().peekable();

        Ok((0..).zip(places).map(move |(ordinal, (kind, row))| {
            let dense = blob.group_of(kind).into_iter().flat_map(|group| group.columns.iter());
            let dense = dense.map(|column| (column, row));
            let sparse = std::iter::from_fn(|| Some(sparse.next_if(|&(at, _)| at == ordinal)?.1));
            let mut components = Vec::new();
            for (column, row) in dense.chain(sparse) {
                let record = &model.components()[column.component()].record;
                let mut bytes = vec![0; record.size];
                self.read_row(column, row, &mut bytes);
                let fields = RecordView::new(model, record, &bytes).members(&name).enumerate();
                let shown = fields.filter(|(at, _)| resolved || !column.is_inherited(row, *at));
                components.push((column.component(), Value::object(shown.map(|(_, it)| it))));
            }
            components.sort_by_key(|&(component, _)| component);
            EntityValues {
                id: names.of(Entity::authored(ordinal)).unwrap_or_default(),
                object: names.object_of(Entity::authored(ordinal)),
                kind: model.kinds().get(kind).map(|kind| kind.id.as_str()),
                tags: std::iter::from_fn(|| Some(tags.next_if(|&(at, _)| at == ordinal)?.1))
                    .collect(),
                components,
            }
        }))
    }
}
