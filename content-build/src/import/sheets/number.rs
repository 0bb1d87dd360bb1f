//! Reads a number as people and spreadsheets of any locale spell it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NotRead {
    /// It is no number at all.
    Text,
    /// Its one mark may group thousands, or start the fraction.
    TwoReadings,
    /// It is a long integer that a spreadsheet has cut to a few digits.
    Rounded,
}

/// A number's parts, with its digits still as written.
pub(super) struct Number<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    /// The mark before the fraction.
    pub mark: Option<char>,
    exponent: Option<i32>,
    pub is_percent: bool,
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it is digits in groups, all with the same mark between. Only the last must have three, as in India.
fn is_grouped(whole: &str) -> bool {
    let Some(mark) = whole.chars().find(|it| !it.is_ascii_digit()) else { return true };
    let (first, rest) = whole.split_once(mark).unwrap_or_default();
    let mut later = rest.rsplit(mark);
    matches!(mark, '.' | ',' | ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’')
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && later.next().is_some_and(|last| last.len() == 3 && is_digits(last))
        && later.all(|group| (2..=3).contains(&group.len()) && is_digits(group))
}

impl<'a> Number<'a> {
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_negative = text.starts_with(['-', '−']);
        let text = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let plain = Self {
            is_negative,
            whole: text,
            fraction: "",
            mark: None,
            exponent: None,
            is_percent: false,
        };
        if !text.is_empty() && is_digits(text) {
            return Some(plain);
        }
        let is_percent = text.ends_with('%');
        let text = text.strip_suffix('%').map_or(text, str::trim_end);
        let (digits, exponent) = match text.bytes().position(|byte| matches!(byte, b'e' | b'E')) {
            Some(at) => (&text[..at], Some(text[at + 1..].parse().ok()?)),
            None => (text, None),
        };
        let last = digits.bytes().rposition(|byte| matches!(byte, b'.' | b','));
        // A mark that comes twice groups thousands.
        let last = last.filter(|&at| !digits.as_bytes()[..at].contains(&digits.as_bytes()[at]));
        let (whole, fraction) = last.map_or((digits, ""), |at| (&digits[..at], &digits[at + 1..]));
        let mark = last.map(|at| char::from(digits.as_bytes()[at]));
        let is_number =
            is_grouped(whole) && is_digits(fraction) && whole.len() + fraction.len() > 0;
        is_number.then_some(Self { whole, fraction, mark, exponent, is_percent, ..plain })
    }

    /// Whether its mark could as well group thousands, as in `1,200`.
    #[inline]
    pub fn has_two_readings(&self) -> bool {
        self.fraction.len() == 3
            && (1..=3).contains(&self.whole.len())
            && !self.whole.starts_with('0')
            && self.exponent.is_none()
    }

    pub fn has_leading_zero(&self) -> bool {
        self.whole.len() > 1 && self.whole.starts_with('0')
    }

    /// Whether it could as well be a code or a list, as `007`, `1e5`, `255,128,255` or more digits than an integer has.
    pub fn may_be_text(&self) -> bool {
        self.has_leading_zero()
            || !is_digits(self.whole)
            || self.whole.len() > 18
            || self.mark.is_none() && self.exponent.is_some_and(|it| it >= 0)
    }

    /// Whether it is as a spreadsheet shows an integer that is too long for its cell, such as `1.23457E+11`.
    pub fn is_abridged(&self) -> bool {
        self.exponent.is_some_and(|it| it >= 11 && it > self.fraction.len() as i32)
            && self.mark.is_some()
    }

    #[inline]
    pub fn write_json(&self, out: &mut Vec<u8>) {
        out.extend(self.is_negative.then_some(b'-'));
        let whole = self.whole.trim_start_matches('0');
        out.extend(
            whole.bytes().filter(u8::is_ascii_digit).chain(whole.is_empty().then_some(b'0')),
        );
        if !self.fraction.is_empty() {
            out.push(b'.');
            out.extend_from_slice(self.fraction.as_bytes());
        }
        let exponent = i64::from(self.exponent.unwrap_or(0)) - 2 * i64::from(self.is_percent);
        if exponent != 0 {
            out.extend_from_slice(format!("e{exponent}").as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<f64> {
        let mut json = Vec::new();
        Number::parse(text).filter(|it| !it.has_two_readings())?.write_json(&mut json);
        serde_json::from_slice(&json).unwrap()
    }

    #[test]
    fn each_locale_gives_the_same_number() {
        for text in [
            "1234567.5",
            "1,234,567.50",
            "1.234.567,5",
            "1 234 567,5",
            "1\u{202f}234\u{202f}567,5",
            "1'234'567.5",
            "12,34,567.5",
            "+01234567.5",
            "1,2345675E+06",
            "123456750 %",
        ] {
            assert_eq!(read(text), Some(1_234_567.5), "{text}");
        }
        for (text, number) in [
            ("−.5", -0.5),
            ("5.", 5.0),
            ("0,125", 0.125),
            ("1,200,000", 1.2e6),
            ("1,2000", 1.2),
            ("000", 0.0),
        ] {
            assert_eq!(read(text), Some(number), "{text}");
        }
    }

    #[test]
    fn what_is_not_one_number_is_not_read() {
        for text in [
            "",
            "-",
            ".",
            "%",
            "e5",
            "1e",
            "1.2.3",
            "1,2,3",
            "1 2",
            "1, 2",
            "$5",
            "5 kg",
            "1-2",
            "--1",
            "0x10",
            "1_000",
            "NaN",
            "inf",
            "1,200",
            "1.200",
            "1.234,567.8",
            "٣",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
