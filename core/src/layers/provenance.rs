//! Which pack set what.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::stack::{Effect, Operation, Override, Stack};
use crate::catalog::{Catalog, Key};
use crate::schema::plain::Asset;
use crate::schema::value::Value;

/// Two layers that write one thing. The later one wins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict<'a> {
    /// A field or a member as `item/axe.stats.damage`, a record that is patched and then removed as `item/axe`, an asset's key, or `start`.
    pub subject: String,
    /// The id of the layer that is overruled.
    pub loser: &'a str,
    /// The id of the layer that overrules it.
    pub winner: &'a str,
}

impl fmt::Display for Conflict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, loser, winner } = self;
        write!(f, "`{loser}` and `{winner}` both change `{subject}`, and `{winner}` wins")
    }
}

/// The history of a record.
#[doc(hidden)]
pub struct Provenance<'a> {
    /// Each field, or its members if a layer has patched some of them.
    pub settings: Vec<Setting<'a>>,
    pub removed_by: Option<&'a str>,
}

/// The history of one value.
#[doc(hidden)]
pub struct Setting<'a> {
    /// From the record down, as `stats.damage`.
    pub path: String,
    pub value: Value,
    /// The packs that set it, from the lowest.
    pub packs: Vec<&'a str>,
}

/// Something that a pack did at one place in a record.
#[derive(Clone)]
struct Edit<'a> {
    pack: usize,
    /// Empty for the whole record.
    path: Vec<&'a str>,
    effect: Effect,
}

impl Stack {
    /// What the write with this index did. A removal counts as setting the whole record.
    fn edits<'a>(&'a self, index: usize) -> Vec<Edit<'a>> {
        let write = self.writes[index];
        let model = self.base.model();
        let record = &model.tables()[write.table].record;
        let fields = &record.fields;
        let edit = |path, effect| Edit { pack: write.pack, path, effect };
        let edits = match write.operation {
            Operation::Add { .. } | Operation::Remove => vec![edit(Vec::new(), Effect::Set)],
            Operation::Patch { field, .. } => vec![edit(vec![&fields[field].name.id], Effect::Set)],
            Operation::Merge { field, .. } => {
                let members = self.member_writes.get(&index).into_iter().flatten();
                Vec::from_iter(members.map(|member| {
                    let path = [&fields[field].name.id].into_iter().chain(&member.path);
                    edit(path.map(String::as_str).collect(), member.effect)
                }))
            }
        };
        let Some((union, at)) = model.shapes_of(record).zip(record.flattened) else { return edits };
        // The members of a flattened union lie among the record's own.
        let variants = union.variants.iter().flat_map(|&variant| &model.records()[variant].fields);
        let members =
            BTreeSet::from_iter(variants.map(|field| &*field.name.id).chain([&*union.tag]));
        let flatten = |old: Edit<'a>| match &old.path[..] {
            [first] if *first == fields[at].name.id => {
                members.iter().map(|&it| edit(vec![it], old.effect)).collect()
            }
            [first, rest @ ..] if *first == fields[at].name.id => {
                vec![edit(rest.into(), old.effect)]
            }
            _ => vec![old],
        };
        edits.into_iter().flat_map(flatten).collect()
    }
}

/// The edits of one record that no later one has replaced, by path.
#[derive(Default)]
struct LiveEdits<'a>(BTreeMap<Vec<&'a str>, (usize, Effect)>);

impl<'a> LiveEdits<'a> {
    /// Applies an edit, and returns the other packs that it overrules.
    fn overrule(&mut self, Edit { pack, path, effect }: Edit<'a>) -> Vec<usize> {
        let mut losers = Vec::new();
        // A new key takes the place of nothing that the map's author wrote.
        if effect != Effect::AddKey {
            let nearest = (0..=path.len()).rev().find_map(|len| self.0.get(&path[..len]));
            losers.extend(nearest.filter(|(_, effect)| *effect == Effect::Set).map(|it| it.0));
        }
        let inside = self.0.range(path.clone()..).take_while(|(at, _)| at.starts_with(&path));
        for at in Vec::from_iter(inside.map(|(at, _)| at.clone())) {
            losers.extend(self.0.remove(&at).map(|(loser, _)| loser));
        }
        self.0.insert(path, (pack, effect));
        losers.retain(|&loser| loser != pack);
        losers.sort_unstable();
        losers.dedup();
        losers
    }
}

impl Catalog {
    /// Each thing that two layers write.
    pub fn conflicts(&self) -> Vec<Conflict<'_>> {
        let Some(stack) = Stack::of(self) else { return Vec::new() };
        let conflict = |subject, [loser, winner]: [usize; 2]| Conflict {
            subject,
            loser: stack.id(loser),
            winner: stack.id(winner),
        };
        let mut conflicts = Vec::new();
        let mut place = None;
        let mut live = LiveEdits::default();
        for (index, write) in stack.writes.iter().enumerate() {
            let is_next_record = place.replace((write.table, write.row)) != place;
            // A patch of a record that another layer adds is meant for it, and is no conflict.
            let is_added = matches!(write.operation, Operation::Add { .. });
            if is_next_record || is_added {
                live = LiveEdits::default();
            }
            if is_added {
                continue;
            }
            let table = self.raw_table(write.table);
            let key = table.key(write.row as usize).unwrap_or(Key::Text(""));
            for edit in stack.edits(index) {
                for loser in live.overrule(edit.clone()) {
                    let record = format!("{}/{key}", table.model.record.name.id);
                    let subject = [&[record.as_str()], &edit.path[..]].concat().join(".");
                    conflicts.push(conflict(subject, [loser, write.pack]));
                }
            }
        }
        conflicts.extend(stack.overrides.iter().map(|&(what, packs)| match what {
            Override::Asset(asset) => conflict(self.asset(Asset(asset)).key().into(), packs),
            Override::Start => conflict("start".into(), packs),
        }));
        conflicts
    }

    /// The history of the record with this key, which may have been removed.
    #[doc(hidden)]
    pub fn provenance(&self, table: usize, key: &str) -> Option<Provenance<'_>> {
        let rows = self.raw_table(table);
        let key = Key::parse(rows.model, key)?;
        let row =
            rows.find(key).or_else(|| (0..rows.len()).find(|&row| rows.key(row) == Some(key)))?;
        let ids = Vec::from_iter(self.archives().map(|pack| pack.index().id.as_str()));
        let mut provenance = Provenance { settings: Vec::new(), removed_by: None };
        let mut edits = Vec::new();
        if row < self.base().raw_table(table).len() {
            edits.push(Edit { pack: 0, path: Vec::new(), effect: Effect::Set });
        }
        if let Some(stack) = Stack::of(self) {
            for index in stack.writes_to(table, row) {
                let write = stack.writes[index];
                provenance.removed_by =
                    (write.operation == Operation::Remove).then_some(ids[write.pack]);
                if provenance.removed_by.is_none() {
                    edits.extend(stack.edits(index));
                }
            }
        }
        if provenance.removed_by.is_none() {
            let edits = Vec::from_iter(&edits);
            let record = self.export(table, row);
            settings(&mut Vec::new(), record, &edits, &ids, &mut provenance.settings);
        }
        Some(provenance)
    }
}

/// Adds the history of the value at `path`. `edits` are those at it, around it or inside it.
fn settings<'a>(
    path: &mut Vec<String>,
    value: Value,
    edits: &[&Edit<'_>],
    ids: &[&'a str],
    out: &mut Vec<Setting<'a>>,
) {
    let depth = path.len();
    let is_split = depth == 0 || edits.iter().any(|edit| edit.path.len() > depth);
    match value {
        Value::Object(members) if is_split && !members.is_empty() => {
            for (name, value) in members {
                let bears_on_it =
                    |edit: &&Edit<'_>| edit.path.get(depth).is_none_or(|&step| step == name);
                let edits = Vec::from_iter(edits.iter().copied().filter(bears_on_it));
                path.push(name);
                settings(path, value, &edits, ids, out);
                path.pop();
            }
        }
        value => {
            // The packs beneath the one that created the value's holder never had it.
            let created = |edit: &&Edit<'_>| edit.effect != Effect::Set && edit.path.len() <= depth;
            let first = edits.iter().rposition(created).unwrap_or(0);
            let mut packs = Vec::from_iter(edits[first..].iter().map(|edit| ids[edit.pack]));
            packs.dedup();
            out.push(Setting { path: path.join("."), value, packs });
        }
    }
}
