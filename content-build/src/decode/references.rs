//! References to assets, levels and definitions. Each is a name in JSON and an index in the pack.

use std::borrow::Cow;

use super::decoder::Decoder;
use super::names::NameSet;
use crate::diagnostics::{Code, Fault, quoted};
use crate::source::Node;

impl Decoder<'_, '_> {
    /// Looks `name` up, or reports it as an unknown `noun`. `if_none` is the help to give when the
    /// set is empty.
    #[inline]
    pub(super) fn resolve(
        &mut self,
        names: &NameSet,
        name: &str,
        node: Node<'_>,
        code: Code,
        noun: &str,
        if_none: &str,
    ) -> Option<u32> {
        self.blob.references += 1;
        names.find(name).or_else(|| {
            if !name.is_empty() && names.unread.may_include(name) {
                self.reader.faults.suppress();
                return None;
            }
            self.reader.refuse(node.span(), |place| {
                let help = names.help(name).unwrap_or_else(|| if_none.into());
                if name.is_empty() {
                    Fault::new(code, place, format!("this names no {noun}, and is not optional"))
                        .help(r#"name one, or in the schema, make the property `"optional": true` with no `default`"#)
                } else {
                    Fault::new(code, place, format!("unknown {noun} {}", quoted(name))).help(help)
                }
            })
        })
    }

    pub fn asset(&mut self, kind: Option<&str>, node: Node<'_>) -> Option<u32> {
        let key = self.reader.string(node, "an asset's key, as a string")?;
        let if_none = "list it in the manifest that `assets` in precast.json names";
        let asset =
            self.resolve(&self.scope.assets, &key, node, Code::MissingAsset, "asset", if_none)?;
        let found = &self.scope.asset_kinds[asset as usize];
        match kind {
            Some(kind) if !found.is_empty() && found != kind => {
                self.reader.refuse(node.span(), |place| {
                    let message = format!("asset {} is of kind {}", quoted(&key), quoted(found));
                    Fault::new(Code::IncompatibleReference, place, message)
                        .help(format!("name one of kind `{kind}`"))
                })
            }
            _ => Some(asset),
        }
    }

    pub fn level(&mut self, node: Node<'_>) -> Option<u32> {
        let id = self.reader.string(node, "a level's id, as a string")?;
        self.level_named(&id, node)
    }

    pub(super) fn level_named(&mut self, id: &str, node: Node<'_>) -> Option<u32> {
        let if_none = "list its file under `levels` in precast.json";
        self.resolve(&self.scope.levels, id, node, Code::UnknownReference, "level", if_none)
    }

    pub fn definition(&mut self, table: usize, node: Node<'_>) -> Option<u32> {
        let model = &self.scope.model.tables()[table];
        let is_wide = model.has_wide_keys();
        let key = match model.has_integer_keys() {
            true => Cow::Owned(self.reader.integer(node, is_wide)?.to_string()),
            false => self.reader.string(node, "a definition's key, as a string")?,
        };
        let if_none = "list its file under `definitions` in precast.json";
        let keys = &self.scope.tables[table];
        let noun = &model.record.name.id;
        let row = self.resolve(keys, &key, node, Code::UnknownReference, noun, if_none)?;
        self.blob.definitions_used.iter_mut().for_each(|used| used.push((table, row as usize)));
        self.reader
            .faults
            .trace()
            .inspect(|it| _ = it.lock().definitions.insert((table as u32, row)));
        Some(row)
    }
}
