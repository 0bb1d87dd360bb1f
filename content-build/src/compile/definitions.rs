//! Both passes over a table of definitions: `outline` finds its records and keys, and `decode`
//! fills its rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use precast_core::model::{RecordWriter, TableModel};
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{Data, Names, TableBlob};

use super::project::Files;
use crate::decode::{
    BlobBuilder, Decoder, NameSet, Noun, Patched, Scope, UnreadNames, seal, text_order,
};
use crate::diagnostics::{
    Code, Expansion, Fault, Faults, Gauge, Limit, Place, Source, Span, nearest_help, quoted,
};
use crate::source::{Document, Extent, JsonType, Node, Reader, Tree, UnusableFile, parse_integer};

/// Every definitions file, by name. One may serve several tables.
pub(crate) type Documents = BTreeMap<String, Result<Document, UnusableFile>>;

/// Where a record is written.
#[derive(Clone, Copy)]
pub(crate) struct RecordSource<'a> {
    pub document: &'a Document,
    pub span: Span,
    /// Whether only the value of the record's one property is written. The record's key is then
    /// [`GIVEN`].
    pub is_bare: bool,
}

impl<'a> RecordSource<'a> {
    pub fn new(document: &'a Document, record: Node<'_>) -> Self {
        Self { document, span: record.span(), is_bare: false }
    }
}

const GIVEN: &str = "given";

/// The result of the first pass over a table: where each record is written, in key order.
pub(crate) struct TableOutline<'a> {
    pub rows: Vec<RecordSource<'a>>,
    /// For a layer, the base's row that each patch changes. The patches are the last of `rows`.
    pub patches: Vec<usize>,
    /// Where the project names the table. Faults of the whole table are reported there.
    place: Place,
}

pub(crate) struct DecodedTable {
    pub blob: Option<Sealed>,
    /// The rows that have a fault.
    pub faulty: Vec<usize>,
    pub patched: Vec<Patched>,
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
    for (name, pointer) in files.found.keys() {
        match &documents[name] {
            Ok(document) => match records_at(document, pointer, faults) {
                Some(array) if array.json_type() == JsonType::Array => {
                    origins.extend(array.items().map(|item| RecordSource::new(document, item)))
                }
                Some(single) => origins.push(RecordSource::new(document, single)),
                None => unread.add_words(&document.source.text),
            },
            Err(unusable) => unread.add_file(unusable),
        }
    }
    origins.extend(others);
    if !gauge.admits(Limit::Records, origins.len()) {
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

    let field = table.key_field();
    let numeric = table.has_integer_keys();
    let mut tree = Tree::default();
    let mut keys = Names::default();
    let mut key_spans = Vec::new();
    let mut numbers = Vec::new();
    for origin in &origins {
        if origin.is_bare {
            keys.push(GIVEN);
            key_spans.push(origin.span);
            continue;
        }
        let source = &origin.document.source;
        let [key] = tree.peek(&source.text, origin.span, [&field.name.id]);
        // A key of the wrong type is reported when the record is decoded.
        let text = key.and_then(|key| {
            if numeric {
                integer_key(key).map(|key| key.to_string().into())
            } else {
                key.string().and_then(|_| Reader::new(source, faults).key(key))
            }
        });
        if text.is_none() {
            unread.add_words(origin.span.of(&source.text));
        }
        keys.push(&text.unwrap_or_default());
        key_spans.push(key.map_or(origin.span, Node::span));
        numbers.extend(numeric.then(|| key.and_then(integer_key)));
    }
    let mut order = text_order(&keys);
    if numeric {
        order.sort_by_key(|&index| numbers[index as usize]);
    }
    let key_place = |index: usize| origins[index].document.source.place(key_spans[index]);
    let names = NameSet::new(&keys, &order, unread, Noun::Key, key_place, faults);
    let rows = order.iter().map(|&index| origins[index as usize]).collect();
    (names, TableOutline { rows, patches: Vec::new(), place })
}

fn integer_key(node: Node<'_>) -> Option<i128> {
    match node.json_type() {
        JsonType::Number => parse_integer(node.raw()).ok(),
        _ => node.string()?.parse().ok(),
    }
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
    if node.is_container() {
        Some(node)
    } else {
        reader.wrong_type(node, "a record or an array of them")
    }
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
        let members =
            if node.json_type() == JsonType::Object { reader.entries(node) } else { Vec::new() };
        for inner in members.into_iter().map(|(_, value)| value).chain(node.items()) {
            walk(inner.span(), is_record, reader);
        }
    }
    let is_object = |document: &Document| document.root().json_type() == JsonType::Object;
    let rows = tables.iter().flat_map(|table| &table.rows).filter(|row| is_object(row.document));
    let records: HashSet<_> =
        rows.map(|origin| (&origin.document.source.name, origin.span.start)).collect();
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
    let mut rows = blob.reserve(outline.rows.len(), record.size).unwrap_or_default();
    let mut faulty = Vec::new();
    let mut uses = Vec::new();
    let mut patched = Vec::new();
    let first_patch = outline.rows.len() - outline.patches.len();
    for (row, (origin, out)) in
        outline.rows.iter().zip(rows.chunks_exact_mut(record.size)).enumerate()
    {
        let source = &origin.document.source;
        let mark = faults.mark();
        let node = tree.read(&source.text, origin.span, Extent::ALL);
        let ignore = (origin.span == origin.document.root().span()).then_some("$schema");
        if origin.is_bare {
            decode_bare(model, (source, node), scope, &mut blob, out, faults);
        } else if let Some((base, patch)) = scope.base.zip(row.checked_sub(first_patch)) {
            let beneath = base.export(table, outline.patches[patch]);
            let mut decoder = Decoder::new(Reader::new(source, faults), None, &mut blob);
            patched.push(decoder.patch(model, node, &beneath, ignore, out));
        } else {
            let out = RecordWriter::new(scope.model, record, out);
            Decoder::new(Reader::new(source, faults), None, &mut blob).record(node, ignore, out);
        }
        faulty.extend((faults.mark() != mark).then_some(row));
        let used = blob.definitions_used.iter_mut().flat_map(|used| used.drain(..));
        uses.extend(used.map(|used| (row, used)));
    }
    let what = format!("table `{}`", record.name.id);
    let pools = blob.finish(&what, &outline.place, faults);
    let blob = pools.and_then(|pools| {
        seal(Sealed::new(&TableBlob { rows: Data(rows), pools }), &what, &outline.place, faults)
    });
    DecodedTable { blob, faulty, patched, uses }
}

/// Decodes the record of `Compiler::given`, whose table has a text key and one other property.
fn decode_bare(
    table: &TableModel,
    value: (&Arc<Source>, Node<'_>),
    scope: &Scope<'_>,
    blob: &mut BlobBuilder<'_>,
    out: &mut [u8],
    faults: &mut Faults,
) {
    let key = Source::new("", format!("\"{GIVEN}\""));
    let Ok(key) = Document::well_formed(key, 0, scope.gauge, faults) else { return };
    let mut out = RecordWriter::new(scope.model, &table.record, out);
    for (index, field) in table.record.fields.iter().enumerate() {
        let (source, node) = if index == table.key { (&key.source, key.root()) } else { value };
        Decoder::new(Reader::new(source, faults), None, blob).value(node, out.field(field));
    }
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
