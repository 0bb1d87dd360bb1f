//! A checked change to one field of a value.

use std::ptr;

use super::check::check;
use super::encoder::{Encoder, Find};
use super::part::Part;
use super::path::Step;
use super::state::{AnyValue, StateType};
use crate::catalog::Catalog;
use crate::model::{Leaf, Model, View, Writer};
use crate::schema::plain::Entity;
use crate::schema::value::Value;

/// A whole value before and after a change. The bytes after are valid if those before were.
pub struct Patch {
    /// The address of the whole value's shape in the model, so that a value of no other type can take the patch.
    shape: usize,
    before: Vec<u8>,
    after: Vec<u8>,
    /// Each entity that the new field names, and the components that it must have.
    pub links: Vec<(Entity, Vec<usize>)>,
}

impl Patch {
    /// Sets the field at `path` in `whole`. An error is a message, in which the field is called `name`.
    pub fn new(
        whole: Part<'_>,
        path: &[Step],
        name: &str,
        value: &Value,
        catalog: &Catalog,
        find: Find<'_>,
    ) -> Result<Self, String> {
        let (field, lane) = match whole.narrow(path) {
            (Part::Value(view), []) => (view, None),
            (Part::Lane(view, lane), []) => (view, Some(lane)),
            (_, []) => return Err(format!("`{name}` is changed one part at a time")),
            _ => return Err(format!("`{name}` is not a field that a running game can change")),
        };
        let model = catalog.model();
        let lane_shape = lane.and_then(|_| field.shape.lane());
        let shape = lane_shape.as_ref().unwrap_or(field.shape);
        let start = field.range().start + lane.unwrap_or(0) * shape.size;
        let mut after = whole.bytes().to_vec();
        let mut to = Writer::new(model, shape, &mut after[start..]);
        to.clear();
        Encoder { catalog, find }.value(value, to, name).map_err(|error| {
            match shape.required().scalar() {
                Some(scalar) => {
                    format!("{error}; it takes {}", scalar.accepted(shape.required().size))
                }
                None => error,
            }
        })?;

        let written = View::new(model, shape, &after[start..]);
        check(written, None).map_err(|cause| format!("`{name}` cannot be {value}: {cause}"))?;
        let mut links = Vec::new();
        written.leaves(Leaf::ENTITY, &mut |link| {
            if link.entity().generation != 0 {
                links.push((link.entity(), link.shape.required_components().to_vec()));
            }
        });
        Ok(Self { shape: shape_address(whole), before: whole.bytes().to_vec(), after, links })
    }

    /// Whether the value would be any different.
    pub fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    /// The new bytes of `whole`.
    ///
    /// # Panics
    /// Unless the patch was made from such a value.
    pub(crate) fn bytes_for(&self, whole: Part<'_>) -> &[u8] {
        let is_same = self.shape == shape_address(whole) && self.before == whole.bytes();
        assert!(is_same, "a patch is applied to the value that it was made from");
        &self.after
    }

    /// What it makes of the value that it was made from.
    #[allow(unsafe_code)]
    pub fn apply(
        &self,
        model: &Model,
        ty: &StateType,
        value: AnyValue<&[u8]>,
    ) -> AnyValue<Vec<u8>> {
        assert!(value.ty() == ty.item());
        let bytes = self.bytes_for(Part::Value(ty.view(model, value)));
        // SAFETY: these are the bytes of a value of the type, with one field replaced by one that the encoder has checked.
        unsafe { ty.valid_value(bytes.to_vec()) }
    }
}

fn shape_address(whole: Part<'_>) -> usize {
    match whole {
        Part::Record(fields) => ptr::from_ref(fields.record).addr(),
        Part::List(_, item, _) | Part::Items(_, item, _) => ptr::from_ref(item).addr(),
        Part::Value(view) | Part::Lane(view, _) => ptr::from_ref(view.shape).addr(),
    }
}
