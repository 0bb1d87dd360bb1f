//! Puts what a search finds in order, however much that is, with no allocation.

use precast_core::memory::bits::{bit, numbers_in};

/// Up to this many numbers are sorted as a list.
const FEW: usize = 128;
/// More are sorted as bits, by searching again for each range of this many words.
const WORDS: usize = 2048;

/// Gives each number that it finds to its argument.
type Search<'a> = dyn Fn(&mut dyn FnMut(usize)) + 'a;

/// Visits each number that `search` finds, from the lowest. It may be run several times, and finds none twice.
pub(super) fn in_order(search: &Search<'_>, visit: &mut dyn FnMut(usize)) {
    let mut few = [0; FEW];
    let mut count = 0;
    let mut lowest = usize::MAX;
    search(&mut |number| {
        few[count % FEW] = number as u32;
        count += 1;
        lowest = lowest.min(number);
    });
    let Some(few) = few.get_mut(..count) else { return many_in_order(lowest, search, visit) };
    few.sort_unstable();
    few.iter().for_each(|&number| visit(number as usize));
}

#[inline(never)]
fn many_in_order(mut first: usize, search: &Search<'_>, visit: &mut dyn FnMut(usize)) {
    while first != usize::MAX {
        let mut words = [0; WORDS];
        let mut next = usize::MAX;
        search(&mut |number| {
            let Some((word, bit)) = number.checked_sub(first).map(bit) else { return };
            match words.get_mut(word) {
                Some(word) => *word |= bit,
                None => next = next.min(number),
            }
        });
        let found = words.iter().enumerate().flat_map(|(index, &word)| numbers_in(index, word));
        found.for_each(|number| visit(first + number));
        first = next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_and_many_numbers_come_once_each_from_the_lowest() {
        for count in [0, 1, FEW, FEW + 1, 5000] {
            let mut numbers = Vec::from_iter((0..count).map(|at| 9 + at * 7919 % 1_000_003));
            let mut visited = Vec::new();
            in_order(&|found| numbers.iter().copied().for_each(found), &mut |it| visited.push(it));
            numbers.sort_unstable();
            assert_eq!(visited, numbers);
        }
    }
}
