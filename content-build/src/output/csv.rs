//! A table as CSV, which compiles to the same table again.

use std::io::{self, Write};

use foldhash::HashSet;
use precast_core::catalog::Catalog;
use precast_core::model::{Field, Model, Structure};
use precast_core::schema::value::Value;

use crate::diagnostics::steers_terminal;
use crate::import::{Names, Wanted, escaped, reads_as};
use crate::source::one_line;

struct Column<'m> {
    header: String,
    /// The fields that lead to it from the record. The tag and the fields of its variants have none.
    path: Vec<&'m Field>,
}

/// Writes a table with a column for each property, and for each member of its records. Text that a spreadsheet would run
/// as a formula gets an apostrophe before it.
pub fn dump_csv(catalog: &Catalog, table: &str, out: impl Write) -> io::Result<()> {
    let model = catalog.model();
    let table = model
        .table(table)
        .ok_or_else(|| io::Error::other(format!("there is no table `{table}`")))?;
    let mut names = Names::new(model, table);
    let record = &model.tables()[table].record;
    let shapes = model.shapes_of(record);
    let variants = Vec::from_iter(
        shapes.iter().flat_map(|union| &union.variants).map(|&it| &model.records()[it]),
    );
    let mut columns = Vec::new();
    for (at, field) in record.fields.iter().enumerate() {
        let Some(union) = shapes.filter(|_| Some(at) == record.flattened) else {
            columns.extend(self::columns(model, vec![field], &mut names));
            continue;
        };
        let ids = variants.iter().flat_map(|variant| &variant.fields).map(|it| &it.name.id);
        let mut seen = HashSet::default();
        let ids = [&union.tag].into_iter().chain(ids).filter(|&id| seen.insert(id));
        columns.extend(ids.map(|id| Column { header: id.clone(), path: Vec::new() }));
    }
    let mut writer = csv::Writer::from_writer(out);
    let failed = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    writer
        .write_record(columns.iter().map(|it| escaped(&it.header).into_owned()))
        .map_err(failed)?;
    for row in catalog.raw_table(table).rows() {
        let values = catalog.export(table, row);
        let tag = shapes.and_then(|union| values.get(&union.tag)?.as_str());
        let variant = variants.iter().find(|variant| Some(&*variant.name.id) == tag);
        let cell = |(at, column): (usize, &Column<'_>)| {
            let own = variant.and_then(|it| Some([&it.fields[it.field(&column.header)?]]));
            let path =
                own.as_ref().filter(|_| column.path.is_empty()).map_or(&column.path[..], |own| own);
            let Some(first) = path.first() else {
                return escaped(
                    values.get(&column.header).and_then(Value::as_str).unwrap_or_default(),
                )
                .into();
            };
            let value = path.iter().try_fold(&values, |value, field| value.get(&field.name.id));
            let is_key =
                record.field(&first.name.id).is_some_and(|it| model.tables()[table].is_key(it));
            // The first cell is never empty, since an empty row is passed over.
            cell(model, (&column.header, path), value.unwrap_or(&Value::Null), at > 0, is_key)
        };
        writer.write_record(columns.iter().enumerate().map(cell)).map_err(failed)?;
    }
    writer.flush()
}

/// A column for each member of a record, unless a header would then name something else.
fn columns<'m>(model: &'m Model, path: Vec<&'m Field>, names: &mut Names<'_>) -> Vec<Column<'m>> {
    let header = Vec::from_iter(path.iter().map(|field| &*field.name.id)).join(".");
    if let Some(Structure::Record(record)) = path.last().map(|field| field.shape.structure()) {
        let member = |field| columns(model, [&path[..], &[field]].concat(), names);
        let members = Vec::from_iter(model.records()[record].fields.iter().flat_map(member));
        let mut is_named = |it: &Column<'_>| {
            names.path_of(&it.header).is_some_and(|path| path.len() == it.path.len())
        };
        if !members.is_empty() && members.iter().all(&mut is_named) {
            return members;
        }
    }
    vec![Column { header, path }]
}

/// The plainest spelling that reads back as the value.
fn cell(
    model: &Model,
    (header, path): (&str, &[&Field]),
    value: &Value,
    may_be_empty: bool,
    is_key: bool,
) -> String {
    let field = path[path.len() - 1];
    let is_none_by_default =
        path.iter().all(|it| it.default.as_ref().is_none_or(|it| *it == Value::Null));
    if *value == Value::Null && is_none_by_default && may_be_empty {
        return String::new();
    }
    let wanted = match Wanted::in_cell(model, &field.shape) {
        Wanted::Text if is_key => Wanted::Key,
        other => other,
    };
    let plain = |value: &Value| value.as_str().map_or_else(|| one_line(value), String::from);
    let joined = match value {
        Value::List(items) => Vec::from_iter(items.iter().map(plain)).join("|"),
        _ => plain(value),
    };
    let json = one_line(value);
    let parsed = |json: &[u8]| serde_json::from_slice::<serde_json::Value>(json).ok();
    let reads_back = |text: &String| {
        text != header
            && !text.contains(|it| it != '\n' && steers_terminal(it))
            && reads_as(text, wanted, model).is_some_and(|read| {
                read == json.as_bytes() || parsed(&read) == parsed(json.as_bytes())
            })
    };
    let is_deep = matches!(value, Value::List(items) if items.iter().any(|it| matches!(it, Value::List(_) | Value::Object(_))));
    match Some(escaped(&joined).into_owned()).filter(|it| !is_deep && reads_back(it)) {
        Some(text) => text,
        None if matches!(value, Value::List(_) | Value::Object(_)) => json,
        None => format!("{{\"$replace\": {json}}}"),
    }
}
