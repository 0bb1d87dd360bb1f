//! A grid's cells, drawn in a text file with one character for each.

use std::collections::BTreeMap;

use precast_core::model::Integer;

use crate::decode::{Scope, integer};
use crate::diagnostics::{Code, Fault, quoted};
use crate::source::{Node, Reader};
use crate::text::{Source, Span};

pub(super) const ANY_CELL: Integer = Integer { signed: false, min: 0, max: u32::MAX as i128 };

/// The cells from the top row down, and how many a row has. `map` names the file.
pub(super) fn read(
    map: Node<'_>,
    legend: Node<'_>,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> Option<(Vec<u32>, usize)> {
    let path = reader.string(map, "a path, as a string");
    let legend = read_legend(legend, reader);
    let path = path?;
    let place = reader.source.place(map.span());
    let Some(root) = scope.root else {
        return reader.refuse(map.span(), |place| {
            Fault::new(Code::MissingFile, place, "a restored record has no files beside it")
                .help("write the cells as `rows`")
        });
    };
    let name = root.name(&path, &place, reader.faults)?;
    let Scope { expansion, gauge, .. } = scope;
    let what = "one more use of this map";
    expansion.check(gauge, what, &place, reader.faults).then_some(())?;
    let source = root.text(&name, &place, reader.faults)?;
    expansion.spend_on_file(root.identity(&name), source.text.len() * size_of::<u32>());
    expansion.check(gauge, what, &place, reader.faults).then_some(())?;
    let mark = reader.faults.mark();
    let mut cells = Vec::new();
    let mut first = None;
    let legend = legend?;
    for (start, line) in rows(&source, legend.contains_key(&' ')) {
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
            reader.faults.error(|| {
                let message = format!("{} is not in the legend", quoted(&character.to_string()));
                let known = Vec::from_iter(legend.keys().map(|key| quoted(&key.to_string())));
                Fault::new(Code::UnknownChoice, at(offset, offset + character.len_utf8()), message)
                    .help(format!("the legend has {}", known.join(", ")))
                    .related(place.clone(), "the map is named here")
            });
        } else if length != *width {
            // The first cell too many, or the place of the first that is missing.
            let offset = line.char_indices().nth(*width).map_or(line.len(), |(offset, _)| offset);
            reader.faults.error(|| {
                let message = format!("this row has {length} cells, and the first has {width}");
                Fault::new(Code::OutOfRange, at(offset, line.len()), message)
                    .help("make every row as long as the first")
                    .related(first.clone(), "the first row is here")
            });
        }
    }
    let Some((width, _)) = first else {
        return reader.refuse(map.span(), |place| {
            Fault::new(Code::OutOfRange, place, "this map is empty").help("draw at least one cell")
        });
    };
    (reader.faults.mark() == mark).then_some((cells, width))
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

fn read_legend(node: Node<'_>, reader: &mut Reader<'_>) -> Option<BTreeMap<char, u32>> {
    let mark = reader.faults.mark();
    let mut legend = BTreeMap::new();
    for (key, value) in reader.entries(node) {
        let cell = integer(reader, &ANY_CELL, 4, value).unwrap_or(0) as u32;
        match key.parse() {
            Ok(character) => _ = legend.insert(character, cell),
            Err(_) => reader.report(value.key().span(), |place| {
                Fault::new(Code::OutOfRange, place, "a key of a legend is one character")
                    .help("give each character an entry of its own")
            }),
        }
    }
    (reader.faults.mark() == mark).then_some(legend)
}
