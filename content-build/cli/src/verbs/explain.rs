//! `explain`: shows which pack or layer set each field of a definition.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use precast::Catalog;
use precast_build::{Code, json_value, nearest_help, printable};
use serde::Serialize;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, shortened};

/// Say which pack set each field of a record
#[derive(Args)]
pub(super) struct Explain {
    /// The record
    #[arg(value_name = "TABLE/KEY")]
    record: String,
    /// The pack, then any layers
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
}

impl Verb for Explain {
    const NAME: &str = "explain";
    const EXAMPLES: &[&str] = &["item/axe game.pack mod.pack"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let Self { record, packs } = self;
        let (table, key) = record
            .split_once('/')
            .ok_or_else(|| Failure::usage("name the record as TABLE/KEY, such as `item/axe`"))?;
        let (_, revision) = context.mount_all(&packs)?;
        let explanation =
            explanation(&record, table, key, &revision).map_err(|(message, help)| {
                Failure::refused(&packs[0], Code::UnknownReference, message, &help)
            })?;
        Ok(context.console.print(&explanation, |out| show(&explanation, out))?)
    }
}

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
    /// The pack that set the value.
    set_by: &'a str,
    /// The packs beneath that one which also set the field, from the lowest.
    overrides: Vec<&'a str>,
}

/// The error is a message and its help.
fn explanation<'a>(
    record: &'a str,
    table: &str,
    key: &str,
    catalog: &'a Catalog,
) -> Result<Explanation<'a>, (String, String)> {
    let model = catalog.model();
    let tables = model.tables().iter().map(|table| &*table.record.name.id);
    let unknown_table = || (format!("unknown table `{table}`"), nearest_help(table, tables));
    let index = model.table(table).ok_or_else(unknown_table)?;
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
    let setting =
        |Field { field, value, .. }: &Field<'_>| format!("{field} = {}", shortened(value));
    let settings =
        Vec::from_iter(explanation.fields.iter().map(|field| printable(&setting(field))));
    let width = settings.iter().map(|setting| setting.chars().count()).max().unwrap_or(0).min(100);
    for (Field { set_by, overrides, .. }, setting) in explanation.fields.iter().zip(settings) {
        let packs = match overrides.is_empty() {
            true => set_by.to_string(),
            false => format!("{set_by}, over {}", overrides.join(" and ")),
        };
        writeln!(out, "  {setting:<width$}  {}", printable(&packs))?;
    }
    Ok(())
}
