//! Tokenises the next records on another thread while the last ones are decoded.

use precast_core::determinism::float_mode::StandardFloats;

use super::document::WORTH_A_THREAD;
use super::scan::Extent;
use super::tree::{Node, Tree};
use crate::diagnostics::Span;

/// Visits the value at each span, in order.
pub(crate) fn read_ahead(
    text: &str,
    spans: &[Span],
    mut visit: impl FnMut(usize, Node<'_>) + Send,
) {
    let mut ready = Vec::new();
    let mut next = Vec::new();
    let mut rest = spans;
    let mut batch = take_batch(&mut rest);
    tokenise(text, batch, &mut ready);
    while !batch.is_empty() {
        let first = spans.len() - rest.len() - batch.len();
        let coming = take_batch(&mut rest);
        let mut decode = || {
            let _mode = StandardFloats::enter();
            touch(texts(text, batch));
            ready[..batch.len()].iter().for_each(Tree::touch);
            (first..)
                .zip(&ready[..batch.len()])
                .for_each(|(index, tree)| visit(index, tree.root(text)))
        };
        if coming.is_empty() {
            return decode();
        }
        rayon::join(decode, || tokenise(text, coming, &mut next));
        (ready, next, batch) = (next, ready, coming);
    }
}

fn take_batch<'a>(spans: &mut &'a [Span]) -> &'a [Span] {
    let mut bytes = 0;
    let last = spans.iter().position(|span| {
        bytes += (span.end - span.start) as usize;
        bytes > WORTH_A_THREAD
    });
    spans.split_off(..last.map_or(spans.len(), |last| last + 1)).unwrap_or_default()
}

/// Prefetches the text of some records. They are read in id order and may lie anywhere in the file,
/// and touching them all first overlaps the cache misses.
pub(crate) fn touch<'a>(records: impl Iterator<Item = &'a [u8]>) {
    let lines = records.flat_map(|text| text.iter().step_by(64).take(8));
    std::hint::black_box(lines.fold(0, |all, byte| all | byte));
}

fn texts<'a>(text: &'a str, spans: &[Span]) -> impl Iterator<Item = &'a [u8]> {
    spans.iter().map(|span| &text.as_bytes()[span.start as usize..span.end as usize])
}

fn tokenise(text: &str, spans: &[Span], trees: &mut Vec<Tree>) {
    touch(texts(text, spans));
    trees.resize_with(spans.len(), Tree::default);
    for (tree, &span) in trees.iter_mut().zip(spans) {
        tree.read(text, span, Extent::ALL);
    }
}
