//! Turns the text of one cell into JSON, as the type of its column directs.
//!
//! What does not fit the type is passed on as a string, so that the decoder words the fault as it does for JSON.

use std::borrow::Cow;

use precast_core::model::{Model, UnionShape};
use serde::de::IgnoredAny;

use super::delimited::is_error;
use super::number::{NotRead, Number};
use crate::diagnostics::{Code, Fault, Place, quoted};
use crate::import::wanted::Wanted;

/// As spreadsheets write them in the languages that translate them, and as people type them.
#[rustfmt::skip]
const BOOLEANS: [(&str, &str); 18] = [
    ("true", "false"), ("yes", "no"), ("1", "0"), ("wahr", "falsch"), ("vrai", "faux"), ("verdadero", "falso"),
    ("vero", "falso"), ("verdadeiro", "falso"), ("waar", "onwaar"), ("prawda", "fałsz"), ("истина", "ложь"),
    ("sant", "falskt"), ("sand", "falsk"), ("sann", "usann"), ("tosi", "epätosi"), ("pravda", "nepravda"),
    ("igaz", "hamis"), ("doğru", "yanliş"),
];
/// What makes a spreadsheet run a cell as a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

pub(super) fn boolean(text: &str) -> Option<bool> {
    let lower = if text.is_ascii() { Cow::Borrowed(text) } else { text.to_lowercase().into() };
    let is = |word: &str| word.eq_ignore_ascii_case(&lower);
    BOOLEANS.iter().find_map(|&(yes, no)| (is(yes) || is(no)).then(|| is(yes)))
}

/// As `str::trim`, but quicker for a text that has nothing to trim, as nearly every cell is.
#[inline]
fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}

/// Whether it is a JSON array or object.
pub(super) fn is_json_container(text: &str) -> bool {
    text.starts_with(['[', '{']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Whether a cell would be a note, if its row had no other. The space sets it apart from a colour or a tag.
pub(super) fn starts_like_note(text: &str) -> bool {
    text.starts_with("# ")
}

fn starts_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').trim_start().starts_with(FORMULA_STARTS)
}

/// A cell's text, with an apostrophe before it if a spreadsheet would run it.
pub(crate) fn escaped(text: &str) -> Cow<'_, str> {
    let is_number = || serde_json::from_str::<f64>(text).is_ok();
    if starts_like_formula(text) && !is_number() { format!("'{text}").into() } else { text.into() }
}

#[inline]
pub(super) fn unescaped(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| starts_like_formula(rest)).unwrap_or(text)
}

/// The JSON that a cell with this text gives in a file of commas, unless it is empty or refused.
pub(crate) fn reads_as(text: &str, wanted: Wanted<'_>, model: &Model) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    let mut cell =
        CellWriter { model, out: &mut out, is_point_decimal: true, is_comma_usual: false };
    let is_filled = !text.trim().is_empty() && !is_error(text) && !starts_like_note(text);
    (is_filled && cell.text(text, wanted).is_ok()).then_some(out)
}

/// Why a cell cannot be read.
pub(super) enum Unread<'t> {
    Number(NotRead, &'t str),
    Json(serde_json::Error),
    EmptyItem,
    CommaInList,
}

impl Unread<'_> {
    pub fn at(self, place: Place) -> Fault {
        let (code, message, help) = match self {
            Self::Number(NotRead::TwoReadings, text) => {
                let whole = text.replace(['.', ','], "");
                let help = format!("write `{whole}` for the one, or `{text}0` for the other");
                (
                    Code::WrongType,
                    format!(
                        "{} could be read two ways: as thousands, or as a fraction",
                        quoted(text)
                    ),
                    help,
                )
            }
            Self::Number(_, text) => {
                let help = "format the column as text, and type the number again";
                (
                    Code::OutOfRange,
                    format!("{} has more digits than a spreadsheet keeps", quoted(text)),
                    help.into(),
                )
            }
            Self::Json(error) => (
                Code::JsonSyntax,
                format!("this starts as JSON does, and is not: {error}"),
                String::new(),
            ),
            Self::EmptyItem => {
                (Code::WrongType, "an item of this list is empty".into(), "remove a `|`".into())
            }
            Self::CommaInList => {
                let help = "put `|` between the items, and use `.` for a fraction";
                (Code::WrongType, "this could be one number or several".into(), help.into())
            }
        };
        Fault::new(code, place, message).help(help)
    }
}

pub(super) struct CellWriter<'a> {
    pub model: &'a Model,
    pub out: &'a mut Vec<u8>,
    /// Whether the sheet shows that `1.200` is a fraction.
    pub is_point_decimal: bool,
    /// Whether the file's delimiter is one that goes with a decimal comma.
    pub is_comma_usual: bool,
}

impl CellWriter<'_> {
    /// Writes a cell that a workbook holds as a number.
    pub fn stored_number<'t>(
        &mut self,
        text: &'t str,
        wanted: Wanted<'_>,
    ) -> Result<(), Unread<'t>> {
        let number: f64 = text.parse().unwrap_or_default();
        match self.alternative(text, wanted) {
            Wanted::Floats(1) => self.raw(text),
            wanted @ (Wanted::Floats(_) | Wanted::List(_)) => {
                self.raw("[");
                self.stored_number(text, self.item_of(wanted, 0))?;
                self.raw("]");
            }
            // A spreadsheet keeps 15 digits, and hides what a formula's arithmetic has left beyond them.
            _ if number.abs() >= 1e15 => return Err(Unread::Number(NotRead::Rounded, text)),
            Wanted::Integer => {
                self.raw(&format!("{number:.14e}").parse().unwrap_or(number).to_string())
            }
            _ => self.text(text, wanted)?,
        }
        Ok(())
    }

    #[inline]
    pub fn text<'t>(&mut self, text: &'t str, wanted: Wanted<'_>) -> Result<(), Unread<'t>> {
        let text = unescaped(text);
        let trimmed = trim(text);
        let wanted = self.alternative(trimmed, wanted);
        if trimmed.starts_with(['[', '{']) && self.json(trimmed, wanted)? {
            return Ok(());
        }
        match wanted {
            Wanted::Text => self.string(text),
            Wanted::List(_) | Wanted::Tuple(_) | Wanted::Floats(2..) if trimmed != "null" => {
                self.list(trimmed, wanted)?
            }
            _ => self.single(trimmed, wanted)?,
        }
        Ok(())
    }

    /// Writes a cell that starts as JSON does, unless it is only text. Returns whether it has.
    fn json<'t>(&mut self, text: &'t str, wanted: Wanted<'_>) -> Result<bool, Unread<'t>> {
        let is_textual = |it| matches!(it, Wanted::Text | Wanted::Key | Wanted::Choice(_));
        let checked = serde_json::from_str::<IgnoredAny>(text);
        let after_brace = text.strip_prefix('{').unwrap_or_default().trim_start();
        let replacement = after_brace.strip_prefix("\"$replace\"").and_then(|rest| {
            let value = rest.trim_start().strip_prefix(':')?.strip_suffix('}')?.trim();
            // An object merges in a patch, so it must keep its `$replace`.
            let is_whole =
                !value.starts_with('{') && serde_json::from_str::<IgnoredAny>(value).is_ok();
            is_whole.then_some(value)
        });
        match (checked, replacement) {
            (Ok(_), Some(value)) => self.raw(value),
            _ if is_textual(wanted) => return Ok(false),
            (Ok(_), None) => self.raw(text),
            // A list's first item may start with a bracket.
            (Err(_), _) if matches!(wanted, Wanted::List(_)) && text.contains('|') => {
                return Ok(false);
            }
            (Err(_), _) if is_textual(self.item_of(wanted, 0)) && !text.starts_with("[\"") => {
                return Ok(false);
            }
            (Err(error), _) => return Err(Unread::Json(error)),
        }
        Ok(true)
    }

    fn item_of<'m>(&self, list: Wanted<'m>, index: usize) -> Wanted<'m>
    where
        Self: 'm,
    {
        match list {
            Wanted::List(item) => Wanted::in_cell(self.model, item),
            Wanted::Tuple(record) => record
                .fields
                .get(index)
                .map_or(Wanted::Text, |it| Wanted::in_cell(self.model, &it.shape)),
            _ => Wanted::Floats(1),
        }
    }

    /// The type that a text is read as. In an `either`, it is text only if it looks like nothing else there.
    #[inline]
    fn alternative<'m>(&self, text: &str, wanted: Wanted<'m>) -> Wanted<'m>
    where
        Self: 'm,
    {
        let Wanted::Either(union) = wanted else { return wanted };
        self.likeliest(text, union).unwrap_or(wanted)
    }

    #[inline(never)]
    fn likeliest<'m>(&self, text: &str, union: &UnionShape) -> Option<Wanted<'m>>
    where
        Self: 'm,
    {
        let of = |&variant: &usize| {
            Wanted::in_cell(self.model, &self.model.records()[variant].fields[0].shape)
        };
        let is_json = is_json_container(text);
        let number = Number::parse(text);
        let rank = |wanted: &Wanted<'_>| match wanted {
            Wanted::Integer | Wanted::Floats(1)
                if number.as_ref().is_some_and(Number::has_leading_zero) =>
            {
                3
            }
            Wanted::Integer
                if number.as_ref().is_some_and(|it| it.mark.is_none() && !it.is_percent) =>
            {
                0
            }
            Wanted::Floats(1) if number.is_some() => 0,
            Wanted::Boolean if boolean(text).is_some() => 1,
            Wanted::List(_) | Wanted::Tuple(_) | Wanted::Floats(2..)
                if is_json || text.contains('|') =>
            {
                1
            }
            Wanted::Record(_) | Wanted::Union(_) | Wanted::Map(_) if is_json => 1,
            Wanted::Text | Wanted::Key | Wanted::Choice(_) => 2,
            Wanted::List(_) => 3,
            _ => 4,
        };
        union.variants.iter().map(of).min_by_key(rank)
    }

    fn list<'t>(&mut self, text: &'t str, wanted: Wanted<'_>) -> Result<(), Unread<'t>> {
        let is_numeric = matches!(self.item_of(wanted, 0), Wanted::Integer | Wanted::Floats(1));
        if is_numeric && text.contains(',') && !text.contains('|') && !self.is_comma_usual {
            return Err(Unread::CommaInList);
        }
        for (at, part) in text.split(['|']).map(trim).enumerate() {
            self.raw(if at == 0 { "[" } else { "," });
            let item = self.alternative(part, self.item_of(wanted, at));
            if part.is_empty() {
                return Err(Unread::EmptyItem);
            } else if !(part.starts_with(['[', '{']) && self.json(part, item)?) {
                self.single(part, item)?;
            }
        }
        self.raw("]");
        Ok(())
    }

    /// Writes a value that is not a list, and has no spaces around it.
    #[inline]
    fn single<'t>(&mut self, text: &'t str, wanted: Wanted<'_>) -> Result<(), Unread<'t>> {
        let written = match wanted {
            Wanted::Text | Wanted::Key | Wanted::Choice(_) | Wanted::Link | Wanted::FarLink => {
                false
            }
            _ if text == "null" => {
                self.raw(text);
                true
            }
            Wanted::Boolean => {
                boolean(text).map(|it| self.raw(if it { "true" } else { "false" })).is_some()
            }
            Wanted::Integer | Wanted::Floats(1) => {
                match self.number(text, matches!(wanted, Wanted::Integer)) {
                    Err(NotRead::Text) => false,
                    read => read.map(|()| true).map_err(|why| Unread::Number(why, text))?,
                }
            }
            _ => false,
        };
        if !written {
            self.string(text);
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self, text: &str, is_integer: bool) -> Result<(), NotRead> {
        let number =
            Number::parse(text).filter(|it| !(is_integer && it.is_percent)).ok_or(NotRead::Text)?;
        if number.has_two_readings()
            && (is_integer || number.mark == Some(',') || !self.is_point_decimal)
        {
            return Err(NotRead::TwoReadings);
        } else if is_integer && number.is_abridged() {
            return Err(NotRead::Rounded);
        }
        number.write_json(self.out);
        Ok(())
    }

    #[inline]
    fn string(&mut self, text: &str) {
        // Not stopping early lets the compiler test many bytes at once.
        if text.bytes().fold(true, |is_plain, byte| {
            is_plain & (byte >= b' ') & (byte != b'"') & (byte != b'\\')
        }) {
            return ["\"", text, "\""].iter().for_each(|part| self.raw(part));
        }
        // A line break in a cell changes with the file's own, which must not change the pack.
        let text = match text.contains('\r') {
            true => Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")),
            false => Cow::Borrowed(text),
        };
        serde_json::to_writer(&mut *self.out, &*text).expect("writing to a vector cannot fail");
    }

    #[inline]
    fn raw(&mut self, json: &str) {
        self.out.extend_from_slice(json.as_bytes());
    }
}
