//! Reduces a field's type to what matters when an editor's value or a cell is converted for it.
#![warn(clippy::wildcard_enum_match_arm)]

use precast_core::model::{Form, Model, RecordShape, Scalar, Shape, Target, UnionShape};

/// The sort of value that a property takes. Whether it is optional or boxed makes no difference.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'m> {
    /// The schema has no such property, so the value is passed on for the decoder to report.
    Unknown,
    Boolean,
    Integer,
    /// One number, or a vector with this many lanes.
    Floats(usize),
    Text,
    Choice(&'m [String]),
    /// A string that identifies something, and for which `""` means unset.
    Key,
    Link,
    FarLink,
    Record(&'m RecordShape),
    /// A record that is written as an array.
    Tuple(&'m RecordShape),
    Union(&'m UnionShape),
    /// A union that is written as the one field of a variant.
    Either(&'m UnionShape),
    /// A list with items of this type.
    List(&'m Shape),
    /// A map with values of this type.
    Map(&'m Shape),
}

impl<'m> Wanted<'m> {
    /// As `of`, but a key that is an integer counts as one, since a cell's text does not say which it is.
    pub fn in_cell(model: &'m Model, shape: &'m Shape) -> Self {
        match shape.required().target() {
            Some(Target::Definition { table }) if model.tables()[table].has_integer_keys() => {
                Self::Integer
            }
            _ => Self::of(model, Some(shape)),
        }
    }

    pub fn of(model: &'m Model, shape: Option<&'m Shape>) -> Self {
        let Some(shape) = shape else { return Self::Unknown };
        match &shape.form {
            Form::Scalar(Scalar::Boolean) => Self::Boolean,
            Form::Scalar(Scalar::Integer(_)) => Self::Integer,
            Form::Scalar(Scalar::Floats(floats)) => Self::Floats(floats.lanes),
            Form::Scalar(Scalar::SmallText(_)) | Form::Text(_) => Self::Text,
            Form::Scalar(Scalar::Enum(choices)) => Self::Choice(choices),
            Form::Scalar(Scalar::Uuid)
            | Form::Asset { .. }
            | Form::Level
            | Form::Definition { .. } => Self::Key,
            Form::Entity { .. } => Self::Link,
            Form::FarEntity { .. } => Self::FarLink,
            Form::Record(record) if model.records()[*record].is_tuple => {
                Self::Tuple(&model.records()[*record])
            }
            Form::Union(union) if model.unions()[*union].is_untagged() => {
                Self::Either(&model.unions()[*union])
            }
            Form::Record(record) => Self::Record(&model.records()[*record]),
            Form::Union(union) => Self::Union(&model.unions()[*union]),
            Form::List { pool, .. } => Self::List(&model.pools()[*pool].item),
            Form::SmallList { item, .. } | Form::Array { item, .. } => Self::List(item),
            Form::Map { pool, .. } => Self::Map(&model.pools()[*pool].item),
            Form::Boxed { pool } => Self::of(model, Some(&model.pools()[*pool].item)),
            Form::Optional(inner) => Self::of(model, Some(inner)),
        }
    }
}
