//! For the compiler: fills in the rows of a base pack's records that have bases.
#![allow(missing_docs)]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rkyv::rancor::Failure;

use super::copier::{Copier, zeros};
use super::drafts::{Draft, Rows};
use crate::convert::ConvertError;
use crate::memory::Region;
use crate::model::{Model, RecordWriter};
use crate::pack::Sealed;
use crate::pack::blobs::{ArchivedTableBlob, Data, TableBlob};
use crate::pack::changes::{ArchivedFamily, Family};

/// A record's row and its base.
#[derive(Clone, Copy)]
pub struct InheritanceNode {
    /// `None` if it is abstract.
    pub row: Option<usize>,
    pub base: Option<Base>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    /// A record that has no base of its own.
    Row(usize),
    /// An earlier relative.
    Relative(usize),
}

/// Why a relative has no value.
pub enum InheritError {
    /// It, or a base, has a fault of its own.
    Skipped,
    /// Neither it nor a base gives the values at these paths.
    Missing(Vec<String>),
    /// `path` is as `.stats.hp`.
    Refused { path: String, cause: String },
}

pub struct Flattened {
    /// The rows of misfits are left zero.
    pub blob: TableBlob,
    /// By their places among the relatives.
    pub misfits: Vec<(usize, InheritError)>,
}

/// `flat` has the table's other rows, and `kin` is `None` for a relative with a fault. `spend` is told of the bytes that
/// inheritance makes. The result is `None` if it refuses them, or they do not fit in memory.
pub fn flatten(
    model: &Model,
    (flat, family): (&TableBlob, &Family),
    kin: &[Option<InheritanceNode>],
    spend: &mut dyn FnMut(usize) -> bool,
) -> Option<Flattened> {
    let table = family.table as usize;
    let record = &model.tables()[table].record;
    let mut bytes = zeros(flat.rows.0.len(), 1).ok()?;
    let aligned = |sealed: Result<Sealed, _>| Region::copy_of(sealed.ok()?.bytes()).ok();
    let flat = aligned(Sealed::new(flat))?;
    let family = aligned(Sealed::new(family))?;
    let flat =
        Rows::new(None, record, rkyv::api::low::access::<ArchivedTableBlob, Failure>(&flat).ok()?);
    let family = rkyv::api::low::access::<ArchivedFamily, Failure>(&family).ok()?;
    let given = Rows::new(None, record, &family.values);

    let mut copier = Copier::new(model, None, table);
    copier.open(flat.source);
    copier.open(given.source);
    let mut scratch = copier.scratch();
    for (row, to) in bytes.chunks_exact_mut(record.size).enumerate() {
        flat.copy_row(&mut copier, row, RecordWriter::new(model, record, to)).ok()?;
    }
    copier.stored_bytes = 0;

    let mut drafts = BTreeMap::new();
    let mut misfits = Vec::new();
    for (index, (relative, kin)) in family.relatives.iter().zip(kin).enumerate() {
        let base = kin.and_then(|kin| kin.base);
        if let Some(base @ Base::Row(row)) = base
            && let Entry::Vacant(entry) = drafts.entry(base)
        {
            entry.insert(Draft::of_row(&mut scratch, record, (flat, row)).ok()?);
        }
        let Some(kin) = kin.filter(|_| base.is_none_or(|base| drafts.contains_key(&base))) else {
            misfits.push((index, InheritError::Skipped));
            continue;
        };
        let base = base.map(|base| &drafts[&base]);
        match Draft::of_relative(
            &mut scratch,
            (record, base),
            (given, index, &relative.members),
            &|_| false,
        ) {
            Err(ConvertError { path, cause, .. }) => {
                misfits.push((index, InheritError::Refused { path, cause }))
            }
            Ok((draft, _)) if kin.row.is_some() && !draft.missing.0.is_empty() => {
                let paths = draft.missing_paths().map(|path| path.join("."));
                misfits.push((index, InheritError::Missing(paths.collect())));
            }
            Ok((draft, _)) => {
                if let Some(row) = kin.row {
                    let to = &mut bytes[row * record.size..][..record.size];
                    draft.write((&mut copier, &scratch), to).ok()?;
                }
                drafts.insert(Base::Relative(index), draft);
            }
        }
        let made = [&mut copier, &mut scratch].map(|it| std::mem::take(&mut it.stored_bytes));
        spend(made[0] + made[1]).then_some(())?;
    }
    Some(Flattened { blob: TableBlob { rows: Data(bytes), pools: copier.finish() }, misfits })
}
