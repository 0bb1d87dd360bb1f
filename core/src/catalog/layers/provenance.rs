//! Which pack set what.

use std::fmt;

use super::{Deed, Overlaid, Stack, Write};
use crate::catalog::{Catalog, Key};
use crate::plain::Asset;

/// Two layers that write one thing. The later one wins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict<'a> {
    /// A field as `item/axe.damage`, a record that is patched and then removed as `item/axe`, an asset's key, or `start`.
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
    pub row: usize,
    /// For each field, the packs that set it, from the lowest.
    pub fields: Vec<Vec<&'a str>>,
    pub removed_by: Option<&'a str>,
}

impl Stack {
    pub(super) fn writes_to(&self, table: usize, row: usize) -> &[Write] {
        let place = |write: &Write| (write.table, write.row as usize);
        let rest = &self.writes[self.writes.partition_point(|write| place(write) < (table, row))..];
        &rest[..rest.partition_point(|write| place(write) == (table, row))]
    }
}

impl Catalog {
    /// Each thing that two layers write.
    pub fn conflicts(&self) -> Vec<Conflict<'_>> {
        let Some(stack) = self.stack.as_deref() else { return Vec::new() };
        let conflict = |subject, [loser, winner]: [usize; 2]| Conflict {
            subject,
            loser: stack.id(loser),
            winner: stack.id(winner),
        };
        let mut conflicts = Vec::new();
        for writes in stack.writes.chunk_by(|a, b| (a.table, a.row) == (b.table, b.row)) {
            let table = self.raw_table(writes[0].table);
            let record = || {
                format!(
                    "{}/{}",
                    table.model.record.name.id,
                    table.key(writes[0].row as usize).unwrap_or(Key::Text(""))
                )
            };
            for (at, write) in writes.iter().enumerate() {
                let mut patches =
                    writes[..at].iter().rev().map_while(|earlier| match earlier.deed {
                        Deed::Patch { field, .. } => Some((field, earlier.pack)),
                        _ => None,
                    });
                conflicts.extend(match write.deed {
                    Deed::Patch { field, .. } => patches
                        .find(|&(other, pack)| other == field && pack != write.pack)
                        .map(|(_, loser)| {
                            conflict(
                                format!(
                                    "{}.{}",
                                    record(),
                                    table.model.record.fields[field].name.id
                                ),
                                [loser, write.pack],
                            )
                        }),
                    Deed::Remove => {
                        patches.next().map(|(_, loser)| conflict(record(), [loser, write.pack]))
                    }
                    Deed::Add { .. } => None,
                });
            }
        }
        conflicts.extend(stack.overlaid.iter().map(|&(what, packs)| match what {
            Overlaid::Asset(asset) => conflict(self.asset(Asset(asset)).key().into(), packs),
            Overlaid::Start => conflict("start".into(), packs),
        }));
        conflicts
    }

    /// The history of the record with this key, which may have been removed.
    #[doc(hidden)]
    pub fn provenance(&self, table: usize, key: &str) -> Option<Provenance<'_>> {
        let (rows, stack) = (self.raw_table(table), self.stack.as_deref());
        let key = rows.parse_key(key)?;
        let row =
            rows.find(key).or_else(|| (0..rows.len()).find(|&row| rows.key(row) == Some(key)))?;
        let (writes, id) =
            (stack.map_or(&[][..], |stack| stack.writes_to(table, row)), |write: &Write| {
                Some(stack?.id(write.pack))
            });
        let base = (row < self.base().raw_table(table).len()).then(|| self.id());
        let setters = |field| {
            writes.iter().filter(move |write| write.deed.sets(field).is_some()).filter_map(id)
        };
        Some(Provenance {
            row,
            fields: (0..rows.model.record.fields.len())
                .map(|field| base.into_iter().chain(setters(field)).collect())
                .collect(),
            removed_by: writes.last().filter(|write| write.deed == Deed::Remove).and_then(id),
        })
    }
}
