//! Sets of numbers as bits, in words of 64.

use std::ops::Range;

/// The word and the bit that stand for a number.
#[inline(always)]
pub(crate) fn bit(number: usize) -> (usize, u64) {
    (number / 64, 1 << (number % 64))
}

/// The positions of a word's set bits, from the lowest.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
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
pub(crate) fn numbers_in(index: usize, word: u64) -> impl Iterator<Item = usize> {
    ones(word).map(move |position| index * 64 + position)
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
    /// The bits that are left of the word in hand, and the number that its lowest stands for.
    bits: u64,
    base: usize,
    /// The first number that has not been read, and the end of the range.
    unread: usize,
    end: usize,
}

impl BitWalk {
    #[inline(always)]
    pub fn new(range: Range<usize>) -> Self {
        Self { bits: 0, base: 0, unread: range.start, end: range.end }
    }

    /// `read` is asked only for words that overlap the range.
    #[inline(always)]
    pub fn next(&mut self, read: impl Fn(usize) -> u64) -> Option<usize> {
        while self.bits == 0 {
            if self.unread >= self.end {
                return None;
            }
            self.base = self.unread;
            self.bits = read(self.unread / 64) >> (self.unread % 64);
            self.unread = (self.unread | 63) + 1;
        }
        let number = self.base + take_lowest(&mut self.bits);
        (number < self.end).then_some(number)
    }
}
