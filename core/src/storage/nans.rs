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
