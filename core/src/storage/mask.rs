//! Bit sets with a bit for each row or slot, in words of 64.

/// The word and the bit that stand for a row in a mask.
#[inline(always)]
pub(super) fn bit(row: usize) -> (usize, u64) {
    (row / 64, 1 << (row % 64))
}

/// The rows whose bits are set in the word at `index` of a mask.
#[inline(always)]
pub(super) fn rows_in(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let row = (word != 0).then(|| index * 64 + word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(row)
    })
}

/// The rows whose bits are set in a whole mask, in order.
#[inline(always)]
pub(super) fn set_rows(mask: &[u64]) -> impl Iterator<Item = usize> {
    mask.iter().enumerate().flat_map(|(index, &word)| rows_in(index, word))
}
