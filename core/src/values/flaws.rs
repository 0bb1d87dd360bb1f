//! Finds bytes that are no value of their type. Rust cannot write such bytes, but C can.

use super::check::check_reference;
use crate::catalog::Catalog;
use crate::model::{Contents, Model, RecordShape, RecordView, Shape, Structure, Target, View};

/// The first field of a record that a save could not keep, and why. References are checked if there is a catalog.
pub fn first_flaw<'m>(
    fields: RecordView<'m, '_>,
    catalog: Option<&Catalog>,
) -> Option<(&'m str, &'static str)> {
    fields.iter().find_map(|(field, value)| Some((&*field.name.id, flaw(value, catalog)?)))
}

/// Whether any bytes could have one.
pub fn can_have_flaws(model: &Model, record: &RecordShape) -> bool {
    record.fields.iter().any(|field| is_narrow(model, &field.shape))
}

fn is_narrow(model: &Model, shape: &Shape) -> bool {
    match shape.structure() {
        Structure::Scalar(scalar) => scalar.flaw(&[u8::MAX; 256][..shape.size]).is_some(),
        Structure::Reference(target) => is_numbered(target),
        Structure::Record(record) => can_have_flaws(model, &model.records()[record]),
        Structure::Sequence(sequence) => !sequence.is_fixed || is_narrow(model, sequence.item),
        Structure::Union(_) | Structure::Optional(_) => true,
    }
}

fn is_numbered(target: Target) -> bool {
    matches!(target, Target::Asset | Target::Level | Target::Definition { .. })
}

fn flaw(value: View<'_, '_>, catalog: Option<&Catalog>) -> Option<&'static str> {
    match value.contents() {
        Contents::Scalar(scalar) => scalar.flaw(value.bytes()),
        // A field that nothing has set is zero, even if its table is empty.
        Contents::Reference(it) if is_numbered(it.target) && it.index() > 0 => {
            check_reference(it, catalog?).err()
        }
        Contents::Reference(_) => None,
        Contents::Record(fields) | Contents::Variant(_, fields) => {
            first_flaw(fields, catalog).map(|it| it.1)
        }
        Contents::Items(mut items) => items.find_map(|item| flaw(item, catalog)),
        Contents::Optional(inner) => flaw(inner?, catalog),
        Contents::Invalid => Some("its tag or its length is out of range"),
    }
}
