//! What the page offers to choose from.

use precast_core::catalog::Catalog;
use precast_core::model::{Model, RecordShape};
use precast_core::schema::value::Value;

use super::json::object;

/// How many records deep the list of fields goes. A deeper one can still be typed.
const DEPTH: usize = 3;

pub(super) fn schema(catalog: &Catalog) -> Value {
    let model = catalog.model();
    object! {
        kinds: Value::list(model.kinds().iter().map(|kind| &kind.id)),
        fields: Value::list(fields(model)),
        tables: Value::list(model.tables().iter().map(|table| &table.record.name.id)),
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
