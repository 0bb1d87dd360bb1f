//! What each column of a sheet fills, as its header says.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::header::{self, Case, FLAGS, Names, Step, Target, Unresolved};
use super::number::Number;
use super::sheet::Sheet;
use crate::diagnostics::{Cell, Code, Fault, Faults, Place, quoted, schema_help};
use crate::import::wanted::Wanted;

pub(super) struct Column<'m> {
    pub header: Cell,
    pub path: Vec<Step>,
    /// For each step, the JSON that comes before its value.
    keys: Vec<String>,
    /// What `open` writes and returns after the previous column, which is the usual case.
    pub after_previous: (Vec<u8>, usize),
    pub cases: Vec<Case<'m>>,
    pub is_flag: bool,
}

/// What a cell's column is for.
#[derive(Clone, Copy)]
pub(super) enum Use {
    /// It fills the column with this index.
    Value(u32),
    Note,
    Unnamed,
}

pub(super) struct Table<'a, 'm> {
    /// The sheet, or the piece of it that has the header.
    pub sheet: &'a Sheet,
    pub header: usize,
    /// In the order of their paths, so that the members of each object lie together.
    pub columns: Vec<Column<'m>>,
    /// By the sheet's columns, up to the header's last.
    uses: Vec<Use>,
    pub by_path: HashMap<Vec<Step>, u32>,
    /// Whether the file has a space after each delimiter, as its header shows.
    pub is_padded: bool,
}

impl<'a, 'm> Table<'a, 'm> {
    pub fn new(sheet: &'a Sheet, names: &mut Names<'m>, faults: &mut Faults) -> Option<Self> {
        if sheet.cells().rows.is_empty() {
            let empty = || {
                Fault::new(
                    Code::Spreadsheet,
                    Place::of_file(&sheet.source.name),
                    "the sheet is empty",
                )
            };
            faults.error(|| empty().help("give it a header row that names the properties"));
            return None;
        }
        let mark = faults.mark();
        let (header, _) = header::find(sheet, names);
        let mut columns = Vec::new();
        let mut uses = Vec::new();
        for cell in sheet.cells().row(header) {
            uses.resize(cell.column as usize, Use::Unnamed);
            uses.push(Use::Note);
            match names.resolve(sheet.text(cell)) {
                Ok(target) => columns.extend(target.map(|target| Column::new(*cell, target))),
                Err(why) => faults.error(|| unresolved(why, sheet.text(cell), sheet.place(cell))),
            }
        }
        columns.sort_by(|a, b| a.path.cmp(&b.path));
        for pair in columns.windows(2).filter(|pair| pair[1].path.starts_with(&pair[0].path)) {
            faults.error(|| {
                let message = format!(
                    "{} fills what another column does",
                    quoted(sheet.text(&pair[1].header))
                );
                Fault::new(Code::DuplicateKey, sheet.place(&pair[1].header), message)
                    .help("keep one of them, or start its header with `#` to make it a note")
                    .related(sheet.place(&pair[0].header), "this is the other")
            });
        }
        for at in 0..columns.len() {
            let mut json = Vec::new();
            let key = columns[at].open(columns[..at].last(), &mut json);
            columns[at].after_previous = (json, key);
        }
        let by_path = columns.iter().map(|it| it.path.clone()).zip(0..).collect();
        (0..).zip(&columns).for_each(|(at, it)| uses[it.header.column as usize] = Use::Value(at));
        let is_padded =
            sheet.cells().row(header).last().is_some_and(|cell| sheet.text(cell).starts_with(' '));
        (faults.mark() == mark).then_some(Self { sheet, header, columns, uses, by_path, is_padded })
    }

    #[inline]
    pub fn use_of(&self, cell: &Cell) -> Use {
        self.uses.get(cell.column as usize).copied().unwrap_or(Use::Unnamed)
    }

    /// Reports the first cell of each column that has no header, up to a few. If `is_even`, a row that is too wide has a
    /// fault of its own.
    pub fn report_unnamed(&self, is_even: bool, faults: &mut Faults) {
        let (sheet, cells) = (self.sheet, self.sheet.cells());
        let width = cells.rows[self.header].width;
        let rows = (self.header + 1..cells.rows.len())
            .filter(|&row| !is_even || cells.rows[row].width <= width);
        let mut seen = BTreeSet::new();
        for cell in rows
            .flat_map(|row| cells.row(row))
            .filter(|cell| matches!(self.use_of(cell), Use::Unnamed) && seen.insert(cell.column))
            .take(8)
        {
            let help = "name its property, or give it the header `#` to make it a note";
            faults.error(|| {
                Fault::new(Code::UnknownField, sheet.place(cell), "this column has no header")
                    .help(help)
            });
        }
    }

    /// Whether a row is a note, or repeats the header as joined files do. With one column, it may as well be a record.
    #[inline]
    pub fn is_passed_over(&self, sheet: &Sheet, row: usize) -> bool {
        let is_header = || sheet.texts(row).eq(self.sheet.texts(self.header));
        self.columns.len() > 1 && (is_header() || header::is_note_row(sheet, row))
    }

    /// Whether any row from the `first` is as wide as the header.
    pub fn has_full_row(&self, sheet: &Sheet, first: usize) -> bool {
        let width = self.sheet.cells().rows[self.header].width;
        sheet.cells().rows.iter().skip(first).any(|row| row.width == width)
    }

    /// Whether any number has this `mark` before what can only be its fraction.
    pub fn has_fraction_after(&self, mark: char, sheet: &Sheet) -> bool {
        let is_numeric = |column: &Use| match *column {
            Use::Value(at) => self.columns[at as usize]
                .cases
                .iter()
                .any(|it| matches!(it.wanted, Wanted::Floats(_))),
            Use::Note | Use::Unnamed => false,
        };
        let numeric = Vec::from_iter(self.uses.iter().map(is_numeric));
        let cells =
            sheet.cells().all.iter().filter(|it| numeric.get(it.column as usize) == Some(&true));
        cells
            .map(|cell| sheet.text(cell))
            .filter(|text| text.chars().any(|it| it == mark))
            .flat_map(|text| text.split('|'))
            .filter_map(|it| Number::parse(it.trim()))
            .any(|it| it.mark == Some(mark) && !it.has_two_readings())
    }
}

impl<'m> Column<'m> {
    fn new(header: Cell, Target { path, cases }: Target<'m>) -> Self {
        let key = |step: &Step| match step {
            Step::Key(_, key) => format!("{}:", serde_json::Value::from(&**key)),
            Step::Lane(_) => String::new(),
        };
        let is_flag = matches!(&path[..], [Step::Key(_, key)] if FLAGS.contains(&&**key));
        let keys = path.iter().map(key).collect();
        Self { header, keys, after_previous: Default::default(), path, cases, is_flag }
    }

    /// Writes the JSON between the value of the `last` column and its own. It returns where its first key starts.
    pub fn open(&self, last: Option<&Self>, out: &mut Vec<u8>) -> usize {
        let outer = last.map_or(&[][..], |last| &last.path[..last.path.len() - 1]);
        let shared = outer.iter().zip(&self.path).take_while(|(a, b)| a == b).count();
        if let Some(last) = last {
            last.close(shared, out);
            out.push(b',');
        }
        let key = out.len();
        for depth in shared..self.path.len() {
            let opener = if matches!(self.path[depth], Step::Lane(_)) { b'[' } else { b'{' };
            out.extend((depth > shared).then_some(opener));
            out.extend_from_slice(self.keys[depth].as_bytes());
        }
        key
    }

    /// Closes the objects and vectors along its path, but for the first `kept` and the record.
    #[inline]
    pub fn close(&self, kept: usize, out: &mut Vec<u8>) {
        let closer = |step: &Step| if matches!(step, Step::Lane(_)) { b']' } else { b'}' };
        out.extend(self.path.iter().skip(kept + 1).rev().map(closer));
    }
}

fn unresolved(why: Unresolved<'_>, header: &str, place: Place) -> Fault {
    let (message, help) = match why {
        Unresolved::Unknown(name, known) => {
            let help = with_stop(schema_help(&name, known.like(&name)));
            let help = format!("{help} If the column is a note, start its header with `#`");
            (format!("unknown field {}", quoted(header.trim())), help)
        }
        Unresolved::Ambiguous([first, second]) => (
            format!("{} could be `{first}` or `{second}`", quoted(header)),
            "spell it exactly".into(),
        ),
    };
    Fault::new(Code::UnknownField, place, message).help(help)
}

fn with_stop(sentence: String) -> String {
    if sentence.ends_with('?') { sentence } else { sentence + "." }
}
