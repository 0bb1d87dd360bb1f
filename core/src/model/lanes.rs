//! Lanes of floats: where a type has them, and reading and moving one of a position.

use std::ops::Range;

use bytemuck::pod_read_unaligned;

use super::Model;
use super::reference::Leaf;
use super::shape::{RecordShape, Shape, Structure};

/// Where a float can lie in a value's bytes.
pub(crate) enum FloatPlace {
    Single(usize),
    Double(usize),
    /// In a union, whose tag decides.
    Anywhere(Range<usize>),
}

/// Visits each place for a float in a record that starts at `offset`.
pub(crate) fn float_places(
    model: &Model,
    record: &RecordShape,
    offset: usize,
    visit: &mut impl FnMut(FloatPlace),
) {
    record
        .fields
        .iter()
        .for_each(|field| places_in(model, &field.shape, offset + field.offset, visit));
}

fn places_in(model: &Model, shape: &Shape, offset: usize, visit: &mut impl FnMut(FloatPlace)) {
    if !shape.can_hold(Leaf::FLOAT) {
        return;
    }
    let bytes = offset..offset + shape.size;
    match shape.structure() {
        Structure::Scalar(scalar) => match scalar.floats().map(|floats| floats.width) {
            Some(4) => bytes.step_by(4).map(FloatPlace::Single).for_each(visit),
            _ => bytes.step_by(8).map(FloatPlace::Double).for_each(visit),
        },
        Structure::Record(record) => float_places(model, &model.records()[record], offset, visit),
        Structure::Union(_) => visit(FloatPlace::Anywhere(bytes)),
        Structure::Sequence(sequence) => {
            let start = |item: usize| offset + sequence.start() + item * sequence.item.size;
            (0..sequence.capacity)
                .for_each(|item| places_in(model, sequence.item, start(item), visit));
        }
        Structure::Optional(inner) => places_in(model, inner, offset, visit),
        Structure::Reference(_) => {}
    }
}

/// The value of a lane of 32 or 64 bits, such as [`Model::position`] finds.
pub(crate) fn read_lane(lane: &[u8]) -> f32 {
    if lane.len() == 4 { pod_read_unaligned(lane) } else { pod_read_unaligned::<f64>(lane) as f32 }
}

/// Adds to a lane, in the lane's own precision.
pub(crate) fn add_to_lane(lane: &mut [u8], by: f32) {
    if lane.len() == 4 {
        lane.copy_from_slice(&(pod_read_unaligned::<f32>(lane) + by).to_le_bytes());
    } else {
        lane.copy_from_slice(&(pod_read_unaligned::<f64>(lane) + f64::from(by)).to_le_bytes());
    }
}
