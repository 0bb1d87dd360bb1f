//! Which record of a table is the base of which.

use std::collections::BTreeMap;

use crate::catalog::Catalog;
use crate::pack::PackError;
use crate::pack::changes::ArchivedFamily;

/// Marks the number of an abstract record, which has no row.
pub(super) const ABSTRACT: u32 = 1 << 31;

#[derive(Clone, Default)]
pub(super) struct Lineage {
    /// Each record that has a base or is abstract, by its number.
    pub relatives: BTreeMap<u32, Relative>,
    /// The number of each abstract record, by its key.
    pub abstracts: BTreeMap<String, u32>,
    /// The same, by the keys that they have had.
    renamed: BTreeMap<String, u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Relative {
    pub pack: usize,
    /// Its place in that pack's family.
    pub index: usize,
    pub base: Option<u32>,
}

impl Lineage {
    /// The inheritance in a table of a pack with no layers.
    pub fn of_base(base: &Catalog, table: usize) -> Result<Self, PackError> {
        let mut lineage = Self::default();
        let Some(family) = base.archive().family(table)? else { return Ok(lineage) };
        let row = |key: &str| {
            let row = base.raw_table(table).find_printed(key).map(|row| row as u32);
            row.ok_or_else(|| PackError::damaged("its list of bases", "a record is missing"))
        };
        lineage.add(0, family, row)?;
        Ok(lineage)
    }

    /// Adds a pack's relatives. `row` finds a record that is not abstract.
    pub fn add(
        &mut self,
        pack: usize,
        family: &ArchivedFamily,
        row: impl Fn(&str) -> Result<u32, PackError>,
    ) -> Result<(), PackError> {
        for (index, relative) in family.relatives.iter().enumerate() {
            let find = |key: &str| self.find_abstract(key).map_or_else(|| row(key), Ok);
            let base = relative.base.as_ref().map(|key| find(key)).transpose()?;
            let next = ABSTRACT | self.abstracts.len() as u32;
            let number = match relative.is_abstract {
                true => *self.abstracts.entry(relative.key.to_string()).or_insert(next),
                false => row(&relative.key)?,
            };
            self.renamed.extend(relative.was.iter().map(|key| (key.to_string(), number)));
            self.relatives.insert(number, Relative { pack, index, base });
        }
        Ok(())
    }

    /// The number of the abstract record that has or had this key.
    pub fn find_abstract(&self, key: &str) -> Option<u32> {
        self.abstracts.get(key).or(self.renamed.get(key)).copied()
    }

    /// A record and then its bases, from the nearest. A loop repeats one of them, and ends.
    pub fn ancestry(&self, record: u32) -> impl Iterator<Item = u32> {
        let chain = std::iter::successors(Some(record), |record| self.relatives.get(record)?.base);
        chain.take(self.relatives.len() + 1)
    }
}
