//! Strings, with their lengths and patterns.

use std::borrow::Cow;

use precast_core::model::{TextLimits, Writer};

use super::decoder::Decoder;
use crate::diagnostics::{Code, Fault, quoted};
use crate::source::Node;

impl Decoder<'_, '_> {
    /// Reads a string, and checks its length and pattern.
    pub(super) fn text<'n>(&mut self, limits: &TextLimits, node: Node<'n>) -> Option<Cow<'n, str>> {
        let text = self.reader.string(node, "a string")?;
        self.count(limits.length, text.chars().count(), ("string", "character"), node)?;
        // A default was matched against the pattern once, in the schema, and matching is slow.
        let pattern = limits.pattern.as_ref().filter(|_| !self.reader.muted);
        let pattern = pattern.and_then(|pattern| self.scope.patterns.get(pattern));
        if let Some(pattern) = pattern.filter(|pattern| !pattern.is_match(&text)) {
            return self.reader.refuse(node.span(), |place| {
                let message = format!("{} does not have the right form", quoted(&text));
                Fault::new(Code::PatternMismatch, place, message)
                    .help(format!("it must match the regular expression `{pattern}`"))
            });
        }
        Some(text)
    }

    pub(super) fn small_text(
        &mut self,
        limits: &TextLimits,
        node: Node<'_>,
        mut out: Writer<'_, '_>,
    ) -> Option<()> {
        let text = self.text(limits, node)?;
        let Err(capacity) = out.set_small_text(&text) else { return Some(()) };
        self.reader.refuse(node.span(), |place| {
            let message = format!("this string takes {} bytes", text.len());
            let help =
                format!("it must fit in {capacity}; a letter outside ASCII takes two or more");
            Fault::new(Code::OutOfRange, place, message).help(help)
        })
    }
}
