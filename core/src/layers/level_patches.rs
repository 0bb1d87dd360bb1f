//! Writes a level anew, with the catalog's numbers and with each patch that a layer has for it.
//!
//! While patches are applied, a group lists its entities by their numbers in the roster, so an added one goes at the end.

use std::collections::{BTreeMap, BTreeSet};

use super::copier::{Copier, Links, SourceBlob};
use super::levels::{self, Copied};
use super::members::{self, Missing, siblings};
use super::stack::{AppliedPatch, Culprit, REMOVED, Refusal, Roster, Stack, blame, too_large};
use super::stamps::stamp;
use crate::catalog::Catalog;
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID};
use crate::memory::try_box;
use crate::model::{ComponentModel, RecordView, RecordWriter};
use crate::pack::blobs::{Column, Data, Group, Index, LevelBlob, LevelEntry, NONE, Tag};
use crate::pack::changes::{
    ArchivedChange as Change, ArchivedComponentPatch, ArchivedEntityPatch, ArchivedLevelPatch,
};
use crate::pack::{Archive, PackError, PackWriter, Sealed};
use crate::schema::plain::{Entity, LevelId};

/// A pack of the level with this number alone.
pub(super) fn patched(catalog: &Catalog, stack: &Stack, level: usize) -> Result<Archive, Refusal> {
    let model = catalog.model();
    let id = catalog.level_name(LevelId(level as u32));
    let location = catalog.overlay().map(|overlay| overlay.levels.by_number[level]);
    let (pack, entry) = location.map_or((0, level), |it| (it.pack, it.entry));
    let archive = stack.pack(pack);
    let damaged = |cause| blame(archive, PackError::damaged(format_args!("level `{id}`"), cause));
    let old = archive.level(entry).map_err(damaged)?;
    let mut copier = Copier::new(model, Some(stack), model.tables().len() + level);
    copier.open(SourceBlob::new(stack.layer(pack), &old.pools));
    let refuse = |ConvertError { path, cause, .. }| {
        let at = if path.is_empty() { String::new() } else { format!("`{path}`: ") };
        let (blamed, subject) =
            if pack > 0 { (pack, "its") } else { (stack.layers.len(), "with it, the") };
        let cause = format!("{subject} level `{id}` does not fit `{}`: {at}{cause}", stack.id(0));
        PackError::layer(stack.id(blamed), cause)
    };
    let (mut blob, groups) = match stack.rosters.get(&(level as u32)) {
        None => levels::copy(&mut copier, old)
            .map_err(|error| Refusal { error: refuse(error), culprit: copier.dangling.take() })?,
        Some(roster) => {
            let mut scratch = copier.scratch();
            scratch.source = copier.source;
            let (blob, groups) = levels::copy(&mut scratch, old).map_err(refuse)?;
            let level = LevelId(level as u32);
            let mut draft = LevelDraft {
                catalog,
                stack,
                level,
                scratch,
                blob,
                groups,
                tags: BTreeMap::new(),
                sparse_rows: BTreeMap::new(),
            };
            draft.take_tags(0);
            roster.patches.iter().try_for_each(|applied| draft.apply(applied))?;
            let finished = draft.finish(roster, &mut copier);
            finished
                .map_err(|it| Refusal { culprit: copier.dangling.take().or(it.culprit), ..it })?
        }
    };
    blob.pools = copier.finish();
    blob.set_groups(model, groups);
    let mut writer = PackWriter::default();
    let blob = writer.add(Sealed::new(&{ blob }).map_err(too_large(archive))?);
    let entry = LevelEntry { id: id.into(), document: [0; 16], blob, names: NONE };
    let index = Index { levels: vec![entry], ..Index::default() };
    Ok(Archive::open(try_box(writer.finish(model, index).map_err(too_large(archive))?)?)?)
}

/// A level whose spans are those of `scratch`.
struct LevelDraft<'a> {
    catalog: &'a Catalog,
    stack: &'a Stack,
    level: LevelId,
    scratch: Copier<'a>,
    blob: LevelBlob,
    groups: BTreeMap<usize, Group>,
    tags: BTreeMap<String, BTreeSet<u32>>,
    /// By component.
    sparse_rows: BTreeMap<usize, SparseRows>,
}

/// In place of an entity's number, it marks the row of a sparse component that a patch has removed.
const DROPPED: u32 = u32::MAX;

/// Finds an entity's row in a sparse group. Rows are only added at the end, since keeping them in order would move the rest.
#[derive(Default)]
struct SparseRows {
    by_number: BTreeMap<u32, usize>,
    /// How many of the group's rows have been looked at.
    seen: usize,
}

impl SparseRows {
    fn find(&mut self, numbers: &[u32], number: u32) -> Option<usize> {
        self.by_number.extend(numbers[self.seen..].iter().copied().zip(self.seen..));
        self.seen = numbers.len();
        self.by_number.get(&number).copied().filter(|&row| numbers[row] != DROPPED)
    }
}

impl<'a> LevelDraft<'a> {
    fn apply(&mut self, applied: &'a AppliedPatch) -> Result<(), Refusal> {
        let patch = &self.stack.pack(applied.pack).level_patches()?[applied.index];
        let layer = self.stack.layer(applied.pack);
        let source =
            SourceBlob { layer, pools: &patch.added.pools, links: Links::Patch(&applied.links) };
        self.scratch.open(source);
        self.add(patch, applied.first).map_err(|error| self.refuse(applied.pack, "", error))?;
        for (entity, &number) in patch.changed.iter().zip(&applied.changed) {
            self.change(entity, number)
                .map_err(|error| self.refuse(applied.pack, &entity.id, error))?;
        }
        for cells in patch.cells.iter() {
            stamp(&mut self.blob, cells).map_err(|error| self.refuse(applied.pack, "", error))?;
        }
        Ok(())
    }

    /// Moves the blob's tags to `tags`. Its entities are numbered from `first`.
    fn take_tags(&mut self, first: u32) {
        for Tag { name, ordinals } in self.blob.tags.drain(..) {
            let numbers = ordinals.into_iter().map(|ordinal| ordinal.saturating_add(first));
            self.tags.entry(name).or_default().extend(numbers);
        }
    }

    fn add(&mut self, patch: &'a ArchivedLevelPatch, first: u32) -> Result<(), ConvertError> {
        let (added, groups) = levels::copy(&mut self.scratch, &patch.added)?;
        let has_kinds = !self.catalog.model().kinds().is_empty();
        for (kind, group) in groups {
            let alike =
                self.groups.iter().find(|(_, known)| components(known).eq(components(&group)));
            let key =
                if has_kinds { kind } else { alike.map_or(self.groups.len(), |(&key, _)| key) };
            append(self.groups.entry(key).or_default(), group, first);
        }
        for group in added.sparse {
            let component = group.columns[0].component;
            append(self.sparse_group(component), group, first);
        }
        self.blob.links = self.blob.links.saturating_add(added.links);
        self.blob.tags = added.tags;
        self.take_tags(first);
        Ok(())
    }

    fn sparse_group(&mut self, component: u32) -> &mut Group {
        let sparse = &mut self.blob.sparse;
        let at = sparse.iter().position(|group| group.columns[0].component == component);
        let at = at.unwrap_or_else(|| {
            let columns = vec![Column { component, ..Column::default() }];
            sparse.push(Group { ordinals: Vec::new(), columns });
            sparse.len() - 1
        });
        &mut sparse[at]
    }

    fn change(&mut self, patch: &'a ArchivedEntityPatch, number: u32) -> Result<(), ConvertError> {
        if let Some(tags) = patch.tags.as_ref() {
            self.tags.values_mut().for_each(|tagged| _ = tagged.remove(&number));
            tags.iter()
                .for_each(|tag| _ = self.tags.entry(tag.to_string()).or_default().insert(number));
        }
        let model = self.catalog.model();
        for patch in patch.components.iter() {
            let old =
                self.scratch.old_model().components().get(patch.component.to_native() as usize);
            let old = &old.ok_or(INVALID)?.record;
            let changed = match model.component_successor(&old.name.id) {
                _ if patch.row.len() != old.size => Err(INVALID.into()),
                Some(component) if !model.components()[component].runtime => {
                    let from = RecordView::new(self.scratch.old_model(), old, &patch.row);
                    self.change_component((patch, from), component, number)
                }
                None if model.schema().has_retired("component", &old.name.id) => Ok(()),
                _ => Err("the game's content no longer has that component".into()),
            };
            changed.map_err(|error| error.under(format_args!(".{}", old.name.id)))?;
        }
        Ok(())
    }

    fn change_component(
        &mut self,
        (patch, from): (&'a ArchivedComponentPatch, RecordView<'a, 'a>),
        index: usize,
        number: u32,
    ) -> Result<(), ConvertError> {
        let model = self.catalog.model();
        let component = &model.components()[index];
        let size = component.record.size;
        if component.sparse {
            self.sparse_group(index as u32);
        }
        let has_it = |group: &&mut Group| {
            components(group).any(|it| it == index as u32)
                && (component.sparse || group.ordinals.binary_search(&number).is_ok())
        };
        let group = self.groups.values_mut().chain(&mut self.blob.sparse).find(has_it);
        let Group { ordinals, columns } = group.ok_or(NO_COMPONENT)?;
        let column = columns.iter_mut().find(|it| it.component == index as u32).ok_or(INVALID)?;
        let masks = usize::from(component.inherits.is_some());
        let found = match component.sparse {
            true => self.sparse_rows.entry(index).or_default().find(ordinals, number),
            false => ordinals.binary_search(&number).ok(),
        };
        // An entity to which no level has given items has the list all the same, and zeros are an empty one.
        let is_new = found.is_none() && !component.is_list();
        let row = match (found, &patch.change) {
            (_, Change::Drop) if component.sparse => {
                found.into_iter().for_each(|row| ordinals[row] = DROPPED);
                return Ok(());
            }
            (_, Change::Drop) => return Err("it is not sparse, so it cannot be removed".into()),
            (Some(row), _) => row,
            (None, change) if matches!(change, Change::MergeOrAdd) || !is_new => {
                ordinals.push(number);
                column.rows.0.resize(ordinals.len() * size, 0);
                column.inherited.resize(ordinals.len() * masks, 0);
                ordinals.len() - 1
            }
            (None, _) => return Err(NO_COMPONENT.into()),
        };
        let bytes = &mut column.rows.0[row * size..][..size];
        let mut no_mask = 0;
        let mask = column.inherited.get_mut(row).unwrap_or(&mut no_mask);
        for given in
            siblings(&patch.members)?.iter().filter(|it| !matches!(it.change, Change::Unset))
        {
            let field = component.record.field_successor(given.name);
            if let Some(field) = field.filter(|&field| mask.unbounded_shr(field as u32) & 1 == 1) {
                *mask ^= 1 << field;
                inherit(self.catalog, &mut self.scratch, (component, field), bytes)?;
            }
        }
        let mut missing = Missing::default();
        let to = RecordWriter::new(model, &component.record, bytes);
        members::apply(
            &mut self.scratch,
            (&patch.members, from),
            (to, &mut missing),
            is_new,
            &|_| false,
        )?;
        // A new component leaves unset the fields that it takes from its definition.
        for path in &missing.0 {
            let field = component.record.field(&path[0]).filter(|_| path.len() == 1);
            *mask |= 1
                << field
                    .filter(|&it| component.inherits.iter().any(|from| from.covers(it)))
                    .ok_or(INVALID)?;
        }
        let written = RecordView::new(model, &component.record, bytes);
        match component.inherits.as_ref().filter(|_| *mask != 0).map(|it| it.definition(written)) {
            Some(None) => Err("it takes fields from a definition, and no longer names one".into()),
            _ => Ok(()),
        }
    }

    /// Puts the entities that are left in id order, with their items in the copier's pools.
    fn finish(mut self, roster: &Roster, copier: &mut Copier<'a>) -> Result<Copied, Refusal> {
        let ordinal = |number: u32| match number {
            DROPPED => REMOVED,
            _ => self.stack.ordinal(self.level.0, number),
        };
        let top = roster.patches.last().map_or(0, |patch| patch.pack);
        let mut groups = std::mem::take(&mut self.groups);
        let mut sparse = std::mem::take(&mut self.blob.sparse);
        for group in groups.values_mut().chain(&mut sparse) {
            let mut order = Vec::from_iter(group.ordinals.iter().map(|&it| ordinal(it)).zip(0..));
            order.retain(|&(ordinal, _)| ordinal & REMOVED == 0);
            order.sort();
            group.ordinals = order.iter().map(|&(ordinal, _)| ordinal).collect();
            for column in &mut group.columns {
                let record = &self.catalog.model().components()[column.component as usize].record;
                let mut rows = Vec::with_capacity(order.len() * record.size);
                for &(ordinal, row) in &order {
                    let start = rows.len();
                    rows.extend_from_slice(&column.rows.0[row * record.size..][..record.size]);
                    copier.adopt(&self.scratch, record, &mut rows[start..]).map_err(|error| {
                        let id = self
                            .catalog
                            .names_of(self.level)
                            .and_then(|it| it.of(Entity::authored(ordinal)));
                        self.refuse(
                            top,
                            id.unwrap_or_default(),
                            error.under(format_args!(".{}", record.name.id)),
                        )
                    })?;
                }
                column.rows = Data(rows);
                column.inherited = order
                    .iter()
                    .filter_map(|&(_, row)| column.inherited.get(row).copied())
                    .collect();
            }
        }
        groups.retain(|_, group| !group.ordinals.is_empty());
        sparse.retain(|group| !group.ordinals.is_empty());
        sparse.sort_by_key(|group| group.columns[0].component);
        let tag = |(name, numbers): (String, BTreeSet<u32>)| {
            let kept = numbers.into_iter().map(ordinal).filter(|ordinal| ordinal & REMOVED == 0);
            Tag { name, ordinals: BTreeSet::from_iter(kept).into_iter().collect() }
        };
        let tags = self.tags.into_iter().map(tag).filter(|tag| !tag.ordinals.is_empty()).collect();
        let entities = (roster.ordinals.len() - roster.removed.len()) as u32;
        Ok((LevelBlob { entities, sparse, tags, ..self.blob }, groups))
    }

    /// `entity` is the id of the one at fault, or `""`.
    fn refuse(
        &self,
        pack: usize,
        entity: &str,
        ConvertError { path, cause, .. }: ConvertError,
    ) -> Refusal {
        let level = self.catalog.level_name(self.level);
        let slash = if entity.is_empty() && path.is_empty() { "" } else { "/" };
        let cause = format!(
            "its patch of the level `{level}` does not fit at `{level}{slash}{entity}{path}`: {cause}"
        );
        let culprit = Culprit::Entity { level: self.level.index(), id: entity.into() };
        Refusal {
            error: PackError::layer(self.stack.id(pack), cause),
            culprit: Some(culprit.into()),
        }
    }
}

const NO_COMPONENT: &str = "the entity no longer has that component";

fn components(group: &Group) -> impl Iterator<Item = u32> {
    group.columns.iter().map(|column| column.component)
}

/// Adds the entities of `more`, which are numbered from `first`, to a group with the same columns or with none yet.
fn append(group: &mut Group, more: Group, first: u32) {
    group.ordinals.extend(more.ordinals.iter().map(|ordinal| ordinal.saturating_add(first)));
    group.columns.resize_with(more.columns.len(), Column::default);
    for (column, more) in group.columns.iter_mut().zip(more.columns) {
        column.component = more.component;
        column.rows.0.extend(more.rows.0);
        column.inherited.extend(more.inherited);
    }
}

/// Gives a field the value that it has from its definition, so that a patch can start from that.
fn inherit<'a>(
    catalog: &'a Catalog,
    scratch: &mut Copier<'a>,
    (component, field): (&'a ComponentModel, usize),
    bytes: &mut [u8],
) -> Result<(), ConvertError> {
    let (model, record) = (scratch.model(), &component.record);
    let inherits = component.inherits.as_ref().ok_or(INVALID)?;
    let row = inherits.definition(RecordView::new(model, record, bytes));
    let definition =
        row.and_then(|row| catalog.raw_table(inherits.table).record(row)).ok_or(INVALID)?;
    let shared = definition.record.field(&record.fields[field].name.id).ok_or(INVALID)?;
    let from = definition.field(&definition.record.fields[shared]);

    let patch = scratch.source;
    let pools = &catalog.table_pack(inherits.table).table(inherits.table)?.pools;
    scratch.open(SourceBlob { layer: None, pools, links: Links::Mounted });
    let mut to = RecordWriter::new(model, record, bytes);
    let copied = scratch.convert(from, to.field(&record.fields[field]), Basis::Nothing);
    scratch.source = patch;
    copied
}
