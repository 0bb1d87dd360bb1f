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
    /// The bits that are left of the last word read.
    bits: u64,
    /// The next word to read, and the end of the words.
    unread: usize,
    words: usize,
    end: usize,
}

impl BitWalk {
    /// `read` is asked only for words that overlap the range, here and in `next`.
    #[inline(always)]
    pub fn new(range: Range<usize>, read: impl Fn(usize) -> u64) -> Self {
        if range.is_empty() {
            return Self::default();
        }
        let (word, first) = bit(range.start);
        Self {
            bits: read(word) & !(first - 1),
            unread: word + 1,
            words: range.end.div_ceil(64),
            end: range.end,
        }
    }

    #[inline(always)]
    pub fn next(&mut self, read: impl Fn(usize) -> u64) -> Option<usize> {
        while self.bits == 0 {
            if self.unread == self.words {
                return None;
            }
            self.bits = read(self.unread);
            self.unread += 1;
        }
        let number = (self.unread - 1) * 64 + take_lowest(&mut self.bits);
        (number < self.end).then_some(number)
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
