//! The first pass over inheritance: finds the records of a table that have a base or are abstract.

use foldhash::HashSet;
use memchr::memmem;
use precast_core::model::TableModel;
use rayon::prelude::*;

use super::keys::RecordSource;
use crate::decode::NameSet;
use crate::diagnostics::{Code, Faults, Span};
use crate::source::conventions::{ABSTRACT, BASE, PATCH, REMOVE};
use crate::source::{Document, Extent, JsonType, Node, Reader, Tree, parse_integer};

/// A record that has a base or is abstract.
pub(crate) struct Relative<'a> {
    pub key: String,
    pub origin: RecordSource<'a>,
    /// Its base's key, and where that is written.
    pub base: Option<(String, Span)>,
    pub is_abstract: bool,
    /// Whether those have a fault, which has been reported.
    pub is_faulty: bool,
}

/// The keys by which a table's records take part in inheritance.
pub(super) fn marks(table: &TableModel) -> Vec<&str> {
    [BASE, ABSTRACT].into_iter().chain(table.base_key.as_deref()).collect()
}

/// Finds the relatives among a table's `rows`, whose keys are `keys`, and takes the abstract ones out of both.
/// `as_listed` has the same records in the order of their files.
pub(super) fn find<'a>(
    table: &TableModel,
    keys: &mut NameSet,
    (rows, as_listed): (&mut Vec<RecordSource<'a>>, &[RecordSource<'a>]),
    faults: &mut Faults,
) -> Vec<Relative<'a>> {
    let marks = marks(table);
    let mut relatives = Vec::new();
    let mut abstracts = Vec::new();
    let mut tree = Tree::default();
    let marked = marked_documents(as_listed, &marks);
    let is_marked = |origin: &RecordSource<'_>| marked.contains(&address(origin.document));
    for (row, origin) in
        rows.iter_mut().enumerate().filter(|it| !marked.is_empty() && is_marked(it.1))
    {
        let source = &origin.document.source;
        let record = tree.read(&source.text, origin.span, Extent::depth(1));
        let has = |marks: &[&str]| marks.iter().find_map(|mark| record.get(mark));
        let Some(first) = has(&marks).filter(|_| has(&[PATCH, REMOVE]).is_none()) else { continue };
        origin.is_relative = true;
        let mut reader = Reader::new(source, faults);
        let mark = reader.faults.mark();
        if table.keys.is_empty() {
            let message = format!(
                "the table `{}` has no key, so no record can be a base",
                table.record.name.id
            );
            reader.error(
                first.key().span(),
                Code::UnknownField,
                &message,
                "give the table a `key` in the schema",
            );
        }
        let is_abstract = record.get(ABSTRACT).and_then(|flag| reader.boolean(flag)) == Some(true);
        abstracts.extend(is_abstract.then_some(row));
        let base = base_of(record, table, &mut reader);
        let is_faulty = reader.faults.mark() != mark;
        relatives.push(Relative {
            key: keys.names.get(row).into(),
            origin: *origin,
            base,
            is_abstract,
            is_faulty,
        });
    }
    if !abstracts.is_empty() {
        let is_kept = |row: &usize| abstracts.binary_search(row).is_err();
        let unread = std::mem::take(&mut keys.unread);
        *rows = (0..rows.len()).filter(is_kept).map(|row| rows[row]).collect();
        let mut kept =
            NameSet::listed((0..keys.len()).filter(is_kept).map(|row| keys.names.get(row)), unread);
        kept.exclude(abstracts.iter().map(|&row| keys.names.get(row)), ONLY_A_BASE);
        *keys = kept;
    }
    relatives
}

fn address(document: &Document) -> usize {
    std::ptr::from_ref(document).addr()
}

/// The address of each document that may have one of the `marks`. Searching each once spares most tables a look at
/// every record.
fn marked_documents(rows: &[RecordSource<'_>], marks: &[&str]) -> HashSet<usize> {
    let mut seen = HashSet::default();
    let runs =
        rows.chunk_by(|a, b| std::ptr::eq(a.document, b.document)).map(|run| run[0].document);
    let documents = Vec::from_iter(runs.filter(|it| seen.insert(address(it))));
    let is_marked = |document: &&Document| {
        let has =
            |mark: &&str| memmem::find(document.source.text.as_bytes(), mark.as_bytes()).is_some();
        // A key may be spelt with escapes.
        marks.iter().chain([&"\\u"]).any(has)
    };
    let marked: Vec<_> = documents.into_par_iter().filter(is_marked).map(address).collect();
    marked.into_iter().collect()
}

pub(super) const ONLY_A_BASE: &str = "it is abstract, so it can only be a base";

fn base_of(
    record: Node<'_>,
    table: &TableModel,
    reader: &mut Reader<'_>,
) -> Option<(String, Span)> {
    let keys = [BASE].into_iter().chain(table.base_key.as_deref().filter(|&key| key != BASE));
    let mut given = keys
        .filter_map(|key| record.get(key))
        .filter(|node| !["null", "\"\""].contains(&node.raw()));
    let node = given.next()?;
    if let Some(second) = given.next() {
        return reader.fail(
            second.key().span(),
            Code::DuplicateKey,
            "this record has a base already",
            "keep one of them",
        );
    }
    let key = match node.json_type() {
        JsonType::Number if table.has_integer_keys() => {
            parse_integer(node.raw()).ok().map(|it| it.to_string())
        }
        _ => node.string().map(String::from),
    };
    Some((
        key.or_else(|| reader.wrong_type(node, "the key of one record, as a string"))?,
        node.span(),
    ))
}
