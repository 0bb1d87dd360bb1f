//! Which record of which pack gave each value.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::edits::{Edit, member_edits};
use super::lineage::Lineage;
use super::stack::{Effect, Operation, Stack};
use super::tables::Table;
use crate::catalog::{Catalog, Key};
use crate::model::RecordView;
use crate::schema::value::Value;

/// The history of a record.
#[doc(hidden)]
pub struct Provenance {
    /// Each field, or its members if some of them were given apart.
    pub settings: Vec<Setting>,
    pub removed_by: Option<String>,
}

/// The history of one value.
#[doc(hidden)]
pub struct Setting {
    /// From the record down, as `stats.damage`.
    pub path: String,
    pub value: Value,
    /// From the first.
    pub authors: Vec<Author>,
}

/// A record or a patch that gave a value.
#[doc(hidden)]
#[derive(Clone, PartialEq)]
pub struct Author {
    pub pack: String,
    /// The key of the record, or of one of its bases.
    pub record: String,
    /// Whether it made the value from the one before, as `$add` does.
    pub adjusts: bool,
}

impl Catalog {
    /// Calls `read` with a table whose records can be built again.
    fn rebuild<R>(
        &self,
        table: usize,
        read: impl FnOnce(&Stack, Table<'_>) -> Option<R>,
    ) -> Option<R> {
        let bare;
        let stack = match Stack::of(self) {
            Some(stack) => stack,
            None => {
                bare = Stack::bare(self).ok()?;
                &bare
            }
        };
        let lineage = match stack.lineages.get(&table) {
            Some(lineage) => Cow::Borrowed(lineage),
            None => Cow::Owned(Lineage::of_base(&stack.base, table).ok()?),
        };
        read(stack, Table::new(stack, table, &lineage).ok()?)
    }

    /// A record's fields, less those that it leaves for its descendants to give.
    fn export_draft(
        &self,
        (table, rebuilt): (usize, &mut Table<'_>),
        record: u32,
    ) -> Option<Value> {
        let draft = rebuilt.draft(record).ok()?.clone();
        let shapes = &self.model().tables()[table].record;
        let name = |reference| rebuilt.scratch.export(reference, &|it| self.name(it, None));
        let mut value = RecordView::new(self.model(), shapes, &draft.bytes).export(&name);
        draft.missing_paths().for_each(|path| remove(&mut value, path));
        if let Some((union, at)) = self.model().shapes_of(shapes).zip(shapes.flattened)
            && draft.missing.0.contains(std::slice::from_ref(&shapes.fields[at].name.id))
            && let Value::Object(members) = &mut value
        {
            members.retain(|(id, _)| *id != union.tag && shapes.field(id).is_some());
        }
        Some(value)
    }

    /// The fields of each abstract record of a table, by its key.
    #[doc(hidden)]
    pub fn abstract_records(&self, table: usize) -> BTreeMap<String, Value> {
        let all = self.rebuild(table, |_, mut rebuilt| {
            let abstracts = rebuilt.lineage.abstracts.iter();
            abstracts
                .map(|(key, &it)| {
                    Some((key.clone(), self.export_draft((table, &mut rebuilt), it)?))
                })
                .collect()
        });
        all.unwrap_or_default()
    }

    /// The history of the record with this key, which may be abstract or have been removed.
    #[doc(hidden)]
    pub fn provenance(&self, table: usize, key: &str) -> Option<Provenance> {
        let rows = self.raw_table(table);
        let row = Key::parse(rows.model, key).and_then(|key| {
            rows.find(key).or_else(|| (0..rows.len()).find(|&row| rows.key(row) == Some(key)))
        });
        self.rebuild(table, |stack, mut rebuilt| {
            let record =
                rebuilt.lineage.abstracts.get(key).copied().or(row.map(|row| row as u32))?;
            let last = rebuilt.origin(record).2.last().map(|(_, write)| write);
            if let Some(removal) = last.filter(|write| write.operation == Operation::Remove) {
                return Some(Provenance {
                    settings: Vec::new(),
                    removed_by: Some(stack.id(removal.pack).into()),
                });
            }
            rebuilt.own_writes = Some(BTreeMap::new());
            let value = self.export_draft((table, &mut rebuilt), record)?;
            let ancestry =
                Vec::from_iter(rebuilt.lineage.ancestry(record).map(|it| (it, rebuilt.key(it))));
            let mut edits = Vec::new();
            for (record, key) in ancestry.iter().rev() {
                let (pack, _, writes) = rebuilt.origin(*record);
                let mut own = Vec::from_iter(edits.is_empty().then_some(Edit {
                    pack,
                    path: Vec::new(),
                    effect: Effect::Set,
                }));
                let given = rebuilt.own_writes.as_ref().and_then(|all| all.get(record));
                own.extend(member_edits((self.model(), &rows.model.record), pack, given));
                for (at, write) in writes.filter(|(_, write)| write.operation != Operation::Remove)
                {
                    own.extend(stack.edits(write, rebuilt.member_writes.get(&at)));
                }
                edits.extend(own.into_iter().map(|edit| (key.as_str(), edit)));
            }
            let mut history = History { stack, path: Vec::new(), settings: Vec::new() };
            history.add(value, &Vec::from_iter(&edits));
            // A key is never inherited.
            let is_key =
                |path: &str| rows.model.record.field(path).is_some_and(|it| rows.model.is_key(it));
            for setting in history.settings.iter_mut().filter(|it| is_key(&it.path)) {
                setting.authors.drain(..setting.authors.len() - 1);
            }
            Some(Provenance { settings: history.settings, removed_by: None })
        })
    }
}

fn remove(value: &mut Value, path: &[String]) {
    let (Value::Object(members), [first, rest @ ..]) = (value, path) else { return };
    members.retain(|(name, _)| name != first || !rest.is_empty());
    members.iter_mut().filter(|(name, _)| name == first).for_each(|(_, inner)| remove(inner, rest));
}

struct History<'a> {
    stack: &'a Stack,
    path: Vec<String>,
    settings: Vec<Setting>,
}

impl History<'_> {
    /// Adds the history of the value at `path`. `edits` are those at it, around it or inside it, each with its record's key.
    fn add(&mut self, value: Value, edits: &[&(&str, Edit<'_>)]) {
        let depth = self.path.len();
        let is_split = depth == 0 || edits.iter().any(|(_, edit)| edit.path.len() > depth);
        match value {
            Value::Object(members) if is_split && !members.is_empty() => {
                for (name, value) in members {
                    let bears_on_it = |(_, edit): &&(_, Edit<'_>)| {
                        edit.path.get(depth).is_none_or(|&step| step == name)
                    };
                    let edits = Vec::from_iter(edits.iter().copied().filter(bears_on_it));
                    self.path.push(name);
                    self.add(value, &edits);
                    self.path.pop();
                }
            }
            value => {
                // Those before the one that created the value's holder never had it.
                let created = |(_, edit): &&(_, Edit<'_>)| {
                    matches!(edit.effect, Effect::Create | Effect::AddKey)
                        && edit.path.len() <= depth
                };
                let first = edits.iter().rposition(created).unwrap_or(0);
                let mut authors =
                    Vec::from_iter(edits[first..].iter().map(|(record, edit)| Author {
                        pack: self.stack.id(edit.pack).into(),
                        record: (*record).into(),
                        adjusts: edit.effect == Effect::Adjust || edit.path.len() > depth,
                    }));
                authors.dedup();
                self.settings.push(Setting { path: self.path.join("."), value, authors });
            }
        }
    }
}
