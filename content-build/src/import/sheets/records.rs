//! Turns the rows under a header into a document of records.

use std::cell::LazyCell;
use std::mem::discriminant;

use foldhash::HashMap;

use super::cell::{CellWriter, boolean};
use super::header::{self, Case, FLAGS, Names, Step, Target, Unresolved};
use super::number::Number;
use super::sheet::Sheet;
use crate::diagnostics::{
    Cell, CellSort, Code, Fault, Faults, Gauge, Limit, Origins, Place, nearest_help, quoted,
};
use crate::import::generated::GeneratedText;
use crate::import::wanted::Wanted;
use crate::source::{Document, UnusableFile};

struct Column<'m> {
    header: Cell,
    path: Vec<Step>,
    /// For each step, the JSON that comes before its value.
    keys: Vec<String>,
    cases: Vec<Case<'m>>,
    is_flag: bool,
}

/// What a cell's column is for.
#[derive(Clone, Copy)]
enum Use {
    /// It fills the column with this index.
    Value(u32),
    Note,
    Unnamed,
}

struct Table<'a, 'm> {
    sheet: &'a Sheet,
    header: usize,
    /// In the order of their paths, so that the members of each object lie together.
    columns: Vec<Column<'m>>,
    /// By the sheet's columns, up to the header's last.
    uses: Vec<Use>,
    by_path: HashMap<Vec<Step>, u32>,
}

pub(super) fn records(
    sheet: &Sheet,
    names: &mut Names<'_>,
    gauge: &Gauge,
    faults: &mut Faults,
) -> Result<Document, UnusableFile> {
    let unusable = || UnusableFile(Some(sheet.source.clone()));
    let table = Table::new(sheet, names, faults).ok_or_else(unusable)?;
    let is_point_decimal = LazyCell::new(|| table.is_point_decimal());
    let mut text = Vec::with_capacity(3 * sheet.source.text.len());
    let mut rows = Rows {
        table: &table,
        cell: CellWriter {
            model: names.model,
            out: &mut text,
            is_point_decimal: &|| *is_point_decimal,
            is_comma_usual: sheet.delimiter == Some(b';'),
        },
        origins: Origins::default(),
        filled: Vec::new(),
        unnamed: Vec::new(),
    };
    let mark = faults.mark();
    rows.origins.start_in(0, &sheet.source, sheet.row_span(table.header));
    rows.cell.out.push(b'[');
    let widths = Vec::from_iter(sheet.cells().rows[table.header..].iter().map(|row| row.width));
    let is_even = widths[1..].contains(&widths[0]);
    for row in table.header + 1..sheet.cells().rows.len() {
        if is_even && sheet.cells().rows[row].width > widths[0] {
            faults.error(|| table.too_wide(row));
        } else if rows.cell.out.len() <= gauge.limits.get(Limit::FileBytes)
            && !table.repeats_header(row)
        {
            rows.write(row, faults);
        }
    }
    let origins = rows.origins;
    text.push(b']');
    let text = GeneratedText::of(text, origins, "as JSON, this sheet");
    let mut document = text.into_document(&sheet.source.name, 1, gauge, faults)?;
    // The rows that were refused are left out, so a reference to one must not be reported too.
    document.unread = (faults.mark() != mark).then(|| sheet.source.clone());
    Ok(document)
}

impl<'a, 'm> Table<'a, 'm> {
    fn new(sheet: &'a Sheet, names: &mut Names<'m>, faults: &mut Faults) -> Option<Self> {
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
        (faults.mark() == mark).then_some(Self { sheet, header, columns, uses, by_path })
    }

    #[inline]
    fn use_of(&self, cell: &Cell) -> Use {
        self.uses.get(cell.column as usize).copied().unwrap_or(Use::Unnamed)
    }

    /// As happens when files are joined. With one column, it may as well be a record.
    fn repeats_header(&self, row: usize) -> bool {
        self.columns.len() > 1 && self.sheet.texts(row).eq(self.sheet.texts(self.header))
    }

    fn too_wide(&self, row: usize) -> Fault {
        let [width, header] = [row, self.header].map(|row| self.sheet.cells().rows[row].width);
        let message = format!("this row has {width} cells, and the header has {header}");
        Fault::new(Code::Spreadsheet, self.sheet.source.place(self.sheet.row_span(row)), message)
            .help("put a cell that holds the delimiter in quotes, with no space before them")
    }

    /// Whether `1.200` is a fraction. It is not known to be where numbers have a decimal comma, as semicolons suggest.
    fn is_point_decimal(&self) -> bool {
        let is_numeric = |cell: &&Cell| match self.use_of(cell) {
            Use::Value(at) => self.columns[at as usize]
                .cases
                .iter()
                .any(|it| matches!(it.wanted, Wanted::Floats(_))),
            Use::Note | Use::Unnamed => false,
        };
        let cells = self.sheet.cells().all.iter().filter(is_numeric);
        let numbers = cells
            .flat_map(|cell| self.sheet.text(cell).split('|'))
            .filter_map(|it| Number::parse(it.trim()));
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

struct Rows<'a, 'm> {
    table: &'a Table<'a, 'm>,
    cell: CellWriter<'a>,
    origins: Origins,
    /// The cells of the row in hand, each with the index of its column.
    filled: Vec<(u32, Cell)>,
    /// The columns with no header that have been reported.
    unnamed: Vec<u32>,
}

impl Rows<'_, '_> {
    /// Writes a row as a record. One that has a fault, or has only notes, is left out.
    fn write(&mut self, row: usize, faults: &mut Faults) {
        let Table { sheet, columns, .. } = self.table;
        self.gather(row, faults);
        if self.filled.is_empty() {
            return;
        }
        let (start, mark) = (self.cell.out.len(), faults.mark());
        self.cell.out.extend((start > 1).then_some(b','));
        self.origins.start_in(self.cell.out.len(), &sheet.source, sheet.row_span(row));
        self.cell.out.push(b'{');
        let mut open: &[Step] = &[];
        for at in 0..self.filled.len() {
            let (column, cell) = self.filled[at];
            let column = &columns[column as usize];
            let shared = open.iter().zip(&column.path).take(open.len().saturating_sub(1));
            let shared = shared.take_while(|(a, b)| a == b).count();
            self.close(open, shared);
            self.cell.out.extend((at > 0).then_some(b','));
            self.origins.start_in(self.cell.out.len(), &sheet.source, cell.span);
            for depth in shared..column.path.len() {
                let opener = if matches!(column.path[depth], Step::Lane(_)) { b'[' } else { b'{' };
                self.cell.out.extend((depth > shared).then_some(opener));
                self.cell.out.extend_from_slice(column.keys[depth].as_bytes());
            }
            if let Err(fault) = self.value(column, &cell) {
                faults.error(|| *fault);
            }
            open = &column.path;
        }
        self.close(open, 0);
        self.cell.out.push(b'}');
        if faults.mark() != mark {
            self.cell.out.truncate(start);
            self.origins.truncate(start);
        }
    }

    /// Closes the objects and vectors along a path, but for the first `kept` and the record.
    #[inline]
    fn close(&mut self, path: &[Step], kept: usize) {
        let closer = |step: &Step| if matches!(step, Step::Lane(_)) { b']' } else { b'}' };
        self.cell.out.extend(path.iter().skip(kept + 1).rev().map(closer));
    }

    fn gather(&mut self, row: usize, faults: &mut Faults) {
        let Table { sheet, columns, .. } = self.table;
        self.filled.clear();
        for cell in sheet.cells().row(row) {
            match self.table.use_of(cell) {
                // A flag that is off is one that is left out.
                Use::Value(at)
                    if columns[at as usize].is_flag
                        && boolean(sheet.text(cell).trim()) == Some(false) => {}
                Use::Value(at) => self.filled.push((at, *cell)),
                Use::Note => {}
                Use::Unnamed if self.unnamed.len() >= 8 || self.unnamed.contains(&cell.column) => {
                    faults.suppress()
                }
                Use::Unnamed => {
                    self.unnamed.push(cell.column);
                    let fault = || {
                        Fault::new(
                            Code::UnknownField,
                            sheet.place(cell),
                            "this column has no header",
                        )
                    };
                    faults.error(|| {
                        fault()
                            .help("name its property, or give it the header `#` to make it a note")
                    });
                }
            }
        }
        self.filled.sort_unstable_by_key(|&(column, _)| column);
    }

    #[inline]
    fn value(&mut self, column: &Column<'_>, cell: &Cell) -> Result<(), Box<Fault>> {
        let sheet = self.table.sheet;
        let wanted = match &column.cases[..] {
            [only] => only.wanted,
            cases => self.wanted(cases, cell)?,
        };
        let text = sheet.text(cell);
        // A file that has a space after each delimiter shows that in its header.
        let is_padded = text.trim().len() < text.len() && self.is_header_padded();
        let refuse = |message: String, help| {
            Fault::new(Code::Spreadsheet, sheet.place(cell), message).help(help).into()
        };
        match cell.sort {
            CellSort::Text => self.cell.text(if is_padded { text.trim() } else { text }, wanted),
            CellSort::Number => self.cell.stored_number(text, wanted),
            CellSort::Error => {
                return Err(refuse(
                    format!("its formula has failed with {}", quoted(text.trim())),
                    "",
                ));
            }
            CellSort::Uncomputed => {
                let help = "open the workbook in a spreadsheet, and save it";
                return Err(refuse("the file has no result for its formula".into(), help));
            }
        }
        .map_err(|unread| unread.at(sheet.place(cell)).into())
    }

    fn is_header_padded(&self) -> bool {
        let Table { sheet, header, .. } = self.table;
        let last = sheet.cells().row(*header).last();
        last.is_some_and(|cell| sheet.text(cell).starts_with(' '))
    }

    /// The type of a cell whose column several variants have.
    fn wanted<'m>(&self, cases: &[Case<'m>], cell: &Cell) -> Result<Wanted<'m>, Box<Fault>> {
        let holds = |case: &&Case<'_>| case.when.iter().all(|(tag, it)| self.tag(tag) == Some(it));
        if let Some(case) = cases.iter().find(holds) {
            return Ok(case.wanted);
        }
        let first = &cases[0];
        let differ = cases.iter().any(|it| discriminant(&it.wanted) != discriminant(&first.wanted));
        match first.when.iter().find(|(tag, _)| self.tag(tag).is_none()).and_then(|it| it.0.last())
        {
            Some(Step::Key(_, tag)) if differ => {
                let message = format!("its type depends on `{tag}`, which this row leaves empty");
                Err(Fault::new(Code::MissingField, self.table.sheet.place(cell), message).into())
            }
            _ => Ok(first.wanted),
        }
    }

    /// The variant that the row gives a union's tag.
    fn tag(&self, path: &[Step]) -> Option<&str> {
        let column = self.table.by_path.get(path)?;
        let at = self.filled.binary_search_by_key(column, |it| it.0).ok()?;
        Some(self.table.sheet.text(&self.filled[at].1).trim())
    }
}
