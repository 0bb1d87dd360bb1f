//! Checks that bytes from outside are a value of their type.

use crate::catalog::Catalog;
use crate::model::{Contents, Reference, Target, View};

/// Checks every part of a value, and the limits that the schema gives it. References are checked if there is a catalog.
pub(crate) fn check(value: View<'_, '_>, catalog: Option<&Catalog>) -> Result<(), &'static str> {
    value.verify_layout()?;
    match value.contents() {
        Contents::Scalar(scalar) => scalar.verify(value.bytes()),
        Contents::Reference(reference) => {
            catalog.map_or(Ok(()), |catalog| check_reference(reference, catalog))
        }
        Contents::Record(fields) | Contents::Variant(_, fields) => {
            fields.iter().try_for_each(|(_, field)| check(field, catalog))
        }
        Contents::Items(mut items) => {
            value
                .shape
                .allows_len(items.len())
                .then_some(())
                .ok_or("it has too few items, or too many")?;
            items.try_for_each(|item| check(item, catalog))
        }
        Contents::Optional(inner) => inner.map_or(Ok(()), |inner| check(inner, catalog)),
        Contents::Invalid => Err("it is not a value of its type"),
    }
}

pub(super) fn check_reference(reference: Reference, catalog: &Catalog) -> Result<(), &'static str> {
    let count = match reference.target {
        // Peers may be at different ticks, so whether it is alive is settled by the tick that sees the order.
        Target::Entity => return Ok(()),
        Target::Asset => catalog.assets().len(),
        Target::Level => catalog.levels().len(),
        Target::Definition { table } => catalog.raw_table(table).len(),
        Target::FarEntity | Target::Span(_) => 0,
    };
    (reference.index() < count).then_some(()).ok_or("it names what the content does not have")
}
