//! Checks a column as a run of 32-bit words, each against its own bounds, without branches.
//! Interpreting each field instead would double the time to load a level.

use crate::determinism::simd::{Simd, prefetch};

/// The bounds of several rows are laid end to end, so that one pass is a long vector loop.
const TILE: usize = 512;

/// A word passes if its key, less `low`, is at most `span`. Wrapping makes that one comparison
/// serve signed and unsigned ranges alike.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    /// The bits to flip in a negative word, which puts floats in the order of integers.
    flip: u32,
    low: u32,
    span: u32,
    possible: bool,
}

impl Bound {
    pub const ANY: Self = Self { flip: 0, low: 0, span: u32::MAX, possible: true };

    pub fn integers(min: i128, max: i128) -> Self {
        Self { flip: 0, low: min as u32, span: (max - min) as u32, possible: min <= max }
    }

    pub fn below(count: usize) -> Self {
        Self::integers(0, count as i128 - 1)
    }

    pub fn floats(min: f32, max: f32) -> Self {
        let flip = i32::MAX.cast_unsigned();
        let ordered = |number: f32| key(number.to_bits(), flip).cast_signed().into();
        // The two zeros are equal, but have different keys.
        let (min, max) = (if min == 0.0 { -0.0 } else { min }, if max == 0.0 { 0.0 } else { max });
        Self { flip, ..Self::integers(ordered(min), ordered(max)) }
    }
}

#[inline(always)]
fn key(word: u32, flip: u32) -> u32 {
    word ^ ((word.cast_signed() >> 31).cast_unsigned() & flip)
}

pub(super) struct WordBounds {
    row_words: usize,
    /// A whole number of rows, and of vectors.
    tile_words: usize,
    possible: bool,
    flip: [u32; TILE],
    low: [u32; TILE],
    span: [u32; TILE],
}

impl WordBounds {
    /// Bounds that accept anything, or `None` if rows of this size cannot be swept.
    pub fn new(row_bytes: usize) -> Option<Self> {
        let row_words = row_bytes / 4;
        let tile_words = TILE - TILE.checked_rem(row_words * 8)?;
        let bounds = Self {
            row_words,
            tile_words,
            possible: true,
            flip: [0; TILE],
            low: [0; TILE],
            span: [u32::MAX; TILE],
        };
        (row_bytes.is_multiple_of(4) && tile_words > 0).then_some(bounds)
    }

    pub fn set(&mut self, word: usize, bound: Bound) {
        self.possible &= bound.possible;
        for at in (word..self.tile_words).step_by(self.row_words) {
            (self.flip[at], self.low[at], self.span[at]) = (bound.flip, bound.low, bound.span);
        }
    }

    pub fn hold_for(&self, column: &[u8]) -> bool {
        let Ok(words) = bytemuck::try_cast_slice::<u8, u32>(column) else { return false };
        let excess = Simd::detect(true).run(
            self,
            #[inline(always)]
            |bounds| {
                let mut excess = 0;
                for (index, tile) in words.chunks(bounds.tile_words).enumerate() {
                    let coming = words.get((index + 2) * bounds.tile_words..).unwrap_or_default();
                    coming.iter().step_by(16).take(TILE / 16).for_each(|word| prefetch(word));
                    for (((&word, &flip), &low), &span) in
                        tile.iter().zip(&bounds.flip).zip(&bounds.low).zip(&bounds.span)
                    {
                        excess |= key(word, flip).wrapping_sub(low).saturating_sub(span);
                    }
                }
                excess
            },
        );
        self.possible && excess == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(bound: Bound, word: u32) -> bool {
        let mut bounds = WordBounds::new(12).unwrap();
        bounds.set(1, bound);
        let mut column = [bound.low; 3 * 500].map(|low| key(low, bound.flip));
        column[3 * 499 + 1] = word;
        bounds.hold_for(bytemuck::cast_slice(&column))
    }

    #[test]
    fn float_bounds_agree_with_comparison() {
        let numbers = [
            f32::NEG_INFINITY,
            f32::MIN,
            -2.5,
            -1e-40,
            -0.0,
            0.0,
            1e-40,
            1.0,
            f32::MAX,
            f32::NAN,
            -f32::NAN,
        ];
        for (min, max) in
            [(f32::MIN, f32::MAX), (0.0, 1.0), (-2.5, -0.0), (1e-40, 1.0), (-2.5, -2.5)]
        {
            for number in numbers {
                assert_eq!(
                    passes(Bound::floats(min, max), number.to_bits()),
                    (min..=max).contains(&number),
                    "{number} in {min}..={max}"
                );
            }
        }
    }

    #[test]
    fn integer_bounds_agree_with_comparison() {
        for number in [i32::MIN, -6, -5, 0, 7, 8, i32::MAX] {
            assert_eq!(passes(Bound::integers(-5, 7), number as u32), (-5..=7).contains(&number));
        }
        assert!(!passes(Bound::below(0), 0));
    }
}
