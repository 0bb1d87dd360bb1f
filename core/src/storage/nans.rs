//! Tells at the speed of a copy that some rows hold no NaN, which the hash would have to make the same everywhere.

use crate::memory::marks::piece_shift;
use crate::memory::{Buffer, Carver, Zone};
use crate::model::lanes::{FloatPlace, float_places};
use crate::model::{Leaf, Model, RecordShape};

/// For each word of a few rows of one component, the most that it can hold, sign aside, without being part of a NaN.
/// An integer has no limit, so one that looks like a NaN, as -1 does, costs nothing.
pub(super) struct NanScreen(Buffer<i32>);

const F32_INFINITY: i32 = 0x7f80_0000;
/// The upper half of the largest finite `f64`.
const F64_LARGEST: i32 = 0x7fef_ffff;

impl NanScreen {
    pub fn new(record: &RecordShape, carver: &mut Carver) -> Self {
        let words = if record.can_hold(Leaf::FLOAT) { record.size / 4 } else { 0 };
        Self(carver.take_from(Zone::Packed, words << piece_shift(record.size)))
    }

    /// Works out the limits, once the memory is there.
    pub fn fill(&mut self, model: &Model, record: &RecordShape) {
        let Some(row) = self.0.get_mut(..record.size / 4).filter(|row| !row.is_empty()) else {
            return;
        };
        row.fill(i32::MAX);
        float_places(model, record, 0, &mut |place| match place {
            FloatPlace::Single(offset) => row[offset / 4] = F32_INFINITY,
            FloatPlace::Double(offset) => row[offset / 4 + 1] = F64_LARGEST,
            FloatPlace::Anywhere(bytes) => row[bytes.start / 4..bytes.end / 4].fill(F32_INFINITY),
        });
        let words = row.len();
        (words..self.0.len()).for_each(|at| self.0[at] = self.0[at - words]);
    }

    /// Whether some whole rows may hold a NaN.
    #[inline(always)]
    pub fn suspects(&self, rows: &[u8]) -> bool {
        let limits = &*self.0;
        let mut any = 0;
        if !limits.is_empty() {
            for words in rows.as_chunks::<4>().0.chunks(limits.len()) {
                for (&word, &limit) in words.iter().zip(limits) {
                    any |= limit - (i32::from_le_bytes(word) & i32::MAX);
                }
            }
        }
        any < 0
    }
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use precast_derive::Component;

    use super::*;
    use crate::memory::Reservation;
    use crate::memory::budget::{Budget, finish};
    use crate::schema::plain::{Declarations, Maybe, bytes_of};

    #[derive(Clone, Copy, Component)]
    #[repr(C)]
    struct Mixed {
        wide: f64,
        target: i32,
        speeds: [f32; 3],
        delay: Maybe<f32>,
    }

    #[test]
    fn only_a_float_can_be_suspect() {
        let mut declarations = Declarations::new("test");
        declarations.component::<Mixed>();
        let model = Model::declared(declarations).unwrap();
        let record = &model.components()[0].record;
        let budget = &mut Budget::unlimited();
        // SAFETY: the screen is dropped first.
        let carved =
            unsafe { Reservation::carve(budget, |carver| Ok(NanScreen::new(record, carver))) };
        let (_memory, mut screen) = finish(carved).unwrap();
        screen.fill(&model, record);

        let clean = Mixed {
            wide: f64::MIN,
            target: -1,
            speeds: [f32::NEG_INFINITY; 3],
            delay: Maybe::NONE,
        };
        let suspects = |last: Mixed| {
            let mut rows = bytes_of(&clean).repeat(6);
            rows.extend(bytes_of(&last));
            screen.suspects(&rows)
        };
        assert!(!suspects(clean));
        assert!(suspects(Mixed { wide: f64::from_bits(0x7ff << 52 | 1), ..clean }));
        assert!(suspects(Mixed { speeds: [0.0, 0.0, -f32::NAN], ..clean }));
        assert!(suspects(Mixed { delay: Maybe::some(f32::from_bits(0x7f80_0001)), ..clean }));
    }
}
