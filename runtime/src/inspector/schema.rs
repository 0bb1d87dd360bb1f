//! What the page offers to choose from.

use precast_core::catalog::Catalog;
use precast_core::model::{Model, RecordShape};
use precast_core::schema::value::Value;

use super::json::{count, object};

/// How many records deep the list of fields goes. A deeper one can still be typed.
const DEPTH: usize = 3;

pub(super) fn schema(catalog: &Catalog) -> Value {
    let model = catalog.model();
    let tables = model.tables().iter().enumerate().map(|(at, table)| {
        object! { id: &table.record.name.id, count: count(catalog.raw_table(at).rows().len()) }
    });
    object! {
        kinds: Value::list(model.kinds().iter().map(|kind| &kind.id)),
        fields: Value::list(fields(model)),
        tables: Value::list(tables),
        levels: Value::list(catalog.levels().map(|(_, id)| id)),
        has_z: model.position()[2].is_some(),
    }
}

/// The path of each component, and of each field in one.
pub(super) fn fields(model: &Model) -> Vec<String> {
    let mut paths = Vec::new();
    for component in model.components() {
        paths.push(component.record.name.id.clone());
        add_fields(model, &component.record, &component.record.name.id, DEPTH, &mut paths);
    }
    paths
}

fn add_fields(
    model: &Model,
    record: &RecordShape,
    start: &str,
    depth: usize,
    paths: &mut Vec<String>,
) {
    for field in record.fields.iter().filter(|_| depth > 0) {
        let path = format!("{start}.{}", field.name.id);
        paths.push(path.clone());
        if let Some(inner) = model.record_of(field.shape.required()) {
            add_fields(model, inner, &path, depth - 1, paths);
        }
    }
}
