//! Both passes over a table of definitions: `outline` finds its records and keys, and `decode`
//! fills its rows.

use std::collections::BTreeMap;

use foldhash::HashSet;
use precast_core::model::{RecordWriter, TableModel};
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{Data, TableBlob};
use precast_core::pack::changes::{Family, Member};

use super::keys::{self, KeySource, RecordSource};
use super::listing::{Files, Keyed, Selection};
use super::table_outline::TableOutline;
use super::{family, relatives};
use crate::decode::{BlobBuilder, Decoder, Head, NameSet, Part, Scope, UnreadNames, seal};
use crate::diagnostics::{
    Code, Expansion, Fault, Faults, Gauge, Limit, Place, Span, nearest_help, quoted,
};
use crate::import::{TableSheet, is_spreadsheet};
use crate::source::conventions::PATCH;
use crate::source::{Document, Extent, JsonType, Node, Reader, Tree, UnusableFile, touch};

/// How many records are fetched into the cache at once.
const TOUCHED_ROWS: usize = 64;

/// Every definitions file, by name. One may serve several tables. A spreadsheet gives a document for each.
pub(crate) type Documents = BTreeMap<(String, Option<TableSheet>), Result<Document, UnusableFile>>;

#[derive(Default)]
pub(crate) struct DecodedTable {
    pub rows: usize,
    pub blob: Option<Sealed>,
    /// The rows that have a fault.
    pub faulty: Vec<usize>,
    /// For each of a layer's patches, the members that it gives.
    pub patched: Vec<Vec<Member>>,
    pub family: Option<Family>,
    /// Each reference between definitions: the row that has it, and the table and row that it
    /// names.
    pub uses: Vec<(usize, (usize, usize))>,
}

/// Finds a table's records and their keys. `others` are the records that come from no definitions
/// file.
pub(crate) fn outline<'a>(
    table: &TableModel,
    files: &Files,
    documents: &'a Documents,
    others: Vec<RecordSource<'a>>,
    place: Place,
    (gauge, expansion): (&Gauge, &Expansion),
    faults: &mut Faults,
) -> (NameSet, TableOutline<'a>) {
    let mut origins = Vec::new();
    let mut unread = UnreadNames::default();
    if files.incomplete {
        unread.add_file(&UnusableFile(None));
    }
    for ((name, selection), listed_at) in &files.found {
        let sheet =
            || TableSheet { table: table.record.name.id.clone(), sheet: selection.sheet.clone() };
        match &documents[&(name.clone(), is_spreadsheet(name).then(sheet))] {
            Ok(_) if selection.keyed != Keyed::Inside && table.key_field().is_none() => {
                let message = "`key` is for a table whose key is one property";
                faults.error(|| Fault::new(Code::UnknownField, listed_at.clone(), message));
                unread.add_file(&UnusableFile(None));
                break;
            }
            Ok(document) => {
                for piece in document.pieces() {
                    if add_records(piece, selection, table, &mut origins, faults).is_none() {
                        unread.add_words(&piece.source.text);
                        unread.add_words(&piece.source.name.replace('.', " "));
                    }
                    piece.unread.iter().for_each(|sheet| unread.add_words(&sheet.text));
                }
            }
            Err(unusable) => unread.add_file(unusable),
        }
    }
    origins.extend(others);
    if !faults.gauge(gauge).admits(Limit::Records, origins.len()) {
        let what = format!("table `{}` has {} records", table.record.name.id, origins.len());
        faults.error(|| Fault::over(Limit::Records, gauge, place.clone(), what));
        origins.clear();
        unread.add_file(&UnusableFile(None));
    }
    // This counts as expansion, since any number of tables can read one file.
    expansion.spend(size_of_val(&*origins));
    if !expansion.check(gauge, format_args!("table `{}`", table.record.name.id), &place, faults) {
        origins = Vec::new();
        unread.add_file(&UnusableFile(None));
    }
    let (mut names, order) = keys::sort(table, &origins, unread, faults);
    let mut rows = order.iter().map(|&index| origins[index as usize]).collect();
    let relatives = relatives::find(table, &mut names, (&mut rows, &origins), faults);
    (names, TableOutline { rows, relatives, layer: None, place })
}

/// Adds the records that a file has for a table. It returns `None` if it has had to leave any out.
fn add_records<'a>(
    document: &'a Document,
    Selection { at, keyed, .. }: &Selection,
    table: &TableModel,
    records: &mut Vec<RecordSource<'a>>,
    faults: &mut Faults,
) -> Option<()> {
    let top = records_at(document, at, faults)?;
    let mut reader = Reader::new(&document.source, faults);
    let mark = reader.faults.mark();
    let mut add = |record: RecordSource<'a>, node: Node<'_>, reader: &mut Reader<'_>| {
        if record.is_bare() && table.record.fields.len() != 2 {
            reader.wrong_type::<()>(node, "an object");
        } else {
            records.push(record);
        }
    };
    let record = |node: Node<'_>, key| RecordSource::new(document, node, key);
    match (keyed, top.json_type()) {
        (Keyed::Inside, JsonType::Array) => {
            records.extend(top.items().map(|it| record(it, KeySource::Record)))
        }
        (Keyed::Inside, JsonType::Object) => records.push(record(top, KeySource::Record)),
        (Keyed::Inside, _) => reader.wrong_type(top, "a record or an array of them")?,
        (Keyed::ByFile, _) => add(record(top, KeySource::File), top, &mut reader),
        (Keyed::ByMember, _) => {
            let members = reader
                .expect(top, JsonType::Object, "an object with a member for each record")?
                .members();
            for (key, value) in
                members.filter(|(key, _)| !(at.is_empty() && key.is_text("$schema")))
            {
                add(record(value, KeySource::Member(key.span().start)), value, &mut reader);
            }
        }
    }
    (reader.faults.mark() == mark).then_some(())
}

/// Follows a JSON pointer to a record, or an array of them.
fn records_at<'a>(
    document: &'a Document,
    pointer: &[String],
    faults: &mut Faults,
) -> Option<Node<'a>> {
    let mut node = document.root();
    let mut reader = Reader::new(&document.source, faults);
    for step in pointer {
        let next = node.get(step).or_else(|| node.items().nth(step.parse().ok()?));
        node = next.or_else(|| {
            reader.refuse(node.span(), |place| {
                let keys: Vec<_> = node.members().filter_map(|(key, _)| key.string()).collect();
                let help = nearest_help(step, keys.iter().map(|key| &**key));
                let message =
                    format!("there is no {} here, where `at` in precast.json leads", quoted(step));
                Fault::new(Code::MissingField, place, message).help(help)
            })
        })?;
    }
    Some(node)
}

/// Refuses duplicate keys in whatever surrounds the records of each file, which no table reads.
pub(crate) fn check_surroundings(
    documents: &Documents,
    tables: &[TableOutline<'_>],
    faults: &mut Faults,
) {
    fn walk(span: Span, is_record: &dyn Fn(Span) -> bool, reader: &mut Reader<'_>) {
        if is_record(span) {
            return;
        }
        let mut tree = Tree::default();
        let source = reader.source;
        let node = tree.read(&source.text, span, Extent::depth(1));
        // Records that are members have had their keys compared already.
        let holds_records = node.members().any(|(key, _)| is_record(key.span()));
        let is_compared = node.json_type() == JsonType::Object && !holds_records;
        let members = if is_compared { reader.entries(node) } else { Vec::new() };
        for inner in members.into_iter().map(|(_, value)| value).chain(node.items()) {
            walk(inner.span(), is_record, reader);
        }
    }
    let is_object = |document: &Document| document.root().json_type() == JsonType::Object;
    let rows =
        tables.iter().flat_map(|it| it.rows.iter().chain(it.relatives.iter().map(|it| &it.origin)));
    let rows = rows.filter(|row| is_object(row.document));
    let start = |origin: &RecordSource<'_>| match origin.key {
        KeySource::Member(start) => start,
        KeySource::Record | KeySource::File | KeySource::Given => origin.span.start,
    };
    let records: HashSet<_> =
        rows.map(|origin| (&origin.document.source.name, start(origin))).collect();
    for document in documents.values().flatten().filter(|document| is_object(document)) {
        let is_record = |span: Span| records.contains(&(&document.source.name, span.start));
        walk(document.root().span(), &is_record, &mut Reader::new(&document.source, faults));
    }
}

pub(crate) fn decode(
    table: usize,
    outline: &TableOutline<'_>,
    scope: &Scope<'_>,
    faults: &mut Faults,
) -> DecodedTable {
    let model = &scope.model.tables()[table];
    let record = &model.record;
    let mut blob = BlobBuilder::new(scope, table);
    let mut tree = Tree::default();
    let mut key_tree = Tree::default();
    let mut rows = blob.reserve(outline.rows.len(), record.size).unwrap_or_default();
    let mut faulty = Vec::new();
    let mut uses = Vec::new();
    let mut patched = Vec::new();
    let patches = outline.layer.iter().flat_map(|layer| &layer.patched);
    let patched_keys = BTreeMap::from_iter(patches.map(|(key, &row)| (row, key)));
    let keys = Vec::from_iter(model.keys.iter().map(|key| key.index));
    let records = outline.rows.iter().zip(rows.chunks_exact_mut(record.size)).enumerate();
    for (row, (origin, out)) in records.filter(|(_, (origin, _))| !origin.is_relative) {
        if row % TOUCHED_ROWS == 0 {
            touch(outline.rows[row..].iter().take(TOUCHED_ROWS).map(RecordSource::text));
        }
        let source = &origin.document.source;
        let mark = faults.mark();
        let node = tree.read(&source.text, origin.span, Extent::ALL);
        let ignore = origin.ignored_key();
        let out = RecordWriter::new(scope.model, record, out);
        origin.with_outer_key(model, &mut key_tree, |key| {
            let mut decoder = Decoder::new(Reader::new(source, faults), None, &mut blob);
            match (patched_keys.get(&row), key.filter(|_| origin.is_bare())) {
                (Some(patched_key), _) => {
                    let beneath = outline.beneath(scope, table, patched_key);
                    let part = Part { node, beneath: beneath.as_ref(), is_abstract: false };
                    let head = Head { marks: &[PATCH], ignore, keys: &keys, ..Head::default() };
                    patched.push(decoder.patch(part, head, out));
                }
                (None, Some(key)) => decoder.bare_row(key, node, out),
                (None, None) => decoder.row(key, node, ignore, out),
            }
        });
        faulty.extend((faults.mark() != mark).then_some(row));
        let used = blob.definitions_used.iter_mut().flat_map(|used| used.drain(..));
        uses.extend(used.map(|used| (row, used)));
    }
    let what = format!("table `{}`", record.name.id);
    let mut blob = blob
        .finish(&what, &outline.place, faults)
        .map(|pools| TableBlob { rows: Data(rows), pools });
    let mut family = None;
    if let Some(flat) = blob.take_if(|_| !outline.relatives.is_empty()) {
        let decoded = family::decode((table, outline), &faulty, scope, faults);
        // A layer's rows are filled in when it is mounted, since its bases may then have changed.
        blob = match scope.base {
            Some(_) => decoded.family.is_some().then_some(flat),
            None => decoded.fill(flat, outline, scope, (&mut faulty, faults)),
        };
        uses.extend(decoded.uses);
        family = decoded.family;
    }
    let blob = blob.and_then(|blob| seal(Sealed::new(&blob), &what, &outline.place, faults));
    DecodedTable { rows: outline.rows.len(), blob, faulty, patched, family, uses }
}

/// The table and row of each definition that the game's rules must not read.
pub(crate) type FaultyRows = HashSet<(usize, usize)>;

/// The rows that have a fault or lead to one that has, so that no rule reads a half-filled value.
pub(crate) fn faulty_rows(tables: &[DecodedTable]) -> FaultyRows {
    let mut users = Vec::new();
    let mut open = Vec::new();
    for (table, decoded) in tables.iter().enumerate() {
        users.extend(decoded.uses.iter().map(|&(row, used)| (used, (table, row))));
        open.extend(decoded.faulty.iter().map(|&row| (table, row)));
    }
    if !open.is_empty() {
        users.sort_unstable();
    }
    let mut faulty = FaultyRows::default();
    while let Some(row) = open.pop() {
        if faulty.insert(row) {
            let first = users.partition_point(|&(used, _)| used < row);
            open.extend(users[first..].iter().take_while(|it| it.0 == row).map(|&(_, user)| user));
        }
    }
    faulty
}
