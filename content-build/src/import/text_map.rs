//! Reads a grid's cells from a text file that has one character for each.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diagnostics::{Code, Fault, Faults, Place, Source, Span, quoted};

/// Returns the cells from the top row down, and the width of a row.
pub(crate) fn read_text_map(
    source: &Arc<Source>,
    legend: &BTreeMap<char, u32>,
    named_at: &Place,
    faults: &mut Faults,
) -> Option<(Vec<u32>, usize)> {
    let mark = faults.mark();
    let mut cells = Vec::new();
    let mut first = None;
    for (start, line) in rows(source, legend.contains_key(&' ')) {
        let at = |from: usize, to: usize| source.place(Span::new(start + from, start + to));
        let length = line.chars().count();
        let mut unknown = None;
        for (offset, character) in line.char_indices() {
            cells.push(legend.get(&character).copied().unwrap_or_else(|| {
                unknown.get_or_insert((offset, character));
                0
            }));
        }
        let (width, first) = first.get_or_insert_with(|| (length, at(0, line.len())));
        if let Some((offset, character)) = unknown {
            faults.error(|| {
                let message = format!("{} is not in the legend", quoted(&character.to_string()));
                let known = Vec::from_iter(legend.keys().map(|key| quoted(&key.to_string())));
                Fault::new(Code::UnknownChoice, at(offset, offset + character.len_utf8()), message)
                    .help(format!("the legend has {}", known.join(", ")))
                    .related(named_at.clone(), "the map is named here")
            });
        } else if length != *width {
            // The first cell too many, or the place of the first that is missing.
            let offset = line.char_indices().nth(*width).map_or(line.len(), |(offset, _)| offset);
            faults.error(|| {
                let message = format!("this row has {length} cells, and the first has {width}");
                Fault::new(Code::OutOfRange, at(offset, line.len()), message)
                    .help("make every row as long as the first")
                    .related(first.clone(), "the first row is here")
            });
        }
    }
    if first.is_none() {
        let empty = || Fault::new(Code::OutOfRange, named_at.clone(), "this map is empty");
        faults.error(|| empty().help("draw at least one cell"));
    }
    let (width, _) = first.filter(|_| faults.mark() == mark)?;
    Some((cells, width))
}

/// Each line and where it starts. Blank lines at either end are no rows.
fn rows(source: &Source, spaces_count: bool) -> impl Iterator<Item = (usize, &str)> {
    let blank: &[char] = if spaces_count { &['\r', '\n'] } else { &['\r', '\n', ' ', '\t'] };
    let lines = source.text.trim_end_matches(blank).split_inclusive(char::from(source.line_end()));
    let placed = lines.scan(0, move |end, line| {
        Some((std::mem::replace(end, *end + line.len()), line.trim_end_matches(blank)))
    });
    placed.skip_while(|(_, line)| line.is_empty())
}
