//! The blobs that say how one thing differs from another: a layer from its base, and a record from the one that it inherits.
#![allow(missing_docs)]

use glam::Vec2;
use rkyv::{Archive, Deserialize, Serialize};

use super::blobs::{Blob, Data, LevelBlob, Names, TableBlob};

/// What a layer changes, and the key of each number that it uses.
#[derive(Archive, Serialize, Default)]
pub struct LayerBlob {
    pub tables: Vec<TableEdits>,
    pub levels: Vec<Import>,
    pub assets: Vec<Import>,
    /// The entities of other packs that its far links name, in order of level and ordinal.
    pub objects: Vec<ObjectImport>,
}

/// What a layer does to one table. Its own copy of the table has a row for each of `added`, then one for each of `patches`.
#[derive(Archive, Serialize, Default)]
pub struct TableEdits {
    pub added: Vec<String>,
    pub patches: Vec<Patch>,
    pub removed: Vec<String>,
    pub imports: Vec<Import>,
}

/// A number that a layer uses, and the key that it stood for. Lists of these are in order of number.
#[derive(Archive, Serialize)]
pub struct Import {
    pub number: u32,
    pub key: String,
}

#[derive(Archive, Serialize)]
pub struct ObjectImport {
    pub level: u32,
    pub ordinal: u32,
    pub id: String,
    /// The entity's UUID, or zeros.
    pub uuid: [u8; 16],
}

#[derive(Archive, Serialize)]
pub struct Patch {
    pub key: String,
    /// The fields that it replaces whole. The rest of its row is zero, but for what a [`Merge`] lists.
    pub fields: Vec<u32>,
}

/// The section of a layer whose patches do more than replace fields.
#[derive(Archive, Serialize, Default)]
pub struct MergesBlob {
    /// In order of table, patch and field.
    pub merges: Vec<Merge>,
    /// The table and the row of each record that a `$drop` names. The layer mounts whether or not those are there.
    pub dropped: Vec<(u32, Import)>,
}

impl MergesBlob {
    pub const SECTION: &str = "merges";
}

/// A field that a patch gives in part. The values lie in the patch's row.
#[derive(Archive, Serialize)]
pub struct Merge {
    pub table: u32,
    pub patch: u32,
    /// The field itself, then what is given of it, in pre-order.
    pub members: Vec<Member>,
}

#[derive(Archive, Serialize, Deserialize, Clone)]
pub struct Member {
    /// A field's id or a map's key.
    pub name: String,
    pub change: Change,
    /// How many of the members that follow lie inside it.
    pub inside: u32,
}

/// What a patch does to a member.
#[derive(Archive, Serialize, Deserialize, Clone, PartialEq)]
pub enum Change {
    Replace,
    /// Its other members are zero in the row, so they must come from beneath.
    Merge,
    /// Its other members have their defaults in the row, which are used if there is no value beneath.
    MergeOrAdd,
    /// An abstract record leaves it for its descendants to give.
    Unset,
    /// It is a key that leaves its map, and the map in the row has no value for it.
    Drop,
    /// It is a number, which is multiplied and then added to.
    Scale {
        times: Amount,
        add: Amount,
    },
    /// It is a list, which loses some items and then gains others. Each lot lies end to end.
    Edit {
        drop: Vec<u8>,
        append: Vec<u8>,
    },
}

#[derive(Archive, Serialize, Deserialize, Clone, Copy, PartialEq)]
pub enum Amount {
    /// Its sign and its size, so that any 64-bit integer is exact.
    Integer {
        is_negative: bool,
        size: u64,
    },
    Number(f64),
}

/// The section of a pack whose records have bases.
#[derive(Archive, Serialize, Default)]
pub struct FamiliesBlob {
    /// In order of table.
    pub families: Vec<Family>,
}

impl FamiliesBlob {
    pub const SECTION: &str = "families";
}

/// The records of one table that have a base or are abstract, as they are written.
#[derive(Archive, Serialize, Deserialize, Clone)]
pub struct Family {
    pub table: u32,
    /// Each comes after its base.
    pub relatives: Vec<Relative>,
    /// A row for each relative, with the values that it gives.
    pub values: TableBlob,
}

#[derive(Archive, Serialize, Deserialize, Clone)]
pub struct Relative {
    pub key: String,
    pub base: Option<String>,
    pub is_abstract: bool,
    /// The keys that an abstract record has had.
    pub was: Vec<String>,
    /// What it gives, in pre-order.
    pub members: Vec<Member>,
}

/// The section of a layer that changes levels of the packs beneath it.
#[derive(Archive, Serialize, Default)]
pub struct LevelPatchesBlob {
    /// In order of the levels' ids.
    pub patches: Vec<LevelPatch>,
}

impl LevelPatchesBlob {
    pub const SECTION: &str = "level-patches";
}

#[derive(Archive, Serialize, Default)]
pub struct LevelPatch {
    pub level: String,
    pub removed: Vec<String>,
    /// The entities that it adds, as a level of their own. Its pools serve `changed` too.
    pub added: LevelBlob,
    pub added_ids: Names,
    pub changed: Vec<EntityPatch>,
    /// The entities that its links name.
    pub links: Vec<Import>,
    pub cells: Vec<CellPatch>,
}

#[derive(Archive, Serialize)]
pub struct EntityPatch {
    pub id: String,
    /// The tags that replace its own.
    pub tags: Option<Vec<String>>,
    pub components: Vec<ComponentPatch>,
}

#[derive(Archive, Serialize)]
pub struct ComponentPatch {
    pub component: u32,
    /// The component as a member: `Merge`, `MergeOrAdd` for a sparse one that the entity lacked, or `Drop`.
    pub change: Change,
    pub row: Data,
    /// What it gives, in pre-order.
    pub members: Vec<Member>,
}

#[derive(Archive, Serialize)]
pub struct CellPatch {
    pub grid: String,
    /// The grid's size when the patch was compiled, and its origin then, counted in cells.
    pub size: [u32; 2],
    pub origin: [i64; 2],
    /// For a grid of tiles, the name and the first number of each of the level's tilesets then.
    pub tilesets: Vec<Import>,
    /// The column, the row and the value of each.
    pub cells: Vec<[u32; 3]>,
}

/// What [`CellPatch::origin`] holds for a grid.
pub fn origin_in_cells(origin: Vec2, cell_size: Vec2) -> [i64; 2] {
    (origin / cell_size).to_array().map(|cells| cells.round() as i64)
}

impl Blob for LayerBlob {
    const ROLE: u8 = 6;
}
impl Blob for MergesBlob {
    const ROLE: u8 = 7;
}
impl Blob for FamiliesBlob {
    const ROLE: u8 = 8;
}
impl Blob for LevelPatchesBlob {
    const ROLE: u8 = 9;
}
