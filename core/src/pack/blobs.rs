//! What each blob holds. Nothing is archived recursively,
//! so rkyv's check takes bounded stack.
#![allow(missing_docs)]

use std::collections::BTreeMap;

use rkyv::rancor::Fallible;
use rkyv::ser::{Allocator, Writer, WriterExt};
use rkyv::vec::{ArchivedVec, VecResolver};
use rkyv::{Archive, Deserialize, Place, Serialize};

use crate::model::{Model, RecordView};
use crate::schema::tokens::Token;

/// Stands for "none" where a field holds an index.
pub const NONE: u32 = u32::MAX;

/// Enough for every plain type.
pub const DATA_ALIGN: usize = 16;

/// Bytes that start aligned, so that they can be read in place as plain data.
#[derive(Clone, Default)]
pub struct Data(pub Vec<u8>);

impl Archive for Data {
    type Archived = ArchivedVec<u8>;
    type Resolver = VecResolver;

    fn resolve(&self, resolver: VecResolver, out: Place<Self::Archived>) {
        ArchivedVec::resolve_from_slice(&self.0, resolver, out);
    }
}

impl<S: Fallible + Allocator + Writer + ?Sized> Serialize<S> for Data {
    fn serialize(&self, serializer: &mut S) -> Result<VecResolver, S::Error> {
        serializer.align(DATA_ALIGN)?;
        ArchivedVec::serialize_from_slice(&self.0, serializer)
    }
}

impl<D: Fallible + ?Sized> Deserialize<Data, D> for ArchivedVec<u8> {
    fn deserialize(&self, _: &mut D) -> Result<Data, D::Error> {
        Ok(Data(self.to_vec()))
    }
}

/// What a pack holds. Its tables, levels and assets are each in key order, and name their blobs by number.
#[derive(Archive, Serialize, Default)]
pub struct Index {
    pub id: String,
    /// For a layer, the id of the pack that it is for, and otherwise empty.
    pub extends: String,
    /// For a layer, its `LayerBlob`.
    pub layer: Option<u32>,
    pub start: u32,
    /// As `precast.json` sets it, or zero. A layer that sets none takes its base's.
    pub pixels_per_unit: f32,
    pub schema: u32,
    pub tables: Vec<TableEntry>,
    pub levels: Vec<LevelEntry>,
    pub assets: Vec<AssetEntry>,
    pub renames: Vec<Rename>,
    pub blobs: Vec<Extent>,
}

#[derive(Archive, Serialize)]
pub struct Extent {
    pub offset: u64,
    pub len: u64,
    /// Covers the blob and the zeros up to the next one.
    pub checksum: u64,
}

#[derive(Archive, Serialize)]
pub struct TableEntry {
    pub id: String,
    pub rows: u32,
    pub blob: u32,
    /// The rows that this pack's levels name, so that a removal is checked without reading them.
    pub placed: Bits,
}

impl TableEntry {
    /// An entry with no row marked as placed.
    pub(crate) fn new(id: &str, rows: u32, blob: u32) -> Self {
        Self { id: id.into(), rows, blob, placed: Bits::default() }
    }
}

/// A set of small numbers.
#[derive(Archive, Serialize, Default)]
pub struct Bits(Vec<u8>);

impl Bits {
    pub fn insert(&mut self, number: u32) {
        let at = number as usize / 8;
        self.0.resize(self.0.len().max(at + 1), 0);
        self.0[at] |= 1 << (number % 8);
    }
}

impl FromIterator<u32> for Bits {
    fn from_iter<T: IntoIterator<Item = u32>>(numbers: T) -> Self {
        let mut bits = Self::default();
        numbers.into_iter().for_each(|number| bits.insert(number));
        bits
    }
}

impl ArchivedBits {
    pub fn contains(&self, number: u32) -> bool {
        self.0.get(number as usize / 8).is_some_and(|byte| byte >> (number % 8) & 1 == 1)
    }
}

#[derive(Archive, Serialize)]
pub struct LevelEntry {
    pub id: String,
    /// Its UUID, or zeros.
    pub document: [u8; 16],
    pub blob: u32,
    /// Authored ids have a blob of their own, which loading a world does not touch.
    pub names: u32,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct AssetEntry {
    pub key: String,
    pub kind: String,
    /// The file's bytes as they are, or `NONE` when the pack has none.
    pub blob: u32,
    pub optional: bool,
    pub placeholder: u32,
    /// Zero when not given.
    pub pixels_per_unit: f32,
}

#[derive(Archive, Serialize)]
pub struct Rename {
    pub table: u32,
    pub old_key: String,
    pub row: u32,
}

/// The schema's value, flattened in pre-order.
#[derive(Archive, Serialize)]
pub struct SchemaBlob {
    pub tokens: Vec<Token>,
}

#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct TableBlob {
    pub rows: Data,
    pub pools: Vec<Data>,
}

#[derive(Archive, Serialize, Default)]
pub struct LevelBlob {
    pub seed: u64,
    pub mode: u32,
    pub entities: u32,
    pub links: u32,
    /// A `Settings`, then the kind of each group as a `u32` if any kind has no group.
    pub head: Data,
    /// `StaticBox`es, in id order.
    pub boxes: Data,
    /// In id order.
    pub grids: Vec<GridBlob>,
    /// In order of the numbers of their first tiles.
    pub tilesets: Vec<TilesetBlob>,
    /// In the order of the kinds, or with no kinds one for each distinct set of components.
    pub groups: Vec<Group>,
    /// A group of one column for each sparse component that an entity has.
    pub sparse: Vec<Group>,
    pub tags: Vec<Tag>,
    pub preload: Vec<u32>,
    pub pools: Vec<Data>,
}

/// The size of the settings at the start of a level's head.
pub const SETTINGS_SIZE: usize = 28;

impl LevelBlob {
    /// Sets the dense groups of a level whose head holds its settings. Each is keyed by its kind, or in a schema
    /// without kinds by its position.
    pub fn set_groups(&mut self, model: &Model, mut placed: BTreeMap<usize, Group>) {
        // A few empty groups cost little, and with them the level has the bytes that version 1 gave it.
        const MOST_EMPTY: usize = 16;
        if model.kinds().len() <= placed.len() + MOST_EMPTY {
            for kind in 0..model.kinds().len() {
                placed.entry(kind).or_insert_with(|| Group::of_kind(model, kind));
            }
        } else {
            self.head.0.extend(placed.keys().flat_map(|&kind| (kind as u32).to_le_bytes()));
        }
        self.groups = placed.into_values().collect();
    }
}

impl ArchivedLevelBlob {
    /// The bytes of its `Settings`.
    pub fn settings(&self) -> &[u8] {
        self.head.get(..SETTINGS_SIZE).unwrap_or_default()
    }

    /// The kind of each group. It is empty if every kind has a group.
    pub fn listed_kinds(&self) -> &[u32] {
        let bytes = self.head.get(SETTINGS_SIZE..).unwrap_or_default();
        bytemuck::try_cast_slice(bytes).unwrap_or_default()
    }

    /// Each dense group with its kind, or in a schema without kinds with its position.
    pub fn groups_by_kind(&self) -> impl Iterator<Item = (usize, &ArchivedGroup)> + Clone {
        let listed = self.listed_kinds();
        let kind = move |at: usize| listed.get(at).map_or(at, |&kind| kind as usize);
        self.groups.iter().enumerate().map(move |(at, group)| (kind(at), group))
    }

    /// The group that `groups_by_kind` gives for a kind.
    pub fn group_of(&self, kind: usize) -> Option<&ArchivedGroup> {
        match self.listed_kinds() {
            [] => self.groups.get(kind),
            listed => self.groups.get(listed.binary_search(&(kind as u32)).ok()?),
        }
    }
}

#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct GridBlob {
    pub id: String,
    pub origin: [f32; 2],
    pub cell_size: [f32; 2],
    pub width: u32,
    pub height: u32,
    /// As [`Cells`](super::Cells) reads them.
    pub cells: Data,
    /// Present if its cells are tiles of the level's tilesets.
    pub tiling: Option<Tiling>,
}

#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct Tiling {
    /// Layers are drawn from the lowest to the highest.
    pub depth: u32,
    pub visible: bool,
    pub opacity: f32,
    pub layout: String,
    /// `LooseTile`s, in drawing order.
    pub loose: Data,
}

/// A tile that a cell cannot hold: one that lies on another, off the grid, or is translucent.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LooseTile {
    /// The lower left corner of where its cell would be.
    pub corner: [f32; 2],
    pub cell: u32,
    pub opacity: f32,
}

/// The top four bits of a tile's cell. The rest is its tileset's first number plus its id.
pub const FLIP_X: u32 = 1 << 31;
pub const FLIP_Y: u32 = 1 << 30;
pub const FLIP_DIAGONAL: u32 = 1 << 29;
pub const TURN_120: u32 = 1 << 28;
pub const TILE_NUMBER: u32 = TURN_120 - 1;

/// A tileset. Its lengths are in pixels.
#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct TilesetBlob {
    pub name: String,
    pub first: u32,
    /// Empty if each tile has its own image.
    pub image: String,
    pub tile_size: [u32; 2],
    pub columns: u32,
    pub margin: u32,
    pub spacing: u32,
    /// In world units.
    pub offset: [f32; 2],
    /// In order of id. Only version 1 has them here, and not in the tileset's shared blob.
    pub pictures: Vec<TilePicture>,
}

#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct TilePicture {
    pub id: u32,
    pub image: String,
    pub rectangle: [u32; 4],
}

/// Entities that have the same components, a column for each.
#[derive(Archive, Serialize, Default)]
pub struct Group {
    /// Each row's place in the level's authored-id order, ascending.
    pub ordinals: Vec<u32>,
    /// In component order.
    pub columns: Vec<Column>,
}

impl Group {
    /// A kind's columns, with no rows.
    pub(crate) fn of_kind(model: &Model, kind: usize) -> Self {
        let column = |at: usize| Column { component: at as u32, ..Column::default() };
        let columns = model.stored_columns(model.kinds()[kind].components.iter().copied());
        Self { ordinals: Vec::new(), columns: columns.into_iter().map(column).collect() }
    }
}

#[derive(Archive, Serialize, Default)]
pub struct Column {
    pub component: u32,
    pub rows: Data,
    /// For each row, a bit for each field that is left zero, to come from a definition.
    /// Empty when the component inherits nothing.
    pub inherited: Vec<u64>,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct Tag {
    pub name: String,
    pub ordinals: Vec<u32>,
}

#[derive(Archive, Serialize, Deserialize, Default)]
pub struct NamesBlob {
    pub entities: Names,
    pub boxes: Names,
    /// The level's UUID, or zeros.
    pub document: [u8; 16],
    /// Each entity's UUID, if the level has one.
    pub objects: Vec<[u8; 16]>,
    /// The entities, in order of UUID.
    pub by_object: Vec<u32>,
}

/// Many short strings as one, which is checked eight times faster than a `Vec<String>`.
#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct Names {
    pub text: String,
    pub ends: Vec<u32>,
}

impl Names {
    pub fn push(&mut self, name: &str) {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|index| self.get(index))
    }
}

impl ArchivedNames {
    pub fn get(&self, index: usize) -> Option<&str> {
        let end = self.ends.get(index)?.to_native();
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous].to_native());
        self.text.get(start as usize..end as usize)
    }

    /// The index of a name, if they are sorted.
    pub fn position(&self, name: &str) -> Option<usize> {
        let index = |end| self.ends.element_offset(end).unwrap_or_default();
        self.ends.binary_search_by(|end| self.get(index(end)).cmp(&Some(name))).ok()
    }
}

impl ArchivedGroup {
    /// The column of a component, in a group whose columns are known to be in order.
    pub fn column(&self, component: usize) -> Option<&ArchivedColumn> {
        let found = self.columns.binary_search_by_key(&component, ArchivedColumn::component);
        found.ok().map(|at| &self.columns[at])
    }

    /// The row of the entity with this ordinal.
    pub fn row_of(&self, ordinal: u32) -> Option<usize> {
        self.ordinals.binary_search_by_key(&ordinal, |found| found.to_native()).ok()
    }
}

impl ArchivedColumn {
    /// One row as it is stored, with zeros for its inherited fields. `model` is the one that it was written with.
    #[inline]
    pub fn record<'m>(&self, model: &'m Model, row: usize) -> RecordView<'m, '_> {
        let record = &model.components()[self.component()].record;
        RecordView::new(model, record, &self.rows[row * record.size..])
    }

    pub fn component(&self) -> usize {
        self.component.to_native() as usize
    }

    pub fn inherited(&self, row: usize) -> u64 {
        self.inherited.get(row).map_or(0, |mask| mask.to_native())
    }

    pub fn is_inherited(&self, row: usize, field: usize) -> bool {
        self.inherited(row).unbounded_shr(field as u32) & 1 == 1
    }
}

/// The root of a blob.
pub trait Blob: Archive {
    /// What an archive notes for a blob once it has checked it as this root. 0 and 1 mean unchecked and summed.
    const ROLE: u8;
}

impl Blob for SchemaBlob {
    const ROLE: u8 = 2;
}
impl Blob for TableBlob {
    const ROLE: u8 = 3;
}
impl Blob for LevelBlob {
    const ROLE: u8 = 4;
}
impl Blob for NamesBlob {
    const ROLE: u8 = 5;
}

/// A copy of something that is archived.
pub(crate) fn owned<T>(
    archived: &impl Deserialize<T, rkyv::api::low::LowDeserializer<rkyv::rancor::Panic>>,
) -> T {
    rkyv::rancor::ResultExt::always_ok(rkyv::api::low::deserialize(archived))
}
