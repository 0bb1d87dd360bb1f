//! The content's definitions: their values, who gave each, and what refers to them.

use std::collections::BTreeMap;

use precast_core::catalog::Catalog;
use precast_core::layers::Author;
use precast_core::model::{Leaf, Target, View};
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::{Namer, Part};

use super::json::{Answer, PAGE, count, object};

/// The file and the line of each record of a table, by the id of its pack and its key.
pub type Files = BTreeMap<(String, String), (String, usize)>;

fn table(catalog: &Catalog, id: &str) -> Answer<usize> {
    catalog.model().table(id).ok_or_else(|| format!("there is no table `{id}`"))
}

fn link(catalog: &Catalog, table: usize, key: String) -> Value {
    let table = &catalog.model().tables()[table].record.name.id;
    Value::object([("$definition", key.into()), ("table", table.into())])
}

/// A page of the records of a table whose keys contain `text`. The abstract ones come last.
pub(super) fn list(catalog: &Catalog, id: &str, text: &str, offset: usize) -> Answer {
    let table = table(catalog, id)?;
    let rows = catalog.raw_table(table);
    let keys = rows.rows().filter_map(|row| Some(rows.key(row)?.to_string()));
    let abstracts = catalog.abstract_records(table).into_keys().map(|key| (key, true));
    let keys = keys.map(|key| (key, false)).chain(abstracts);
    let keys = Vec::from_iter(keys.filter(|(key, _)| key.contains(text)));
    let total = count(keys.len());
    let page = keys.into_iter().skip(offset).take(PAGE).map(|(key, is_abstract)| {
        Value::object([
            ("$definition", key.into()),
            ("table", id.into()),
            ("is_abstract", is_abstract.into()),
        ])
    });
    Ok(object! { total: total, rows: Value::list(page) })
}

/// One record: each field with its authors, from the first, and a page of what refers to it.
pub(super) fn record(
    catalog: &Catalog,
    id: &str,
    key: &str,
    files: &Files,
    offset: usize,
) -> Answer {
    let table = table(catalog, id)?;
    let row = catalog.raw_table(table).find_printed(key);
    let provenance =
        catalog.provenance(table, key).ok_or_else(|| format!("there is no {id} `{key}`"))?;
    let namer = Namer { catalog, entity: &|_| Value::Null };
    let linked =
        row.and_then(|row| Part::Record(catalog.raw_table(table).record(row)?).export(&[], namer));
    let author = |Author { pack, record, adjusts }| {
        let (file, line) =
            files.get(&(String::clone(&pack), String::clone(&record))).cloned().unzip();
        let base = (record != key).then(|| link(catalog, table, record));
        object! { pack: pack, base: base, file: file, line: line.map(count), adjusts: adjusts }
    };
    let fields = provenance.settings.into_iter().map(|setting| {
        let value =
            linked.as_ref().and_then(|all| setting.path.split('.').try_fold(all, Value::get));
        let value = value.cloned().unwrap_or(setting.value);
        object! {
            field: setting.path,
            value: value,
            authors: Value::list(setting.authors.into_iter().map(author)),
        }
    });
    let fields = Value::list(fields);
    let referrers = row.map(|row| referrers(catalog, table, row)).transpose()?.unwrap_or_default();
    Ok(object! {
        fields: fields,
        is_abstract: row.is_none() && provenance.removed_by.is_none(),
        removed_by: provenance.removed_by,
        total: count(referrers.len()),
        rows: Value::list(referrers.into_iter().skip(offset).take(PAGE)),
    })
}

/// Each field of a definition that names this one, and then each level that does.
fn referrers(catalog: &Catalog, table: usize, row: usize) -> Answer<Vec<Value>> {
    let names_it = |value: View<'_, '_>| {
        let mut is_named = false;
        catalog.follow(value, Leaf::DEFINITION, &mut |it| {
            is_named |= it.target == Target::Definition { table } && it.index() == row
        });
        is_named
    };
    let mut found = Vec::new();
    for other in 0..catalog.model().tables().len() {
        let rows = catalog.raw_table(other);
        for (key, record) in rows.rows().filter_map(|row| rows.key(row).zip(rows.record(row))) {
            for (field, _) in record.iter().filter(|&(_, value)| names_it(value)) {
                found.push(object! {
                    definition: link(catalog, other, key.to_string()),
                    field: &field.name.id,
                });
            }
        }
    }
    for (id, name) in catalog.levels() {
        let level = catalog.verified_level(id).map_err(|error| error.to_string())?;
        let mut ordinals = Vec::new();
        level.authored_fields(Leaf::DEFINITION, &mut |ordinal, _, value| {
            ordinals.extend(names_it(value).then_some(ordinal))
        });
        ordinals.sort_unstable();
        ordinals.dedup();
        if let Some(&first) = ordinals.first() {
            let first = level.names().ok().and_then(|names| names.of(Entity::authored(first)));
            found.push(object! { level: name, count: count(ordinals.len()), first: first });
        }
    }
    Ok(found)
}
