//! What each column of a sheet fills, as its header says.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::header::{self, Case, FLAGS, Names, Step, Target, Unresolved};
use super::number::Number;
use super::sheet::Sheet;
use crate::diagnostics::{Cell, Code, Fault, Faults, Place, nearest_help, quoted};
use crate::import::wanted::Wanted;

pub(super) struct Column<'m> {
    pub header: Cell,
    pub path: Vec<Step>,
    /// For each step, the JSON that comes before its value.
    pub keys: Vec<String>,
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
    /// The piece that has the header.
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
    pub fn report_unnamed(&self, pieces: &[Sheet], is_even: bool, faults: &mut Faults) {
        let width = self.sheet.cells().rows[self.header].width;
        if is_even
            && width as usize == self.uses.len()
            && !self.uses.iter().any(|it| matches!(it, Use::Unnamed))
        {
            return;
        }
        let rows = pieces
            .iter()
            .flat_map(|sheet| (0..sheet.cells().rows.len()).map(move |row| (sheet, row)));
        let rows = rows
            .skip(self.header + 1)
            .filter(|&(sheet, row)| !is_even || sheet.cells().rows[row].width <= width);
        let cells = rows
            .flat_map(|(sheet, row)| sheet.cells().row(row).iter().map(move |cell| (sheet, cell)));
        let mut seen = BTreeSet::new();
        for (sheet, cell) in cells
            .filter(|(_, cell)| {
                matches!(self.use_of(cell), Use::Unnamed) && seen.insert(cell.column)
            })
            .take(8)
        {
            let help = "name its property, or give it the header `#` to make it a note";
            faults.error(|| {
                Fault::new(Code::UnknownField, sheet.place(cell), "this column has no header")
                    .help(help)
            });
        }
    }

    /// As happens when files are joined. With one column, it may as well be a record.
    pub fn is_header(&self, sheet: &Sheet, row: usize) -> bool {
        self.columns.len() > 1 && sheet.texts(row).eq(self.sheet.texts(self.header))
    }

    /// Whether `1.200` is a fraction. It is not known to be where numbers have a decimal comma, as semicolons suggest.
    pub fn is_point_decimal(&self, pieces: &[Sheet]) -> bool {
        let is_numeric = |cell: &&Cell| match self.use_of(cell) {
            Use::Value(at) => self.columns[at as usize]
                .cases
                .iter()
                .any(|it| matches!(it.wanted, Wanted::Floats(_))),
            Use::Note | Use::Unnamed => false,
        };
        let texts = pieces
            .iter()
            .flat_map(|it| it.cells().all.iter().filter(is_numeric).map(|cell| it.text(cell)));
        let numbers =
            texts.flat_map(|text| text.split('|')).filter_map(|it| Number::parse(it.trim()));
        let mut marks =
            numbers.filter(|it| !it.has_two_readings()).filter_map(|it| it.mark).peekable();
        (marks.peek().is_some() || self.sheet.delimiter != Some(b';'))
            && marks.all(|mark| mark == '.')
    }
}

impl<'m> Column<'m> {
    fn new(header: Cell, Target { path, cases }: Target<'m>) -> Self {
        let key = |step: &Step| match step {
            Step::Key(_, key) => format!("{}:", serde_json::Value::from(&**key)),
            Step::Lane(_) => String::new(),
        };
        let is_flag = matches!(&path[..], [Step::Key(_, key)] if FLAGS.contains(&&**key));
        Self { header, keys: path.iter().map(key).collect(), path, cases, is_flag }
    }
}

fn unresolved(why: Unresolved<'_>, header: &str, place: Place) -> Fault {
    let (message, help) = match why {
        Unresolved::Unknown(name, known) => {
            let help = nearest_help(&name, known);
            let note = "start its header with `#` to make the column a note";
            let help = if help.is_empty() {
                note.into()
            } else {
                format!("{} Or {note}", with_stop(help))
            };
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
