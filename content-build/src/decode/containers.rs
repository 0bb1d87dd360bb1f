//! Lists, arrays, maps and boxed records.

use std::borrow::Cow;

use precast_core::model::{Form, Shape};
use precast_core::schema::Count;
use precast_core::schema::plain::Span as Items;

use super::decoder::Decoder;
use super::describe;
use crate::diagnostics::{Code, Fault};
use crate::source::{JsonType, Node};

impl Decoder<'_> {
    /// Checks the length of a list, map or string. `nouns` names the value and its parts, as in
    /// `("list", "item")`.
    pub(super) fn count(
        &mut self,
        allowed: Count,
        found: usize,
        nouns: (&str, &str),
        node: Node<'_>,
    ) -> Option<()> {
        if allowed.allows(found) {
            return Some(());
        }
        self.reader.refuse(node.span(), |place| {
            let message = format!(
                "this {} has {found} {}{}",
                nouns.0,
                nouns.1,
                if found == 1 { "" } else { "s" }
            );
            Fault::new(Code::OutOfRange, place, message)
                .help(format!("it must have {}", describe::count(allowed)))
        })
    }

    pub(super) fn sequence(&mut self, shape: &Shape, node: Node<'_>, out: &mut [u8]) -> Option<()> {
        let (item, allowed, unique) = match &shape.form {
            Form::List { pool, count, unique } => {
                (&self.scope.model.pools()[*pool].item, *count, *unique)
            }
            Form::SmallList { item, capacity, count, unique } => (
                &**item,
                Count { max: Some(count.max.unwrap_or(u32::MAX).min(*capacity as u32)), ..*count },
                *unique,
            ),
            Form::Array { item, length } => {
                (&**item, Count { min: Some(*length as u32), max: Some(*length as u32) }, false)
            }
            _ => return None,
        };
        let nodes = self.reader.expect(node, JsonType::Array, "an array")?.items();
        let len = nodes.len();
        if self.count(allowed, len, ("list", "item"), node).is_none() {
            return self.only_for_faults(item, nodes);
        }
        match shape.form {
            Form::List { pool, .. } => {
                let bytes = self.items(item, nodes, unique)?;
                put_span(out, self.keep(pool, &bytes));
            }
            Form::SmallList { .. } => {
                out[0] = len as u8;
                self.items_in_place(item, nodes, unique, &mut out[shape.align..]);
            }
            _ => self.items_in_place(item, nodes, unique, out),
        }
        Some(())
    }

    fn items<'n>(
        &mut self,
        item: &Shape,
        nodes: impl ExactSizeIterator<Item = Node<'n>>,
        unique: bool,
    ) -> Option<Vec<u8>> {
        let mut bytes = self.blob.reserve(nodes.len(), item.size)?;
        self.items_in_place(item, nodes, unique, &mut bytes);
        Some(bytes)
    }

    fn items_in_place<'n>(
        &mut self,
        item: &Shape,
        nodes: impl Iterator<Item = Node<'n>>,
        unique: bool,
        bytes: &mut [u8],
    ) {
        let mut identities = Vec::new();
        for (node, out) in nodes.zip(bytes.chunks_exact_mut(item.size)) {
            if self.value(item, node, out).is_some() && unique {
                // Equal text lies at different places in the pool; other equal values have equal bytes.
                let text = node.string().filter(|_| holds_text(item));
                // The two zeros are one number.
                let zero = node.json_type() == JsonType::Number && node.raw().parse() == Ok(0.0);
                identities.push((text.ok_or(if zero { &[] } else { &*out }), node.span()));
            }
        }
        self.reader.unique::<Result<Cow<'_, str>, &[u8]>>(identities.into_iter());
    }

    /// Reports the faults in the items of a container that has the wrong length, and leaves nothing
    /// of them in the pools.
    fn only_for_faults<'n>(
        &mut self,
        item: &Shape,
        nodes: impl ExactSizeIterator<Item = Node<'n>>,
    ) -> Option<()> {
        let lengths: Vec<_> = self.blob.pools.iter().map(Vec::len).collect();
        self.items(item, nodes, false);
        self.blob.pools.iter_mut().zip(lengths).for_each(|(pool, len)| pool.truncate(len));
        None
    }

    pub(super) fn map(
        &mut self,
        pool: usize,
        allowed: Count,
        node: Node<'_>,
        out: &mut [u8],
    ) -> Option<()> {
        self.reader.expect(node, JsonType::Object, "an object")?;
        let entries = self.reader.entries(node);
        let item = &self.scope.model.pools()[pool].item;
        let nodes = entries.iter().map(|&(_, value)| value);
        if self.count(allowed, entries.len(), ("object", "key"), node).is_none() {
            return self.only_for_faults(item, nodes);
        }
        let values = self.items(item, nodes, false)?;
        self.keep_map(pool, &entries, &values, out)
    }

    /// `values` are those of `entries`, decoded.
    pub(super) fn keep_map(
        &mut self,
        pool: usize,
        entries: &[(Cow<'_, str>, Node<'_>)],
        values: &[u8],
        out: &mut [u8],
    ) -> Option<()> {
        self.blob.grow(entries.len() * size_of::<Items>())?;
        let keys =
            entries.iter().map(|(key, _)| self.keep_text(key)).collect::<Option<Vec<_>>>()?;
        self.keep(pool + 1, bytemuck::cast_slice(&keys));
        put_span(out, self.keep(pool, values));
        Some(())
    }

    pub(super) fn boxed(&mut self, pool: usize, node: Node<'_>, out: &mut [u8]) -> Option<()> {
        let bytes =
            self.items(&self.scope.model.pools()[pool].item, std::iter::once(node), false)?;
        put_span(out, self.keep(pool, &bytes));
        Some(())
    }
}

pub(super) fn put_span(out: &mut [u8], span: Items) {
    out.copy_from_slice(bytemuck::bytes_of(&span));
}

fn holds_text(shape: &Shape) -> bool {
    match &shape.form {
        Form::Optional(inner) => holds_text(inner),
        form => matches!(form, Form::Text(_)),
    }
}
