//! Rewrites a schema's `pattern` in ECMA 262, the dialect of JSON Schema.
//!
//! ECMA 262 has no inline flags and no POSIX classes, and its `.` and `\s` match other characters.
//! The result accepts the same strings as the compiler does, under the `u` flag that JSON Schema
//! asks validators to set.

use regex_syntax::ast::{
    AssertionKind, Ast, ClassAsciiKind, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, Flag,
    Flags, RepetitionKind, RepetitionRange, parse,
};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

const ANY: &str = r"[\s\S]";

/// Translates a pattern, or returns `None` if the compiler would refuse it.
pub(super) fn ecma_pattern(pattern: &str) -> Option<String> {
    regex_lite::Regex::new(pattern).ok()?;
    Mode::default().translate(&parse::Parser::new().parse(pattern).ok()?)
}

/// The flags in force that change what matches.
#[derive(Clone, Copy, Default)]
struct Mode {
    any_case: bool,
    multi_line: bool,
    dot_matches_all: bool,
    crlf: bool,
}

impl Mode {
    fn set(&mut self, flags: &Flags) {
        for (flag, is_set) in [
            (Flag::CaseInsensitive, &mut self.any_case),
            (Flag::MultiLine, &mut self.multi_line),
            (Flag::DotMatchesNewLine, &mut self.dot_matches_all),
            (Flag::CRLF, &mut self.crlf),
        ] {
            *is_set = flags.flag_state(flag).unwrap_or(*is_set);
        }
    }

    fn translate(&mut self, ast: &Ast) -> Option<String> {
        Some(match ast {
            Ast::Empty(_) => String::new(),
            Ast::Flags(set) => {
                self.set(&set.flags);
                String::new()
            }
            Ast::Literal(literal) if self.any_case && literal.c.is_ascii_alphabetic() => {
                self.bracketed(ranges([literal.c; 2]), false)
            }
            Ast::Literal(literal) => escaped(literal.c, r"^$\.*+?()[]{}|"),
            Ast::Dot(_) if self.dot_matches_all => ANY.into(),
            Ast::Dot(_) => if self.crlf { r"[^\n\r]" } else { r"[^\n]" }.into(),
            Ast::Assertion(assertion) => self.assertion(&assertion.kind).into(),
            Ast::ClassUnicode(_) => return None,
            Ast::ClassPerl(class) => self.bracketed(perl(class), class.negated),
            Ast::ClassBracketed(class) => {
                let ClassSet::Item(item) = &class.kind else { return None };
                self.bracketed(members(item)?, class.negated)
            }
            Ast::Repetition(repetition) => {
                let count = match repetition.op.kind {
                    RepetitionKind::ZeroOrOne => "?".into(),
                    RepetitionKind::ZeroOrMore => "*".into(),
                    RepetitionKind::OneOrMore => "+".into(),
                    RepetitionKind::Range(RepetitionRange::Exactly(n)) => format!("{{{n}}}"),
                    RepetitionKind::Range(RepetitionRange::AtLeast(n)) => format!("{{{n},}}"),
                    RepetitionKind::Range(RepetitionRange::Bounded(m, n)) => format!("{{{m},{n}}}"),
                };
                let repeated = self.translate(&repetition.ast)?;
                match *repetition.ast {
                    Ast::Assertion(_) | Ast::Repetition(_) => format!("(?:{repeated}){count}"),
                    _ => repeated + &count,
                }
            }
            Ast::Group(group) => {
                let mut inner = *self;
                group.flags().into_iter().for_each(|flags| inner.set(flags));
                format!("(?:{})", inner.translate(&group.ast)?)
            }
            Ast::Alternation(choices) => self.translate_all(&choices.asts)?.join("|"),
            Ast::Concat(parts) => self.translate_all(&parts.asts)?.concat(),
        })
    }

    fn translate_all(&mut self, asts: &[Ast]) -> Option<Vec<String>> {
        asts.iter().map(|ast| self.translate(ast)).collect()
    }

    fn assertion(self, kind: &AssertionKind) -> &'static str {
        match (kind, self.multi_line, self.crlf) {
            (AssertionKind::StartLine, true, false) => r"(?:^|(?<=\n))",
            (AssertionKind::EndLine, true, false) => r"(?=\n|$)",
            (AssertionKind::StartLine, true, true) => r"(?:^|(?<=\n)|(?<=\r)(?!\n))",
            (AssertionKind::EndLine, true, true) => r"(?=\r|(?<!\r)\n|$)",
            (AssertionKind::StartLine | AssertionKind::StartText, ..) => "^",
            (AssertionKind::EndLine | AssertionKind::EndText, ..) => "$",
            (AssertionKind::WordBoundary, ..) => r"\b",
            (AssertionKind::NotWordBoundary, ..) => r"\B",
            (AssertionKind::WordBoundaryStart | AssertionKind::WordBoundaryStartAngle, ..) => {
                r"\b(?=\w)"
            }
            (AssertionKind::WordBoundaryEnd | AssertionKind::WordBoundaryEndAngle, ..) => {
                r"\b(?!\w)"
            }
            (AssertionKind::WordBoundaryStartHalf, ..) => r"(?<!\w)",
            (AssertionKind::WordBoundaryEndHalf, ..) => r"(?!\w)",
        }
    }

    fn bracketed(self, mut class: ClassUnicode, mut negated: bool) -> String {
        if self.any_case {
            let letters = ('a'..='z').map(|small| [small, small.to_ascii_uppercase()]);
            for cases in letters {
                if cases.iter().any(|&letter| contains(&class, letter)) {
                    class.union(&ranges(cases.into_iter().flat_map(|letter| [letter; 2])));
                }
            }
        }
        // A class that reaches the last character is written negated, which is shorter and means
        // the same without the `u` flag.
        if contains(&class, char::MAX) {
            class.negate();
            negated = !negated;
        }
        let member = |character| escaped(character, r"\[]^-");
        let listed: String = class
            .iter()
            .map(|range| match range.start() == range.end() {
                true => member(range.start()),
                false => format!("{}-{}", member(range.start()), member(range.end())),
            })
            .collect();
        match (listed.is_empty(), negated) {
            (true, true) => ANY.into(),
            (true, false) => r"[^\s\S]".into(),
            (false, true) => format!("[^{listed}]"),
            (false, false) => format!("[{listed}]"),
        }
    }
}

fn contains(class: &ClassUnicode, character: char) -> bool {
    class.iter().any(|range| (range.start()..=range.end()).contains(&character))
}

/// A class, from the first and last character of each range.
fn ranges(ends: impl IntoIterator<Item = char>) -> ClassUnicode {
    let ends = Vec::from_iter(ends);
    ClassUnicode::new(ends.chunks_exact(2).map(|pair| ClassUnicodeRange::new(pair[0], pair[1])))
}

fn members(item: &ClassSetItem) -> Option<ClassUnicode> {
    let (mut class, negated) = match item {
        ClassSetItem::Empty(_) => (ClassUnicode::empty(), false),
        ClassSetItem::Literal(literal) => (ranges([literal.c; 2]), false),
        ClassSetItem::Range(range) => (ranges([range.start.c, range.end.c]), false),
        ClassSetItem::Ascii(class) => (posix(&class.kind), class.negated),
        ClassSetItem::Perl(class) => (perl(class), class.negated),
        ClassSetItem::Union(union) => {
            let parts = union.items.iter().map(members).collect::<Option<Vec<_>>>()?;
            (ClassUnicode::new(parts.iter().flat_map(ClassUnicode::iter).copied()), false)
        }
        ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => return None,
    };
    if negated {
        class.negate();
    }
    Some(class)
}

fn perl(class: &ClassPerl) -> ClassUnicode {
    posix(match class.kind {
        ClassPerlKind::Digit => &ClassAsciiKind::Digit,
        ClassPerlKind::Space => &ClassAsciiKind::Space,
        ClassPerlKind::Word => &ClassAsciiKind::Word,
    })
}

fn posix(kind: &ClassAsciiKind) -> ClassUnicode {
    let ends = match kind {
        ClassAsciiKind::Alnum => "09AZaz",
        ClassAsciiKind::Alpha => "AZaz",
        ClassAsciiKind::Ascii => "\0\x7f",
        ClassAsciiKind::Blank => "\t\t  ",
        ClassAsciiKind::Cntrl => "\0\x1f\x7f\x7f",
        ClassAsciiKind::Digit => "09",
        ClassAsciiKind::Graph => "!~",
        ClassAsciiKind::Lower => "az",
        ClassAsciiKind::Print => " ~",
        ClassAsciiKind::Punct => "!/:@[`{~",
        ClassAsciiKind::Space => "\t\r  ",
        ClassAsciiKind::Upper => "AZ",
        ClassAsciiKind::Word => "09AZ__az",
        ClassAsciiKind::Xdigit => "09AFaf",
    };
    ranges(ends.chars())
}

/// Under the `u` flag it is an error to escape a character that is not `special`.
fn escaped(character: char, special: &str) -> String {
    match character {
        _ if character.is_control() => format!(r"\x{:02X}", u32::from(character)),
        _ if special.contains(character) => format!(r"\{character}"),
        _ => character.into(),
    }
}
