//! The result of both passes, which the game's rules and the rewriting commands read.

use std::collections::BTreeMap;

use super::level;
use super::table_outline::TableOutline;
use crate::decode::Scope;
use crate::diagnostics::{Location, locations};

pub(crate) struct Assembled<'a> {
    /// The pack. If there are errors, it is absent or only a draft for running the game's rules.
    pub pack: Option<Vec<u8>>,
    /// The key of the first asset in each file, by the file's name.
    pub asset_files: BTreeMap<String, String>,
    pub tables: Vec<TableOutline<'a>>,
    pub levels: Vec<(level::LevelOutline<'a>, level::DecodedLevel)>,
    pub patches: Vec<level::patch::PatchOutline<'a>>,
    pub scope: Scope<'a>,
}

impl Assembled<'_> {
    /// Where each record and each patch of a table is written, by its key.
    pub fn locate_records(&self, table: usize) -> BTreeMap<String, Location> {
        let outline = &self.tables[table];
        let mut rows = Vec::new();
        match &outline.layer {
            Some(layer) => rows
                .extend(layer.added.iter().chain(&layer.patched).map(|(key, &row)| (&**key, row))),
            None => rows.extend(self.scope.tables[table].iter().zip(0..)),
        }
        let records = rows.into_iter().map(|(key, row)| (key, outline.rows[row]));
        let records =
            Vec::from_iter(records.chain(outline.relatives.iter().map(|it| (&*it.key, it.origin))));
        let places = records
            .iter()
            .map(|(_, origin)| origin.document.source.place(origin.span.first_byte()));
        records.iter().map(|(key, _)| (*key).into()).zip(locations(places)).collect()
    }
}
