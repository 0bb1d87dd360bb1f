//! The project's `renames`: what a definition's key used to be.

use std::collections::BTreeMap;

use precast_core::model::Model;
use precast_core::pack::blobs::Rename;

use super::definitions::DecodedTable;
use crate::decode::Scope;
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::source::{JsonType, Node, Reader, parse_integer};

/// The index of the table that a key under `definitions` or `renames` names.
pub(crate) fn table(key: Node<'_>, model: &Model, reader: &mut Reader<'_>) -> Option<usize> {
    let id = key.string()?;
    let ids = model.tables().iter().map(|table| table.record.name.id.as_str());
    model.table(&id).or_else(|| {
        reader.refuse(key.span(), |place| {
            let message = format!("the schema has no table {}", quoted(&id));
            Fault::new(Code::UnknownReference, place, message).help(nearest_help(&id, ids))
        })
    })
}

/// Each old key, and the row that it leads to through any later renames. An abstract record has no row, so its old keys go
/// to its family in `tables`.
pub(crate) fn read<'a>(
    node: Node<'a>,
    scope: &Scope<'_>,
    tables: &mut [DecodedTable],
    reader: &mut Reader<'_>,
) -> Vec<Rename> {
    let mut renames = Vec::new();
    for (_, pairs) in reader.entries(node) {
        let Some(table) = table(pairs.key(), scope.model, reader) else { continue };
        if scope.model.tables()[table].keys.is_empty() {
            reader.error(
                pairs.key().span(),
                Code::UnknownField,
                "this table has no keys to rename",
                "",
            );
            continue;
        }
        let keys = &scope.tables[table];
        let relatives = tables[table].family.iter_mut().flat_map(|family| &mut family.relatives);
        let mut abstracts = BTreeMap::from_iter(
            relatives.filter(|it| it.is_abstract).map(|it| (&*it.key, &mut it.was)),
        );
        let pairs = reader.entries(pairs);
        let numeric = scope.model.tables()[table].has_integer_keys();
        let key_text = |node: Node<'a>| {
            if numeric && node.json_type() == JsonType::Number {
                Some(parse_integer(node.raw()).ok()?.to_string().into())
            } else {
                node.string()
            }
        };
        let step = |key: &str| {
            pairs.binary_search_by(|(old, _)| (**old).cmp(key)).ok().map(|at| pairs[at].1)
        };
        for (old_key, node) in &pairs {
            reader.record_key(node.key());
            if numeric && old_key.parse::<i128>().map_or(true, |key| key.to_string() != **old_key) {
                let message =
                    format!("{} is not an integer, as the keys of this table are", quoted(old_key));
                reader.error(node.key().span(), Code::InvalidId, &message, "");
            }
            let Some(new_key) = key_text(*node).or_else(|| reader.wrong_type(*node, "the new key"))
            else {
                continue;
            };
            let chain = std::iter::successors(Some(new_key.clone()), |key| key_text(step(key)?));
            let mut steps = 0;
            let is_key = |key: &str| keys.find(key).is_some() || abstracts.contains_key(key);
            let last = chain.take(pairs.len() + 1).inspect(|_| steps += 1).find(|key| is_key(key));
            if is_key(old_key) {
                let message = format!("{} is renamed, and is still a key", quoted(old_key));
                let help = "an old key cannot be used again";
                reader.error(node.key().span(), Code::DuplicateId, &message, help);
            } else if let Some(was) = last.as_ref().and_then(|key| abstracts.get_mut(&**key)) {
                was.push(old_key.to_string());
            } else if let Some(row) = last.and_then(|key| keys.find(&key)) {
                renames.push(Rename { table: table as u32, old_key: old_key.to_string(), row });
            } else if steps > pairs.len() {
                let message = "these renames go round in a circle";
                reader.error(node.span(), Code::UnknownReference, message, "");
            } else if steps == 1 && !keys.unread.may_include(&new_key) {
                // A longer chain is reported at its last step.
                let noun = &scope.model.tables()[table].record.name.id;
                let message = format!("unknown {noun} {}", quoted(&new_key));
                reader.report(node.span(), |place| {
                    Fault::new(Code::UnknownReference, place, message)
                        .help(keys.help(&new_key).unwrap_or_default())
                });
            }
        }
    }
    renames
}
