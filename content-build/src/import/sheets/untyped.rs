//! Reads a sheet for which there is no schema yet, as JSON from which `init` can infer one.

use std::collections::BTreeMap;

use heck::ToSnakeCase;

use super::cell::{boolean, is_json_container, unescaped};
use super::header::{FLAGS, folded, is_note, is_note_row};
use super::number::Number;
use super::sheet::{LOWEST_ROW, Sheet};
use crate::diagnostics::{Cell, CellSort, Code, Fault, Faults, quoted};
use crate::source::conventions::BASE;

/// What all the cells of a column can be read as.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Number,
    Boolean,
    Json,
    Numbers,
    Texts,
    Text,
}

/// The index of the header row, and how much the sheet looks like a table.
pub(super) fn find_header(sheet: &Sheet) -> (usize, usize) {
    let cells = sheet.cells();
    let rows = 0..cells.rows.len().min(LOWEST_ROW);
    let widest = rows.clone().map(|row| cells.row(row).len()).max().unwrap_or(0);
    let last = cells.rows.len().saturating_sub(1);
    // A title needs a record below the header, or it could be a record itself.
    let mut wide = rows.clone().filter(|&row| 2 * cells.row(row).len() > widest && row < last);
    let header = wide.next().unwrap_or(0);
    let Some(width) = cells.rows.get(header).map(|row| row.width) else { return (0, 0) };
    let even = rows.clone().filter(|&row| cells.rows[row].width == width).count();
    let is_name = |cell: &Cell| !sheet.text(cell).contains([';', '\t']);
    let is_table = width > 1 && cells.row(header).iter().all(is_name) && (header == 0 || even > 1);
    (header, usize::from(is_table) * (even << 16 | width.min(0xffff) as usize))
}

/// Says what is left out, since with no schema that is a guess.
pub(super) fn warn_of_titles_and_notes(sheet: &Sheet, faults: &mut Faults) {
    let (header, _) = find_header(sheet);
    let row_place = |row| sheet.source.place(sheet.row_span(row));
    for row in 0..header {
        faults.warning(|| {
            Fault::new(
                Code::Spreadsheet,
                row_place(row),
                "this row is taken for a title, and left out",
            )
            .related(row_place(header), "this is taken for the header")
        });
    }
    for cell in sheet.cells().row(header).iter().filter(|it| is_note(sheet.text(it).trim())) {
        faults.warning(|| {
            Fault::new(
                Code::Spreadsheet,
                sheet.place(cell),
                "this column is taken for a note, and left out",
            )
            .help("to keep it, give it a header that does not start with `#`")
        });
    }
}

/// An array of an object that has `null` for every column, and then one for each row. Only the types of its values are sure to be those that the sheet will give.
pub(super) fn as_json(sheet: &Sheet, faults: &mut Faults) -> String {
    let cells = sheet.cells();
    let (header, _) = find_header(sheet);
    let is_property = |name: &str| !is_note(name) && name != BASE && !FLAGS.contains(&name);
    let names = cells.row(header).iter().filter(|cell| is_property(sheet.text(cell).trim()));
    let names =
        BTreeMap::from_iter(names.map(|cell| (cell.column, unescaped(sheet.text(cell).trim()))));
    let is_record = |row| !sheet.texts(row).eq(sheet.texts(header)) && !is_note_row(sheet, row);
    let rows = (header + 1..cells.rows.len()).filter(|&row| names.len() < 2 || is_record(row));
    let mut columns =
        BTreeMap::<_, Vec<_>>::from_iter(names.keys().map(|&column| (column, Vec::new())));
    for cell in
        rows.clone().flat_map(|row| cells.row(row)).filter(|it| !is_operator(sheet.text(it)))
    {
        columns.get_mut(&cell.column).into_iter().for_each(|column| column.push(cell));
    }
    let paths = paths(&Vec::from_iter(names.values().copied()));
    let marks = DecimalMarks::of(sheet, columns.values().flatten().copied());
    let columns = columns.into_iter().zip(&paths).map(|((column, cells), path)| {
        let sort = sort(sheet, marks, &cells);
        if sort == Sort::Text {
            warn_of_numbers_as_text(sheet, marks, (names[&column], &cells), faults);
        }
        (column, (path, sort))
    });
    let columns = BTreeMap::from_iter(columns);

    let record = |row| {
        let filled = sheet.texts(row).filter(|(_, text)| !is_operator(text));
        let filled = filled.filter_map(|(column, text)| Some((columns.get(&column)?, text)));
        let values =
            Vec::from_iter(filled.map(|(&(path, sort), text)| (&path[..], json(text, sort))));
        (!values.is_empty()).then(|| object(values))
    };
    let outline = object(paths.iter().map(|path| (&path[..], "null".into())).collect());
    let records = Vec::from_iter([outline].into_iter().chain(rows.filter_map(record)));
    format!("[{}]", records.join(","))
}

/// For each header, the ids that lead to its property.
fn paths(headers: &[&str]) -> Vec<Vec<String>> {
    let tidy = |header: &&str| {
        let parts = Vec::from_iter(header.split('.').map(ToSnakeCase::to_snake_case));
        if parts.iter().any(String::is_empty) || parts.len() > 8 || header.contains(". ") {
            vec![header.to_snake_case()]
        } else {
            parts
        }
    };
    let mut paths = Vec::from_iter(headers.iter().map(tidy));
    // Where two could be taken for each other, or one for a part of the other, each keeps its exact spelling.
    let folded =
        Vec::from_iter(paths.iter().map(|path| Vec::from_iter(path.iter().map(|it| folded(it)))));
    let mut order = Vec::from_iter(0..paths.len());
    order.sort_by_key(|&at| &folded[at]);
    let mut outer = None::<usize>;
    for at in order {
        match outer.filter(|&outer| folded[at].starts_with(&folded[outer])) {
            Some(outer) => {
                [outer, at].into_iter().for_each(|it| paths[it] = vec![headers[it].into()])
            }
            None => outer = Some(at),
        }
        if paths[at].concat().is_empty()
            || self::folded(&paths[at].concat()) != self::folded(headers[at])
        {
            paths[at] = vec![headers[at].into()];
        }
    }
    paths
}

fn object(mut values: Vec<(&[String], String)>) -> String {
    let mut first = BTreeMap::new();
    values.iter().enumerate().for_each(|(at, (path, _))| _ = first.entry(&path[0]).or_insert(at));
    values.sort_by_key(|(path, _)| first[&path[0]]);
    let member = |same: &[(&[String], String)]| {
        let inner = same
            .iter()
            .filter(|it| it.0.len() > 1)
            .map(|(path, value)| (&path[1..], value.clone()));
        let value = if same[0].0.len() == 1 { same[0].1.clone() } else { object(inner.collect()) };
        format!("{}:{value}", serde_json::Value::from(&*same[0].0[0]))
    };
    format!(
        "{{{}}}",
        Vec::from_iter(values.chunk_by(|a, b| a.0[0] == b.0[0]).map(member)).join(",")
    )
}

/// Whether a cell is like `{"$times": 2}`, which does not show its column's type.
fn is_operator(text: &str) -> bool {
    let text = text.trim();
    text.strip_prefix('{').is_some_and(|it| it.trim_start().starts_with("\"$"))
        && is_json_container(text)
}

/// How a sheet's numbers may be spelt.
#[derive(Clone, Copy)]
struct DecimalMarks {
    delimiter: Option<u8>,
    /// Something shows that the sheet has a decimal comma, so that `1.200` may be thousands.
    has_comma: bool,
}

impl DecimalMarks {
    fn of<'a>(sheet: &Sheet, mut cells: impl Iterator<Item = &'a Cell>) -> Self {
        let shows_comma = |cell: &Cell| {
            let number = Number::parse(sheet.text(cell).trim());
            number.is_some_and(|it| it.mark == Some(',') && !it.has_two_readings())
        };
        let has_comma = sheet.delimiter == Some(b';') || cells.any(shows_comma);
        Self { delimiter: sheet.delimiter, has_comma }
    }

    /// Whether it is a number that has one reading, and loses nothing by being read as one.
    fn is_plain_number(self, text: &str) -> bool {
        Number::parse(text.trim()).is_some_and(|number| {
            let is_mark_sure = match number.mark {
                Some(',') => self.delimiter != Some(b',') && !number.has_two_readings(),
                _ => !self.has_comma || !number.has_two_readings(),
            };
            is_mark_sure && !number.may_be_text()
        })
    }

    fn is_number(self, sheet: &Sheet, cell: &Cell) -> bool {
        let text = sheet.text(cell);
        if cell.sort == CellSort::Number {
            text.parse().is_ok_and(f64::is_finite)
        } else {
            self.delimiter.is_some() && self.is_plain_number(text)
        }
    }
}

/// Names the cell that keeps a column from being numbers, if most of its cells look like some.
fn warn_of_numbers_as_text(
    sheet: &Sheet,
    marks: DecimalMarks,
    (name, cells): (&str, &[&Cell]),
    faults: &mut Faults,
) {
    let looks_numeric = |cell: &&&Cell| {
        let bare =
            sheet.text(cell).trim_matches(|it: char| it.is_whitespace() || "$€£¥".contains(it));
        Number::parse(bare).is_some_and(|it| !it.has_leading_zero())
    };
    let is_mostly_numbers = 2 * cells.iter().filter(looks_numeric).count() > cells.len();
    if let Some(cell) = cells.iter().find(|it| is_mostly_numbers && !marks.is_number(sheet, it)) {
        faults.warning(|| {
            let message = format!(
                "{} is taken for text, since {} is not plainly a number",
                quoted(name),
                quoted(sheet.text(cell))
            );
            Fault::new(Code::Spreadsheet, sheet.place(cell), message)
                .help("if the column holds numbers, change its type in schema.json to `number`")
        });
    }
}

fn sort(sheet: &Sheet, marks: DecimalMarks, cells: &[&Cell]) -> Sort {
    let all = |fits: &dyn Fn(&str) -> bool| cells.iter().all(|cell| fits(sheet.text(cell).trim()));
    // A word such as `sand` is a boolean only in some language, so a column needs both values to be taken for them.
    let truths = [true, false]
        .map(|truth| cells.iter().any(|it| boolean(sheet.text(it).trim()) == Some(truth)));
    let is_english =
        |text: &str| ["true", "false", "yes", "no"].iter().any(|it| it.eq_ignore_ascii_case(text));
    let is_list = !all(&|text| !text.contains('|'))
        && all(&|text| text.split('|').all(|it| !it.is_empty() && it.trim() == it));
    if cells.iter().all(|cell| marks.is_number(sheet, cell)) {
        Sort::Number
    } else if all(&is_english) || truths == [true; 2] && all(&|text| boolean(text).is_some()) {
        Sort::Boolean
    } else if all(&is_json_container) {
        Sort::Json
    } else if is_list
        && all(&|text| !text.contains(',') && text.split('|').all(|it| marks.is_plain_number(it)))
    {
        Sort::Numbers
    } else if is_list && all(&|text| text == "[]" || !text.contains(['[', '{']) && text != "null") {
        Sort::Texts
    } else {
        Sort::Text
    }
}

fn json(text: &str, sort: Sort) -> String {
    let list =
        |item| format!("[{}]", Vec::from_iter(text.split('|').map(|it| json(it, item))).join(","));
    match sort {
        Sort::Number => {
            let mut digits = Vec::new();
            Number::parse(text.trim()).into_iter().for_each(|it| it.write_json(&mut digits));
            digits.into_iter().map(char::from).collect()
        }
        Sort::Boolean => "true".into(),
        Sort::Json => text.into(),
        Sort::Numbers => list(Sort::Number),
        Sort::Texts => list(Sort::Text),
        Sort::Text => serde_json::Value::from(unescaped(text).trim()).to_string(),
    }
}
