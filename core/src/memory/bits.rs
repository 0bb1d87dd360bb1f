//! Sets of numbers as bits, in words of 64.

use std::ops::Range;

use crate::determinism::simd::rarely;

/// The word and the bit that stand for a number.
#[inline(always)]
pub fn bit(number: usize) -> (usize, u64) {
    (number / 64, 1 << (number % 64))
}

/// Whether a set has a number. Words that it lacks count as zeros.
#[inline]
pub(crate) fn has_bit(words: &[u64], number: usize) -> bool {
    let (word, bit) = bit(number);
    words.get(word).is_some_and(|word| word & bit != 0)
}

/// The positions of a word's set bits, from the lowest.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (word != 0).then(|| take_lowest(&mut word)))
}

/// Clears the lowest set bit, and returns its position.
#[inline(always)]
pub(crate) fn take_lowest(word: &mut u64) -> usize {
    let position = word.trailing_zeros() as usize;
    *word &= word.wrapping_sub(1);
    position
}

/// The numbers whose bits are set in the word at `index` of a set.
#[inline(always)]
pub fn numbers_in(index: usize, word: u64) -> impl Iterator<Item = usize> {
    ones(word).map(move |position| index * 64 + position)
}

/// Each word that a range of numbers reaches, by its index, with the bits of those numbers.
#[inline]
pub fn words_of(numbers: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let Range { start, end } = numbers;
    let words = if start < end { start / 64..end.div_ceil(64) } else { 0..0 };
    words.map(move |word| {
        let before = start.saturating_sub(word * 64);
        let after = (word * 64 + 64).saturating_sub(end);
        (word, u64::MAX << before & u64::MAX >> after)
    })
}

/// Each run of consecutive set bits in a word.
#[inline]
pub(crate) fn runs_of_ones(mut word: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = (word != 0).then(|| word.trailing_zeros())?;
        let end = start + (word >> start).trailing_ones();
        word &= u64::MAX.checked_shl(end).unwrap_or(0);
        Some(start as usize..end as usize)
    })
}

/// Walks the numbers of a set that lie in a range. It holds no borrow, so each step is told how to read a word.
#[derive(Clone, Copy, Default)]
pub(crate) struct BitWalk {
    /// The bits that are left of the last word read, and the index of that word.
    bits: u64,
    word: usize,
    /// The range's last word, and the bits of it that are in the range.
    last_word: usize,
    last_bits: u64,
}

impl BitWalk {
    /// `read` is asked only for words that overlap the range, here and in `next`.
    #[inline(always)]
    pub fn new(range: Range<usize>, read: impl Fn(usize) -> u64) -> Self {
        if range.is_empty() {
            return Self::default();
        }
        let (word, first) = bit(range.start);
        let (last_word, last) = bit(range.end - 1);
        let last_bits = last | (last - 1);
        let bits = read(word) & !(first - 1) & if word == last_word { last_bits } else { u64::MAX };
        Self { bits, word, last_word, last_bits }
    }

    #[inline(always)]
    pub fn next(&mut self, read: impl Fn(usize) -> u64) -> Option<usize> {
        while self.bits == 0 {
            self.word += 1;
            self.bits = if self.word < self.last_word {
                read(self.word)
            } else if self.word == self.last_word {
                rarely();
                read(self.word) & self.last_bits
            } else {
                rarely();
                return None;
            };
        }
        Some(self.word * 64 + take_lowest(&mut self.bits))
    }
}

/// The numbers of a set that lie in a range, in order.
#[inline(always)]
pub(crate) fn numbers_within(
    range: Range<usize>,
    read: impl Fn(usize) -> u64,
) -> impl Iterator<Item = usize> {
    let mut walk = BitWalk::new(range, &read);
    std::iter::from_fn(move || walk.next(&read))
}

/// Packs eight bytes, each 0 or 1, into a bit for each.
#[inline(always)]
pub fn bytes_to_bits(bytes: u64) -> u64 {
    bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56
}
