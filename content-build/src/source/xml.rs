//! Parses XML, which Tiled writes, within the limits.

use std::sync::Arc;

use roxmltree::{Document, Error, ParsingOptions};

use crate::diagnostics::{Code, Fault, Gauge, Limit, Source, Span};

pub(crate) fn parse<'a>(
    source: &'a Arc<Source>,
    gauge: &Gauge,
) -> Result<Document<'a>, Box<Fault>> {
    check_extent(source, gauge)?;
    // Old maps name a DTD, which is never fetched.
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(&source.text, options).map_err(|error| {
        let text = &source.text;
        let position = error.pos();
        let line: usize =
            text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
        let column =
            text[line..].char_indices().nth(position.col as usize - 1).map_or(0, |(at, _)| at);
        let span = Span::new(line + column, text.ceil_char_boundary(line + column + 1));
        let cause = describe(&error);
        let (cause, help) = match text[line..].get(..7) {
            _ if text.trim().is_empty() => ("it is empty", "save it from Tiled again"),
            Some("<<<<<<<" | "=======" | ">>>>>>>") => {
                ("it has a merge conflict marker", "finish the merge")
            }
            _ => (&*cause, ""),
        };
        let message = format!("this file is not XML: {cause}");
        Fault::new(Code::EditorFile, source.place(span), message).help(help).into()
    })
}

/// Checks the depth and the number of elements, and refuses entity declarations. The parser
/// recurses, keeps every element and expands entities, so a hostile file could exhaust the stack or
/// memory.
fn check_extent(source: &Arc<Source>, gauge: &Gauge) -> Result<(), Box<Fault>> {
    let text = &source.text;
    let mut at = 0;
    let mut depth = 0usize;
    let mut elements = 0;
    while let Some(start) = text[at..].find('<').map(|found| at + found) {
        let rest = &text[start..];
        let place = || source.place(Span::new(start, start + 1));
        if rest.starts_with("<!ENTITY") {
            let message = "this file declares an XML entity, as Tiled never does";
            return Err(Fault::new(Code::EditorFile, place(), message).into());
        }
        let skipped = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<!", "!")];
        if let Some((_, end)) = skipped.iter().find(|(start, _)| rest.starts_with(start)) {
            at = start + rest.find(end).map_or(rest.len(), |found| found + end.len());
            continue;
        }
        let tag = &rest[..tag_length(rest)];
        at = start + tag.len();
        if tag.starts_with("</") {
            depth = depth.saturating_sub(1);
            continue;
        }
        elements += 1;
        if !gauge.admits(Limit::Nesting, depth + 1) {
            let what = format!("this is nested {} deep", depth + 1);
            return Err(Fault::over(Limit::Nesting, gauge, place(), what).into());
        }
        if !gauge.admits(Limit::Values, elements) {
            let what = format!("this is element {elements} of one file");
            return Err(Fault::over(Limit::Values, gauge, place(), what).into());
        }
        depth += usize::from(!tag.ends_with("/>"));
    }
    Ok(())
}

/// The length of the tag that `text` starts with: up to the first `>` outside quotes.
fn tag_length(text: &str) -> usize {
    let mut quote = None;
    let end = text.bytes().position(|byte| {
        match quote {
            Some(open) if open == byte => quote = None,
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            _ => {}
        }
        quote.is_none() && byte == b'>'
    });
    end.map_or(text.len(), |end| end + 1)
}

/// Words the errors that a damaged or hand-edited file is likely to have. The parser's own message,
/// which also gives the position, serves for the rest.
fn describe(error: &Error) -> String {
    match error {
        Error::UnexpectedCloseTag(open, close, _) => {
            format!("expected '{open}' tag, not '{close}'")
        }
        Error::DuplicatedAttribute(name, _) => format!("the attribute '{name}' appears twice"),
        Error::InvalidChar(expected, found, _) => {
            format!("expected '{}', not '{}'", char::from(*expected), char::from(*found))
        }
        Error::InvalidName(_) => "expected the name of a tag or an attribute".into(),
        Error::InvalidAttributeValue(_) => "a `<` in an attribute must be written `&lt;`".into(),
        Error::MalformedEntityReference(_) => "a `&` must be written `&amp;`".into(),
        Error::UnknownToken(_) => "expected a tag".into(),
        other => other.to_string(),
    }
}
