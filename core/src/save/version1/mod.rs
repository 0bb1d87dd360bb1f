//! Reads a save of format version 1. It names no layers, keeps no copy of text or lists, and marks only the first
//! 64 fields of a component as untouched.

mod copies;

pub(super) use copies::add_copies;
use rkyv::rancor::Failure;
use rkyv::{Archive, Deserialize};

use super::format::{
    Origin, Owner, SaveBlob, SavedEngine, SavedInstance, SavedKey, SavedLevel, SavedPack,
    SavedSpan, SavedTable, SavedValue, SavedWorld, mask_words,
};
use super::{SaveError, schema_of};
use crate::schema::tokens::{self, Token};
use crate::schema::{Schema, State};

#[derive(Archive, Deserialize)]
struct Root {
    schema: Vec<Token>,
    content: String,
    content_hash: [u8; 16],
    levels: Vec<SavedLevel>,
    keys: Vec<SavedKey>,
    assets: Vec<String>,
    spans: Vec<SpanName>,
    restored_packs: Vec<Vec<u8>>,
    instances: Vec<SavedInstance>,
    tables: Vec<SavedTable>,
    handles: Vec<[u32; 2]>,
    world: SavedWorld,
    engine: SavedEngine,
}

#[derive(Archive, Deserialize)]
struct SpanName {
    owner: Owner,
    path: String,
}

pub(super) fn read(body: &[u8]) -> Result<(SaveBlob, Schema), SaveError> {
    let archived = rkyv::access::<ArchivedRoot, Failure>(body).map_err(|_| SaveError::BROKEN)?;
    let mut schema = schema_of(&archived.schema)?;
    let mut root = rkyv::deserialize::<Root, Failure>(archived).map_err(|_| SaveError::BROKEN)?;
    mark_states(&root, &mut schema);
    widen_masks(&mut root.tables, &schema)?;
    let span = |SpanName { owner, path }| SavedSpan {
        origin: Origin::Content { owner, path, route: String::new() },
        copy: None,
    };
    let slots = |table: &SavedTable| table.rows.saturating_add(table.free.len() as u32);
    let numbered_pack = |(number, pack)| SavedPack { number, pack };
    let blob = SaveBlob {
        schema: tokens::flatten(&schema.to_value()),
        content: root.content,
        content_hash: root.content_hash,
        layers: Vec::new(),
        levels: root.levels,
        keys: root.keys,
        assets: root.assets,
        spans: root.spans.into_iter().map(span).collect(),
        restored_packs: (0..).zip(root.restored_packs).map(numbered_pack).collect(),
        instances: root.instances,
        capacities: root.tables.iter().map(slots).collect(),
        tables: root.tables,
        handles: root.handles,
        world: root.world,
        engine: root.engine,
        has_version1_hash: true,
        sections: Vec::new(),
    };
    Ok((blob, schema))
}

/// Its schema does not say which types were resources or timers, but its values do.
fn mark_states(root: &Root, schema: &mut Schema) {
    let mut mark = |state: State, value: &SavedValue| {
        let named = schema.types.iter_mut().find(|named| named.record.name.id == value.id);
        if let Some(named) = named.filter(|named| !named.state.contains(&state)) {
            named.state.push(state);
        }
    };
    let players = root.world.controllers.all.iter().flat_map(|controller| &controller.states);
    root.world.resources.iter().for_each(|value| mark(State::Resource, value));
    root.engine.values.iter().for_each(|value| mark(State::Instance, value));
    players.for_each(|value| mark(State::Player, value));
    root.world.timers.all.iter().for_each(|timer| mark(State::Timer, &timer.value));
}

/// The fields past the 64th count as played, which loses nothing.
fn widen_masks(tables: &mut [SavedTable], schema: &Schema) -> Result<(), SaveError> {
    for column in tables.iter_mut().flat_map(|table| &mut table.columns) {
        let component = schema.components.iter().find(|it| it.record.name.id == column.component);
        let fields = component.map_or(0, |component| component.record.properties.len());
        let words = mask_words(fields);
        if words > 1 {
            if column.untouched.len().saturating_mul(words) > column.values.len() {
                return Err(SaveError::Damaged("a column has the wrong size"));
            }
            let widen = |&first: &u64| (0..words).map(move |at| if at == 0 { first } else { 0 });
            column.untouched = column.untouched.iter().flat_map(widen).collect();
        }
    }
    Ok(())
}
