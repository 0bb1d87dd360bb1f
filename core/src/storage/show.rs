//! An entity as text, for a programmer to read.

use std::fmt::Write;

use super::entities::Entities;
use super::objects::Objects;
use crate::model::{RecordView, Reference, Target};
use crate::schema::plain::Entity;
use crate::schema::value::Value;

impl Entities<'_> {
    /// Its handle, kind and authored id, and then a line for each component. `objects` are the same world's.
    #[doc(hidden)]
    pub fn show(&self, entity: Entity, objects: Objects<'_>) -> String {
        let Ok((table, row)) = self.registry.locate(entity) else {
            return format!("{entity:?} is not alive");
        };
        let model = &*self.registry.model;
        let with_id = |entity: Entity| match objects.origin(entity) {
            Some(origin) => format!("{entity:?} ({})", origin.id),
            None => format!("{entity:?}"),
        };
        let name = |reference: Reference| match reference.target {
            Target::Entity => Value::Text(with_id(reference.entity())),
            _ => objects.catalog.name(reference, None),
        };
        let mut text = with_id(entity);
        model.kinds().get(table).into_iter().for_each(|kind| _ = write!(text, ": {}", kind.id));
        let dense = self.registry.tables[table].columns.iter().map(|column| column.component);
        for component in dense.chain(model.sparse_components().iter().copied()) {
            let Some((column, place)) = self.registry.value_of(table, row, component) else {
                continue;
            };
            let record = &model.components()[component].record;
            let value = RecordView::new(model, record, column.bytes.row(place)).export(&name);
            _ = write!(text, "\n  {}: {value:#}", record.name.id);
        }
        for (component, pool) in self.registry.list_pools() {
            let item = model.components()[component].value_record();
            let items = pool.get(entity.index()).1;
            if !items.is_empty() {
                _ = write!(
                    text,
                    "\n  {}: {:#}",
                    item.name.id,
                    item.export_list(model, items, &name)
                );
            }
        }
        text
    }
}
