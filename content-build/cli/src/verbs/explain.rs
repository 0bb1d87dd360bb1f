//! `explain`.

use std::io::{self, Write};
use std::path::PathBuf;

use precast::Catalog;
use precast_build::{Code, Report, json_value, nearest_help, printable};
use serde::Serialize;

use super::diff::short;
use crate::console::Failure;
use crate::context::Context;

#[derive(Serialize)]
struct Explanation<'a> {
    record: &'a str,
    removed_by: Option<&'a str>,
    fields: Vec<Field<'a>>,
}

#[derive(Serialize)]
struct Field<'a> {
    /// A field's id, or the path of a member, as `stats.damage`.
    field: String,
    value: serde_json::Value,
    /// The pack whose value it has.
    set_by: &'a str,
    /// The packs that set it before, from the lowest.
    overrides: Vec<&'a str>,
}

pub(super) fn explain(record: &str, packs: &[PathBuf], context: &Context) -> Result<(), Failure> {
    let (table, key) = record
        .split_once('/')
        .ok_or_else(|| io::Error::other("name the record as TABLE/KEY, such as `item/axe`"))?;
    let (_, revision) = context.stack(packs)?;
    let explanation = explanation(record, table, key, &revision).map_err(|(message, help)| {
        Failure::Refused(Report::of_file(
            &packs[0].to_string_lossy(),
            Code::UnknownReference,
            message,
            help,
        ))
    })?;
    Ok(context.console.print(&explanation, |out| show(&explanation, out))?)
}

fn explanation<'a>(
    record: &'a str,
    table: &str,
    key: &str,
    catalog: &'a Catalog,
) -> Result<Explanation<'a>, (String, String)> {
    let tables = catalog.model().tables().iter().map(|table| &*table.record.name.id);
    let index = catalog
        .model()
        .table(table)
        .ok_or_else(|| (format!("unknown table `{table}`"), nearest_help(table, tables)))?;
    let rows = catalog.raw_table(index);
    let history = catalog.provenance(index, key).ok_or_else(|| {
        let keys = Vec::from_iter(rows.rows().filter_map(|row| Some(rows.key(row)?.to_string())));
        (format!("unknown {table} `{key}`"), nearest_help(key, keys.iter().map(String::as_str)))
    })?;
    let fields = history.settings.into_iter().filter_map(|mut setting| {
        Some(Field {
            field: setting.path,
            value: json_value(&setting.value),
            set_by: setting.packs.pop()?,
            overrides: setting.packs,
        })
    });
    Ok(Explanation { record, removed_by: history.removed_by, fields: fields.collect() })
}

fn show(explanation: &Explanation<'_>, out: &mut dyn Write) -> io::Result<()> {
    let removal =
        explanation.removed_by.map(|pack| format!(": removed by {pack}")).unwrap_or_default();
    writeln!(out, "{}", printable(&format!("{}{removal}", explanation.record)))?;
    let settings = Vec::from_iter(
        explanation
            .fields
            .iter()
            .map(|field| printable(&format!("{} = {}", field.field, short(&field.value)))),
    );
    let width = settings.iter().map(|setting| setting.chars().count()).max().unwrap_or(0).min(100);
    explanation.fields.iter().zip(settings).try_for_each(
        |(Field { set_by, overrides, .. }, setting)| {
            let beneath = if overrides.is_empty() {
                String::new()
            } else {
                format!(", over {}", overrides.join(" and "))
            };
            writeln!(out, "  {setting:<width$}  {}", printable(&format!("{set_by}{beneath}")))
        },
    )
}
