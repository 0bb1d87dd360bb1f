//! Copies a level, for a catalog whose numbers or schema are not those that it was compiled with.

use std::collections::BTreeMap;

use super::copier::{Copier, zeros};
use super::renames::may_drop_component;
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID, predecessor};
use crate::memory::try_collect;
use crate::model::RecordWriter;
use crate::pack::blobs::{
    ArchivedColumn, ArchivedGroup, ArchivedLevelBlob, Column, Data, Group, LevelBlob, NONE, owned,
};

/// A level that is being written, and its dense groups, as [`LevelBlob::set_groups`] takes them.
pub(super) type Copied = (LevelBlob, BTreeMap<usize, Group>);

/// Copies the level that is the copier's source. Its pools stay with the copier.
pub(super) fn copy<'a>(
    copier: &mut Copier<'a>,
    old: &'a ArchivedLevelBlob,
) -> Result<Copied, ConvertError> {
    let layer = copier.source.layer;
    let old_model = copier.old_model();
    let model = copier.model();
    let mode = old_model.schema().modes.get(old.mode.to_native() as usize).map(|mode| {
        let found = model.schema().modes.iter().position(|known| known == mode);
        found.ok_or_else(|| format!("there is no longer a mode `{mode}`"))
    });
    let asset = |asset: u32| layer.map_or(asset, |layer| layer.numbers.assets.of(asset));
    let mut preload = Vec::from_iter(old.preload.iter().map(u32::from).map(asset));
    preload.sort_unstable();
    let successor = |column: &ArchivedColumn| {
        let id = &old_model.components().get(column.component())?.record.name.id;
        model.component_successor(id).filter(|&new| !model.components()[new].runtime)
    };
    for (index, group) in old.groups.iter().chain(old.sparse.iter()).enumerate() {
        let is_sparse = index >= old.groups.len();
        for column in group.columns.iter().filter(|_| !group.ordinals.is_empty()) {
            let record = &old_model.components().get(column.component()).ok_or(INVALID)?.record;
            match successor(column) {
                Some(_) => layer.map_or(Ok(()), |layer| layer.undeclared.may_drop_any(record)),
                None => may_drop_component(record, old_model, model),
            }
            .map_err(|error| error.under(format_args!("{}", record.name.id)))?;
        }
        let columns = group.columns.iter().filter(|_| !group.ordinals.is_empty());
        let mut components = columns.filter_map(successor).map(|new| &model.components()[new]);
        if let Some(moved) = components.find(|new| new.sparse != is_sparse) {
            return Err(format!("whether `{}` is sparse has changed", moved.record.name.id).into());
        }
    }

    let mut group = |old: &'a ArchivedGroup, components: Vec<usize>| {
        let columns = old.columns.iter().rev().filter_map(|it| Some((successor(it)?, it)));
        let old_columns = BTreeMap::from_iter(columns);
        let columns = components.into_iter().map(|new| {
            let id = &model.components()[new].record.name.id;
            column(copier, old_columns.get(&new).copied(), new, old.ordinals.len())
                .map_err(|error| error.under(format_args!("{id}")))
        });
        let columns = columns.collect::<Result<_, _>>()?;
        let ordinals =
            try_collect(old.ordinals.iter().map(u32::from)).map_err(|why| why.to_string())?;
        Ok::<_, ConvertError>(Group { ordinals, columns })
    };
    let mut groups = BTreeMap::new();
    for (index, own) in old.groups_by_kind().filter(|(_, own)| !own.ordinals.is_empty()) {
        if model.kinds().is_empty() {
            let required = model.required_components().iter().copied();
            let components = own.columns.iter().filter_map(successor).chain(required);
            groups.insert(groups.len(), group(own, model.stored_columns(components))?);
            continue;
        }
        let kind = old_model.kinds().get(index).and_then(|kind| model.kind_successor(&kind.id));
        let Some(kind) = kind.filter(|kind| !groups.contains_key(kind)) else {
            return Err(format!("there is no longer a kind `{}`", old_model.kind_id(index)).into());
        };
        let components = model.kinds()[kind].components.iter().copied();
        groups.insert(kind, group(own, model.stored_columns(components))?);
    }
    let sparse = old.sparse.iter().filter_map(|own| Some((own, successor(own.columns.first()?)?)));
    let sparse = sparse.map(|(own, new)| group(own, vec![new])).collect::<Result<_, _>>()?;
    let level = LevelBlob {
        seed: old.seed.into(),
        mode: mode.transpose()?.map_or(NONE, |mode| mode as u32),
        entities: old.entities.into(),
        links: old.links.into(),
        head: Data(old.settings().to_vec()),
        boxes: owned(&old.boxes),
        grids: owned(&old.grids),
        tilesets: owned(&old.tilesets),
        tags: owned(&old.tags),
        groups: Vec::new(),
        sparse,
        preload,
        pools: Vec::new(),
    };
    Ok((level, groups))
}

/// Writes the column of the component `new`. A field that is new is inherited if it can be, as it would be if the
/// level were compiled again.
fn column(
    copier: &mut Copier<'_>,
    old: Option<&ArchivedColumn>,
    new: usize,
    count: usize,
) -> Result<Column, ConvertError> {
    let model = copier.model();
    let old_model = copier.old_model();
    let component = &model.components()[new];
    let record = &component.record;
    let inherits = component.inherits.as_ref();
    let old = old.map(|column| (column, &old_model.components()[column.component()].record));
    if old.is_some_and(|(column, record)| Some(column.rows.len()) != count.checked_mul(record.size))
    {
        return Err(INVALID.into());
    }
    // The field that names the definition is first, since it decides what the others may inherit.
    let mut fields = Vec::from_iter(record.fields.iter().enumerate().map(|(index, field)| {
        (index, field, old.and_then(|(_, record)| predecessor(record, field, index)))
    }));
    if let Some(inherits) = inherits {
        fields.swap(0, inherits.source);
    }
    let mut rows = zeros(count, record.size)?;
    let mut masks = Vec::new();
    for row in 0..count {
        let mut to = RecordWriter::new(model, record, &mut rows[row * record.size..]);
        let mut mask = 0;
        for &(index, field, predecessor) in &fields {
            let can_inherit =
                inherits.is_some_and(|it| it.covers(index) && it.definition(to.view()).is_some());
            let to = to.field(field);
            let stored =
                old.zip(predecessor).filter(|((column, _), at)| !column.is_inherited(row, *at));
            let copied = match stored {
                Some(((column, record), at)) => {
                    let from = column.record(old_model, row).field(&record.fields[at]);
                    copier.convert(from, to, Basis::Nothing)
                }
                None if can_inherit => {
                    mask |= 1 << index;
                    Ok(())
                }
                None => copier.fill(field, to, Basis::Nothing),
            };
            copied.map_err(|error| error.under(format_args!(".{}", field.name.id)))?;
        }
        masks.extend(inherits.map(|_| mask));
    }
    Ok(Column { component: new as u32, rows: Data(rows), inherited: masks })
}
