//! Finds the key of each record of a table, and puts the records in the order of their keys.

use std::borrow::Cow;
use std::sync::Arc;

use precast_core::catalog::Key;
use precast_core::model::{KeyField, TableModel};
use precast_core::pack::blobs::Names;
use unicode_normalization::UnicodeNormalization;

use crate::decode::{NameSet, Noun, OuterKey, UnreadNames, text_order};
use crate::diagnostics::{Code, Faults, Origins, Place, Source, Span, quoted};
use crate::source::conventions::split_name;
use crate::source::{Document, Extent, JsonType, Node, Reader, Tree, parse_integer};

/// Where a record's key is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeySource {
    Record,
    /// It is the key of the member that holds the record, which starts here.
    Member(u32),
    File,
    /// It is the record of `Compiler::given`.
    Given,
}

/// Where a record is written.
#[derive(Clone, Copy)]
pub(crate) struct RecordSource<'a> {
    pub document: &'a Document,
    pub span: Span,
    pub key: KeySource,
    /// Whether it has a base or is abstract, and so is decoded with its family.
    pub is_relative: bool,
}

impl<'a> RecordSource<'a> {
    pub fn new(document: &'a Document, record: Node<'_>, key: KeySource) -> Self {
        Self { document, span: record.span(), key, is_relative: false }
    }

    pub fn text(&self) -> &'a [u8] {
        &self.document.source.text.as_bytes()[self.span.start as usize..self.span.end as usize]
    }

    /// The key that a record may have for text editors, if it is the whole of its file.
    pub fn ignored_key(&self) -> Option<&'static str> {
        (self.span == self.document.root().span()).then_some("$schema")
    }

    /// Calls `read` with its key, if that is written outside it.
    #[inline]
    pub fn with_outer_key<R>(
        &self,
        table: &TableModel,
        tree: &mut Tree,
        read: impl FnOnce(Option<OuterKey<'_>>) -> R,
    ) -> R {
        let key = self.outer_key(table);
        read(key.as_ref().map(|(source, span)| OuterKey {
            field: table.keys[0].index,
            source,
            node: tree.read(&source.text, *span, Extent::ALL),
        }))
    }

    /// Whether only the value of the record's one other property is written.
    pub fn is_bare(&self) -> bool {
        let is_object = self.text().starts_with(b"{");
        self.key == KeySource::Given || self.key != KeySource::Record && !is_object
    }

    /// A key that is written outside its record, as JSON: its source, and where it starts there.
    fn outer_key(&self, table: &TableModel) -> Option<(Arc<Source>, Span)> {
        let source = &self.document.source;
        let is_number = |text: &str| {
            let digits = text.strip_prefix('-').unwrap_or(text);
            table.has_integer_keys()
                && !digits.is_empty()
                && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        let name = match self.key {
            KeySource::Record => return None,
            KeySource::Member(start) => {
                let inside =
                    source.text[start as usize + 1..].split('"').next().unwrap_or_default();
                let start = start + u32::from(is_number(inside));
                return Some((source.clone(), Span { start, end: start }));
            }
            KeySource::File => {
                let file = split_name(&source.name).1;
                // macOS may spell an accent in a file's name as two characters, where an editor types one.
                file.rsplit_once('.').map_or(file, |(stem, _)| stem).nfc().collect()
            }
            KeySource::Given => "given".to_owned(),
        };
        let json = if is_number(&name) { name } else { serde_json::Value::from(name).to_string() };
        let mut origins = Origins::default();
        origins.start_owner(0, "the file's name, as a key".into());
        origins.start_in(0, source, self.span.first_byte());
        Some((Source::generated(&source.name, json, origins), Span::default()))
    }
}

/// Reads the keys of `records`, and reports any that is used twice. It returns the indexes of the records in order.
pub(super) fn sort(
    table: &TableModel,
    records: &[RecordSource<'_>],
    mut unread: UnreadNames,
    faults: &mut Faults,
) -> (NameSet, Vec<u32>) {
    if table.keys.is_empty() {
        let numbers = (0..records.len()).map(|row| row.to_string());
        return (NameSet::listed(numbers, unread), Vec::from_iter(0..records.len() as u32));
    }
    let mut tree = Tree::default();
    let mut keys = Names::default();
    let mut spans = Vec::new();
    for record in records {
        let (key, span) = key_of(table, record, &mut tree, faults);
        if key.is_none() {
            unread.add_words(record.span.of(&record.document.source.text));
        }
        keys.push(&key.unwrap_or_default());
        spans.push(span);
    }
    let mut order = text_order(&keys);
    if table.keys.len() > 1 {
        order.sort_by_cached_key(|&index| Key::parse(table, keys.get(index as usize)));
    } else if table.has_integer_keys() {
        order.sort_by_cached_key(|&index| keys.get(index as usize).parse::<i128>().ok());
    }
    let place = |index: usize| -> Place { records[index].document.source.place(spans[index]) };
    (NameSet::new(&keys, &order, unread, Noun::Key, place, faults), order)
}

/// A record's key as it is printed, and where it is written. One that is missing or of the wrong type is reported when the
/// record is decoded.
#[inline]
fn key_of<'a>(
    table: &TableModel,
    record: &RecordSource<'a>,
    tree: &'a mut Tree,
    faults: &mut Faults,
) -> (Option<Cow<'a, str>>, Span) {
    let source = &record.document.source;
    let id = |key: &KeyField| &*table.record.fields[key.index].name.id;
    let [key] = &table.keys[..] else {
        let object = tree.read(&source.text, record.span, Extent::depth(1));
        let mut reader = Reader::new(source, faults);
        let parts = table.keys.iter().map(|key| {
            let node = object.get(id(key))?;
            part(key, node, &mut reader).filter(|text| {
                let help = "a `/` joins the parts of a key, so no part can have one";
                let refuse = || {
                    reader.error(
                        node.span(),
                        Code::InvalidId,
                        &format!("{} has a `/`", quoted(text)),
                        help,
                    )
                };
                text.contains('/').then(refuse).is_none()
            })
        });
        let joined = Option::<Vec<_>>::from_iter(parts).map(|parts| parts.join("/").into());
        return (joined, object.get(id(&table.keys[0])).map_or(record.span, Node::span));
    };
    let [own] = tree.peek(&source.text, record.span, [id(key)]);
    let own = own.filter(|_| !record.is_bare());
    let written = own.and_then(|node| part(key, node, &mut Reader::new(source, faults)));
    let Some((outer_source, span)) = record.outer_key(table) else {
        return (written, own.map_or(record.span, Node::span));
    };
    let mut outer_tree = Tree::default();
    let node = outer_tree.read(&outer_source.text, span, Extent::ALL);
    let outer = part(key, node, &mut Reader::new(&outer_source, faults)).map(Cow::into_owned);
    if let Some((own, outer)) =
        own.zip(outer.as_ref()).filter(|(_, outer)| written.as_ref().is_some_and(|it| it != *outer))
    {
        let message =
            format!("this is not the key that the record is filed under, {}", quoted(outer));
        Reader::new(source, faults).error(
            own.span(),
            Code::InvalidId,
            &message,
            "make them the same, or leave this out",
        );
    }
    let span =
        if Arc::ptr_eq(source, &outer_source) { node.span() } else { record.span.first_byte() };
    (outer.map(Cow::Owned), span)
}

#[inline]
fn part<'n>(key: &KeyField, node: Node<'n>, reader: &mut Reader<'_>) -> Option<Cow<'n, str>> {
    let integer = match node.json_type() {
        JsonType::String if !key.is_integer => return reader.record_key(node),
        JsonType::Number if key.is_integer => parse_integer(node.raw()).ok()?,
        _ => node.string()?.parse().ok()?,
    };
    Some(integer.to_string().into())
}
