//! Checks the parts of a schema that core cannot: regular expressions, and defaults and `if_gone`,
//! which may refer to content.

use foldhash::HashMap;
use precast_core::model::{Model, RecordShape, Writer};
use regex_lite::{Regex, RegexBuilder};

use super::schema::LoadedSchema;
use crate::decode::{BlobBuilder, Decoder, Scope};
use crate::diagnostics::{Code, Expansion, Fault, Faults, Gauge};
use crate::source::{Node, Reader};

/// Each record of the schema, with its JSON.
fn records<'a>(model: &'a Model, root: Node<'a>) -> Vec<(&'a RecordShape, Node<'a>)> {
    let section =
        |key| root.items_at(key).filter_map(|node| Some((node.get("id")?.string()?, node)));
    let mut records = Vec::new();
    for (id, node) in section("components") {
        let component = model.component(&id).map(|index| &model.components()[index]);
        records.extend(component.map(|component| (&component.record, node)));
    }
    for (id, node) in section("definitions") {
        let table = model.table(&id).map(|index| &model.tables()[index]);
        records.extend(table.map(|table| (&table.record, node)));
        let shapes = table.and_then(|table| model.shapes_of(&table.record));
        let variants = shapes.into_iter().flat_map(|union| &union.variants);
        records.extend(
            variants.map(|&variant| &model.records()[variant]).zip(node.items_at("variants")),
        );
    }
    for (id, node) in section("types") {
        let Some(shape) = model.named(&id) else { continue };
        records.extend(model.record_of(shape).map(|record| (record, node)));
        let variants = model.union_of(shape).into_iter().flat_map(|union| &union.variants);
        let variants = variants.map(|&variant| &model.records()[variant]);
        records.extend(variants.zip(node.items_at("variants")));
    }
    records
}

pub(crate) fn patterns(
    schema: &LoadedSchema,
    gauge: &Gauge,
    expansion: &Expansion,
    faults: &mut Faults,
) -> HashMap<String, Regex> {
    let mut patterns = HashMap::default();
    let mut reader = Reader::new(&schema.document.source, faults);
    let records = records(&schema.model, schema.document.root());
    let declared = records.into_iter().flat_map(|(_, node)| node.items_at("properties"));
    let mut all = Vec::from_iter(declared);
    for at in 0.. {
        let Some(&property) = all.get(at) else { break };
        all.extend(property.get("items").into_iter().chain(property.items_at("of")));
    }
    for node in all.into_iter().filter_map(|property| property.get("pattern")) {
        let pattern = node.string().unwrap_or_default();
        if patterns.contains_key(&*pattern) {
            continue;
        }
        match compile_pattern(&pattern) {
            Ok((regex, bytes)) => {
                expansion.spend(bytes);
                let place = reader.source.place(node.span());
                if !expansion.check(gauge, "this pattern", &place, reader.faults) {
                    break;
                }
                patterns.insert(pattern.into_owned(), regex);
            }
            Err(why) => reader.report(node.span(), |place| {
                let message = format!("this is not a regular expression: {why}");
                Fault::new(Code::InvalidSchema, place, message)
            }),
        }
    }
    patterns
}

/// Compiles a regular expression, and gives a bound on the memory that it takes. regex-lite does
/// not report its size, so rising size limits are tried.
fn compile_pattern(pattern: &str) -> Result<(Regex, usize), regex_lite::Error> {
    const LARGEST: usize = 10 << 20;
    let mut cap = 1 << 10;
    loop {
        match RegexBuilder::new(pattern).size_limit(cap).build() {
            // Matching keeps the position of each group for each state.
            Ok(regex) => {
                let bytes = cap.saturating_mul(1 + regex.captures_len());
                return Ok((regex, bytes));
            }
            Err(why) if cap == LARGEST => return Err(why),
            Err(_) => cap = LARGEST.min(cap * 4),
        }
    }
}

/// Checks that the record which each table's `if_gone` names is there, so that no player's load finds it missing.
pub(crate) fn check_replacements(schema: &LoadedSchema, scope: &Scope<'_>, faults: &mut Faults) {
    for declared in schema.document.root().items_at("definitions") {
        let table = declared.get("id").and_then(|id| schema.model.table(&id.string()?));
        let key = declared.get("if_gone").and_then(|if_gone| if_gone.get("replace"));
        if let Some((table, key)) = table.zip(key) {
            let mut blob = BlobBuilder::new(scope, 0);
            let mut found = faults.fork();
            let reader = Reader::new(&schema.document.source, &mut found);
            Decoder::new(reader, None, &mut blob).definition(table, key);
            faults.merge(found.prefixed("`if_gone` must name a record of its table"));
        }
    }
}

/// Decodes each default where the schema gives it, so that a bad one is reported once. Returns
/// `false` if a default expands without end, in which case nothing that uses it can be decoded.
pub(crate) fn check(schema: &LoadedSchema, scope: &Scope<'_>, faults: &mut Faults) -> bool {
    let source = &schema.document.source;
    for (record, node) in records(&schema.model, schema.document.root()) {
        let fields = record.fields.iter().zip(node.items_at("properties"));
        for (field, property) in fields.filter(|(field, _)| field.default.is_some()) {
            let Some(default) = property.get("default") else { continue };
            let mut blob = BlobBuilder::new(scope, 0);
            blob.spend(field.shape.size);
            let mut bytes = vec![0; field.shape.size];
            let out = Writer::new(scope.model, &field.shape, &mut bytes);
            Decoder::new(Reader::new(source, faults), None, &mut blob).value(default, out);
            if blob.finish("this default", &source.place(default.span()), faults).is_none() {
                return false;
            }
        }
    }
    true
}
