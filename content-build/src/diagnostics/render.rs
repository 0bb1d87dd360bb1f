//! Diagnostics as text.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::report::{Diagnostic, Location, Report, Severity};

/// Whether a character is a control, breaks a line or changes the direction of text.
#[doc(hidden)]
pub fn steers_terminal(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes each character for which `steers_terminal` holds, so that content cannot control a
/// terminal.
#[doc(hidden)]
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_terminal(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

impl Report {
    /// Every diagnostic as rustc would show it, then how many there are. Empty if there are none.
    pub fn render(&self, color: bool) -> String {
        let renderer = if color { Renderer::styled() } else { Renderer::plain() }.term_width(200);
        let mut text = String::new();
        for diagnostic in &self.diagnostics {
            text += &renderer.render(&self.groups(diagnostic));
            text += "\n\n";
        }
        let counts = [(self.errors, "error"), (self.warnings, "warning")]
            .into_iter()
            .filter(|&(count, _)| count > 0);
        let counts: Vec<_> = counts
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
            .collect();
        if !counts.is_empty() {
            text += &counts.join(" and ");
            let hidden = self.errors + self.warnings - self.diagnostics.len();
            text += &if hidden > 0 {
                format!(", {hidden} not shown; see more with `--limit diagnostics=N`\n")
            } else {
                "\n".into()
            };
        }
        text
    }

    fn groups<'a>(&self, diagnostic: &'a Diagnostic) -> Vec<Group<'a>> {
        let level =
            if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.code.name());
        let mut first = self.show(Group::with_title(title), &diagnostic.location);
        if !diagnostic.help.is_empty() {
            first = first.element(Level::HELP.message(printable(&diagnostic.help)));
        }
        let note = Group::with_title(Level::NOTE.secondary_title(diagnostic.related_label));
        let second = diagnostic.related.as_ref().map(|related| self.show(note, related));
        std::iter::once(first).chain(second).collect()
    }

    fn show<'a>(&self, group: Group<'a>, location: &'a Location) -> Group<'a> {
        let file = location.file.replace('/', std::path::MAIN_SEPARATOR_STR);
        let path = printable(&self.root.join(file).to_string_lossy());
        if location.snippet.is_empty() {
            return group.element(Origin::path(path));
        }
        let label = (!location.path.is_empty()).then(|| printable(&location.path));
        let annotation = AnnotationKind::Primary.span(location.highlight.clone()).label(label);
        // The renderer makes only ASCII control characters visible. The others are replaced by a
        // character of the same length in bytes, so that the highlighted range stays right.
        let stand_in = |it: char| match it.len_utf8() {
            2 if steers_terminal(it) => '¿',
            3 if steers_terminal(it) => char::REPLACEMENT_CHARACTER,
            _ => it,
        };
        let snippet = Snippet::source(String::from_iter(location.snippet.chars().map(stand_in)))
            .line_start(location.line)
            .annotation(annotation);
        if location.snippet[..location.highlight.start].chars().count() + 1 == location.column {
            return group.element(snippet.path(path));
        }
        // A snippet cut from a long line does not start at column 1, so the position is given
        // separately.
        group
            .element(Origin::path(path).line(location.line).char_column(location.column))
            .element(snippet)
    }
}
