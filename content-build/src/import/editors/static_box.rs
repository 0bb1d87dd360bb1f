//! Objects that become static collision boxes.

use super::scene::{Footprint, Object};
use crate::diagnostics::{Code, Fault};

/// The upright box that an object fills. Any other shape is refused, since its box would collide
/// where the editor shows nothing.
pub(crate) fn of(object: &Object) -> Result<Footprint, Box<Fault>> {
    let form = object.shape.as_ref().map(|shape| shape.form);
    let (what, help) = match (object.footprint, form) {
        (Some(footprint), _) if footprint.size.min_element() > 0.0 => return Ok(footprint),
        (Some(_), _) => ("has no area".into(), "give it a width and a height, or delete it"),
        (None, None) => (
            format!("is turned by {} degrees", (0.0 - object.rotation).to_degrees() as f32),
            "turn it so that its sides lie along the map's axes",
        ),
        (None, Some(form)) => (format!("has the shape `{form}`"), "draw it as rectangles"),
    };
    let message = format!("a static box is an upright rectangle, and this object {what}");
    Err(Fault::new(Code::OutOfRange, object.place.clone(), message).help(help).into())
}
