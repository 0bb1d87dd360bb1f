//! Finds where one layer overrules another.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::edits::Edit;
use super::members::siblings;
use super::stack::{Effect, Operation, Override, Stack};
use crate::catalog::{Catalog, Key};
use crate::pack::changes::{ArchivedChange as Change, ArchivedLevelPatch, ArchivedMember};
use crate::schema::plain::Asset;
use crate::schema::value::MAX_DEPTH;

/// Two layers that write one thing. The later one wins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict<'a> {
    /// A field or a member as `item/axe.stats.damage` or `cellar/rat.health.now`, a record or an entity that is patched
    /// and then removed as `item/axe`, the first of some cells as `cellar/walls[3,4]`, an asset's key, or `start`.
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

/// The edits of one record or level that no later one has replaced, by path.
#[derive(Default)]
struct LiveEdits<'a>(BTreeMap<Vec<&'a str>, Vec<(usize, Effect)>>);

impl<'a> LiveEdits<'a> {
    /// Applies an edit, and returns the other packs that it overrules.
    fn overrule(&mut self, Edit { pack, path, effect }: Edit<'a>) -> BTreeSet<usize> {
        let mut losers = BTreeSet::new();
        // An adjustment builds on what is there, and a new key takes the place of nothing that the map's author wrote.
        if !matches!(effect, Effect::Adjust | Effect::AddKey) {
            let nearest = (0..=path.len()).rev().find_map(|len| self.0.get(&path[..len]));
            losers.extend(
                nearest.into_iter().flatten().filter(|it| it.1 == Effect::Set).map(|it| it.0),
            );
        }
        if effect != Effect::Adjust {
            let inside = self.0.range(path.clone()..).take_while(|(at, _)| at.starts_with(&path));
            for at in Vec::from_iter(inside.map(|(at, _)| at.clone())) {
                losers.extend(self.0.remove(&at).into_iter().flatten().map(|(loser, _)| loser));
            }
        }
        self.0.entry(path).or_default().push((pack, effect));
        losers.remove(&pack);
        losers
    }
}

/// The subject of each conflict, with the packs that lost and won.
type Clashes = Vec<(String, [usize; 2])>;

impl Catalog {
    /// Each thing that two layers write.
    pub fn conflicts(&self) -> Vec<Conflict<'_>> {
        let Some(stack) = Stack::of(self) else { return Vec::new() };
        let mut clashes = self.clashes_in_tables(stack);
        for roster in stack.rosters.values() {
            let patches = roster.patches.iter().filter_map(|applied| {
                Some((applied.pack, &stack.pack(applied.pack).level_patches().ok()?[applied.index]))
            });
            clashes_in_level(stack, patches, &mut clashes);
        }
        clashes.extend(stack.overrides.iter().map(|&(what, packs)| match what {
            Override::Asset(asset) => (self.asset(Asset(asset)).key().into(), packs),
            Override::Start => ("start".into(), packs),
        }));
        let conflict = |(subject, [loser, winner]): (_, [_; 2])| Conflict {
            subject,
            loser: stack.id(loser),
            winner: stack.id(winner),
        };
        clashes.into_iter().map(conflict).collect()
    }

    fn clashes_in_tables(&self, stack: &Stack) -> Clashes {
        let mut clashes = Vec::new();
        let mut place = None;
        let mut live = LiveEdits::default();
        for (index, &write) in stack.writes.iter().enumerate() {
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
            let of_abstract = || {
                let mut all = stack.lineages.get(&write.table)?.abstracts.iter();
                all.find_map(|(key, &number)| (number == write.row).then_some(Key::Text(key)))
            };
            for edit in stack.edits(write, stack.member_writes.get(&index)) {
                for loser in live.overrule(edit.clone()) {
                    let key =
                        table.key(write.row as usize).or_else(of_abstract).unwrap_or(Key::Text(""));
                    let record = format!("{}/{key}", table.model.record.name.id);
                    let subject = [&[record.as_str()], &edit.path[..]].concat().join(".");
                    clashes.push((subject, [loser, write.pack]));
                }
            }
        }
        clashes
    }
}

fn clashes_in_level<'a>(
    stack: &'a Stack,
    patches: impl Iterator<Item = (usize, &'a ArchivedLevelPatch)>,
    clashes: &mut Clashes,
) {
    let mut live = LiveEdits::default();
    let mut cells = BTreeMap::new();
    for (pack, patch) in patches {
        let level = &patch.level;
        let mut edits = Vec::new();
        let mut note =
            |path: &[&'a str], effect| edits.push(Edit { pack, path: path.into(), effect });
        patch.removed.iter().for_each(|id| note(&[id], Effect::Create));
        for entity in patch.changed.iter() {
            entity.tags.iter().for_each(|_| note(&[&entity.id, "tags"], Effect::Set));
            for given in entity.components.iter() {
                let components =
                    stack.layer(pack).map_or(&[][..], |layer| layer.model.components());
                let Some(component) = components.get(given.component.to_native() as usize) else {
                    continue;
                };
                let mut path = vec![entity.id.as_str(), &component.record.name.id];
                walk(&mut path, (&given.change, &given.members), &mut note);
            }
        }
        for edit in edits {
            let subject = || format!("{level}/{}", edit.path.join("."));
            clashes.extend(
                live.overrule(edit.clone()).into_iter().map(|loser| (subject(), [loser, pack])),
            );
        }
        for grid in patch.cells.iter() {
            let mut losers = BTreeSet::new();
            for [x, y, value] in grid.cells.iter().map(|cell| cell.map(u32::from)) {
                let place = [(x, grid.origin[0]), (y, grid.origin[1])]
                    .map(|(at, origin)| origin.to_native().saturating_add(at.into()));
                if let Some((loser, before)) =
                    cells.insert((grid.grid.as_str(), place), (pack, value))
                    && loser != pack
                    && before != value
                    && losers.insert(loser)
                {
                    clashes.push((format!("{level}/{}[{x},{y}]", grid.grid), [loser, pack]));
                }
            }
        }
    }
}

/// Notes what a member at `path` does, or what those inside it do.
fn walk<'a>(
    path: &mut Vec<&'a str>,
    (change, inside): (&Change, &'a [ArchivedMember]),
    note: &mut impl FnMut(&[&'a str], Effect),
) {
    match change {
        Change::Replace | Change::Drop => note(path, Effect::Set),
        Change::Scale { .. } | Change::Edit { .. } => note(path, Effect::Adjust),
        Change::Merge | Change::MergeOrAdd if path.len() < MAX_DEPTH => {
            for given in siblings(inside).unwrap_or_default() {
                path.push(given.name);
                walk(path, (given.change, given.inside), note);
                path.pop();
            }
        }
        Change::Merge | Change::MergeOrAdd | Change::Unset => {}
    }
}
