//! Lists, arrays and maps.

use std::borrow::Cow;

use precast_core::model::{Shape, SpanType, Target, Writer};
use precast_core::schema::Count;

use super::decoder::Decoder;
use super::describe;
use crate::diagnostics::{Code, Fault};
use crate::source::{JsonType, Node};

impl Decoder<'_, '_> {
    /// Checks the length of a list, map or string. `whole` and `part` name the value and its parts,
    /// as in `("list", "item")`.
    pub(super) fn count(
        &mut self,
        allowed: Count,
        found: usize,
        (whole, part): (&str, &str),
        node: Node<'_>,
    ) -> Option<()> {
        if allowed.allows(found) {
            return Some(());
        }
        self.reader.refuse(node.span(), |place| {
            let plural = if found == 1 { "" } else { "s" };
            let message = format!("this {whole} has {found} {part}{plural}");
            Fault::new(Code::OutOfRange, place, message)
                .help(format!("it must have {}", describe::count(allowed)))
        })
    }

    /// Decodes a list whose items go in a pool.
    pub(super) fn list(
        &mut self,
        ty: SpanType,
        allowed: Count,
        unique: bool,
        node: Node<'_>,
        mut out: Writer<'_, '_>,
    ) -> Option<()> {
        let item = self.scope.model.item(ty);
        self.check_list(item, allowed, node)?;
        let items = self.items(item, node.items(), unique)?;
        out.set_span(self.blob.push(ty, &items)?);
        Some(())
    }

    /// Decodes an array or a small list, whose items lie in its own bytes.
    pub(super) fn inline_list(
        &mut self,
        item: &Shape,
        allowed: Count,
        unique: bool,
        node: Node<'_>,
        mut out: Writer<'_, '_>,
    ) -> Option<()> {
        self.check_list(item, allowed, node)?;
        out.set_len(node.items().len());
        self.write_items(node.items().zip(out.items()), unique);
        Some(())
    }

    /// Checks that `node` is an array of an allowed length.
    fn check_list(&mut self, item: &Shape, allowed: Count, node: Node<'_>) -> Option<()> {
        let nodes = self.reader.expect(node, JsonType::Array, "an array")?.items();
        self.count(allowed, nodes.len(), ("list", "item"), node)
            .or_else(|| self.only_for_faults(item, nodes))
    }

    pub(super) fn map(
        &mut self,
        ty: SpanType,
        allowed: Count,
        node: Node<'_>,
        mut out: Writer<'_, '_>,
    ) -> Option<()> {
        self.reader.expect(node, JsonType::Object, "an object")?;
        let entries = self.reader.entries(node);
        let item = self.scope.model.item(ty);
        let nodes = entries.iter().map(|&(_, value)| value);
        if self.count(allowed, entries.len(), ("object", "key"), node).is_none() {
            return self.only_for_faults(item, nodes);
        }
        let values = self.items(item, nodes, false)?;
        let keys = Vec::from_iter(entries.iter().map(|(key, _)| &**key));
        out.set_span(self.blob.push_map(ty, &values, &keys)?);
        Some(())
    }

    /// Decodes items into new bytes, which the caller adds to a pool.
    pub(super) fn items<'n>(
        &mut self,
        item: &Shape,
        nodes: impl ExactSizeIterator<Item = Node<'n>>,
        unique: bool,
    ) -> Option<Vec<u8>> {
        let mut bytes = self.blob.reserve(nodes.len(), item.size)?;
        self.write_items(nodes.zip(Writer::each(self.scope.model, item, &mut bytes)), unique);
        Some(bytes)
    }

    fn write_items<'n, 'm, 'w>(
        &mut self,
        items: impl Iterator<Item = (Node<'n>, Writer<'m, 'w>)>,
        unique: bool,
    ) {
        let mut decoded = Vec::new();
        for (node, mut out) in items {
            if self.value(node, out.reborrow()).is_some() && unique {
                decoded.push((node, out));
            }
        }
        self.reader
            .unique(decoded.iter().map(|(node, out)| (Identity::of(*node, out), node.span())));
    }

    /// Reports the faults in the items of a container that has the wrong length, and leaves nothing
    /// of them in the pools.
    fn only_for_faults<'n>(
        &mut self,
        item: &Shape,
        nodes: impl ExactSizeIterator<Item = Node<'n>>,
    ) -> Option<()> {
        let pools = self.blob.set_pools_aside();
        self.items(item, nodes, false);
        self.blob.restore_pools(pools);
        None
    }
}

/// What makes two items of a unique list the same.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    /// Equal strings lie at different places in the pool, so their spans differ.
    Text(Cow<'a, str>),
    /// `0` and `-0` are one number with different bytes.
    Zero,
    Bytes(&'a [u8]),
}

impl<'a> Identity<'a> {
    fn of(node: Node<'a>, decoded: &'a Writer<'_, '_>) -> Self {
        let is_text = decoded.shape.required().target() == Some(Target::Span(SpanType::TEXT));
        match node.string().filter(|_| is_text) {
            Some(text) => Self::Text(text),
            None if node.json_type() == JsonType::Number && node.raw().parse() == Ok(0.0) => {
                Self::Zero
            }
            None => Self::Bytes(decoded.view().bytes()),
        }
    }
}
