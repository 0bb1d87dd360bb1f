//! `explain`: shows which record, file and layer gave each field of a definition.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use precast::Catalog;
use precast::inspector::Files;
use precast_build::{Code, json_value, nearest_help, printable};
use serde::Serialize;

use super::verb::Verb;
use crate::context::Context;
use crate::output::{Failure, shortened};

/// Say which record, file and layer gave each field of a record
#[derive(Args)]
pub(super) struct Explain {
    /// The record
    #[arg(value_name = "TABLE/KEY")]
    record: String,
    /// The game, then any layers; give content roots in place of packs to see files too
    #[arg(required = true, value_name = "SOURCE")]
    packs: Vec<PathBuf>,
}

impl Verb for Explain {
    const NAME: &str = "explain";
    const EXAMPLES: &[&str] = &["item/axe game.pack mod.pack", "unit/wolf my-game"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let Self { record, packs } = self;
        let (table, key) = record
            .split_once('/')
            .ok_or_else(|| Failure::usage("name the record as TABLE/KEY, such as `item/axe`"))?;
        let (revision, files) =
            context.mount_located(&packs, table, |it| context.show_warnings(it))?;
        let explanation =
            explanation(&record, (table, key), &revision, &files).map_err(|(message, help)| {
                Failure::refused(&packs[0], Code::UnknownReference, message, &help)
            })?;
        Ok(context.console.print(&explanation, |out| show(&explanation, out))?)
    }
}

#[derive(Serialize)]
struct Explanation<'a> {
    record: &'a str,
    removed_by: Option<String>,
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Field {
    /// A field's id, or the path of a member, as `stats.damage`.
    field: String,
    value: serde_json::Value,
    /// The pack that set the value.
    set_by: String,
    /// The packs that set it before that one, from the first.
    overrides: Vec<String>,
    /// Each record and patch that gave it, from the first.
    history: Vec<Author>,
}

#[derive(Serialize)]
struct Author {
    pack: String,
    /// The key of the record, or of one of its bases.
    record: String,
    /// A pack does not know its files.
    file: Option<String>,
    line: Option<usize>,
    /// Whether it made the value from the one before, as `$add` does.
    adjusts: bool,
}

/// The error is a message and its help.
fn explanation<'a>(
    record: &'a str,
    (table, key): (&str, &str),
    catalog: &Catalog,
    files: &Files,
) -> Result<Explanation<'a>, (String, String)> {
    let model = catalog.model();
    let tables = model.tables().iter().map(|table| &*table.record.name.id);
    let unknown_table = || (format!("unknown table `{table}`"), nearest_help(table, tables));
    let index = model.table(table).ok_or_else(unknown_table)?;
    let rows = catalog.raw_table(index);
    let provenance = catalog.provenance(index, key).ok_or_else(|| {
        let keys = rows.rows().filter_map(|row| Some(rows.key(row)?.to_string()));
        let keys = Vec::from_iter(keys.chain(catalog.abstract_records(index).into_keys()));
        (format!("unknown {table} `{key}`"), nearest_help(key, keys.iter().map(String::as_str)))
    })?;
    let fields = provenance.settings.into_iter().filter_map(|setting| {
        let mut packs = Vec::from_iter(setting.authors.iter().map(|author| author.pack.clone()));
        packs.dedup();
        let history = setting.authors.into_iter().map(|it| {
            let (file, line) = files.get(&(it.pack.clone(), it.record.clone())).cloned().unzip();
            Author { pack: it.pack, record: it.record, file, line, adjusts: it.adjusts }
        });
        let value = json_value(&setting.value);
        Some(Field {
            field: setting.path,
            value,
            set_by: packs.pop()?,
            overrides: packs,
            history: history.collect(),
        })
    });
    Ok(Explanation { record, removed_by: provenance.removed_by, fields: fields.collect() })
}

fn show(explanation: &Explanation<'_>, out: &mut dyn Write) -> io::Result<()> {
    let removal = explanation.removed_by.as_ref().map(|pack| format!(": removed by {pack}"));
    writeln!(
        out,
        "{}",
        printable(&format!("{}{}", explanation.record, removal.unwrap_or_default()))
    )?;
    let setting = |Field { field, value, .. }: &Field| format!("{field} = {}", shortened(value));
    let settings =
        Vec::from_iter(explanation.fields.iter().map(|field| printable(&setting(field))));
    let width = settings.iter().map(|setting| setting.chars().count()).max().unwrap_or(0).min(100);
    let (_, key) = explanation.record.split_once('/').unwrap_or_default();
    for (field, setting) in explanation.fields.iter().zip(settings) {
        writeln!(out, "  {setting:<width$}  {}", printable(&told(&field.history, key)))?;
    }
    Ok(())
}

/// A value's history, from its last author back. `key` is that of the record being explained.
fn told(history: &[Author], key: &str) -> String {
    let mut text = String::new();
    let mut link = "";
    for Author { pack, record, file, line, adjusts } in history.iter().rev() {
        let base = if record == key { String::new() } else { format!("{record} in ") };
        let place = file.as_ref().zip(*line).map(|(file, line)| format!(" ({file}:{line})"));
        text += &format!("{link}{base}{pack}{}", place.unwrap_or_default());
        link = if *adjusts { ", from " } else { ", over " };
    }
    text
}
