//! Follows a path once, for a field that lies alike in every value.

use super::part::Part;
use super::path::Step;
use crate::model::{Model, RecordShape, Shape, View};

/// Where a field lies in its record.
#[derive(Clone, Copy)]
pub(crate) struct Place<'m> {
    shape: &'m Shape,
    offset: usize,
    lane: Option<usize>,
}

impl<'m> Place<'m> {
    /// `None` unless the path leads only through records, and perhaps last to a lane of a vector.
    pub fn find(model: &'m Model, record: &'m RecordShape, path: &[Step]) -> Option<Self> {
        let [Step::Member(id), rest @ ..] = path else { return None };
        let field = &record.fields[record.field(id)?];
        let place = Self { shape: &field.shape, offset: field.offset, lane: None };
        match *rest {
            [] => Some(place),
            [Step::Index(lane)] => {
                let lanes = field.shape.floats()?.lanes;
                (lanes > 1 && lane < lanes).then_some(Self { lane: Some(lane), ..place })
            }
            _ => {
                let inner = Self::find(model, model.record_of(&field.shape)?, rest)?;
                Some(Self { offset: field.offset + inner.offset, ..inner })
            }
        }
    }

    /// The field in one value.
    #[inline]
    pub fn part(self, model: &'m Model, bytes: &'m [u8]) -> Part<'m> {
        let view = View::new(model, self.shape, &bytes[self.offset..]);
        self.lane.map_or(Part::Value(view), |lane| Part::Lane(view, lane))
    }
}
