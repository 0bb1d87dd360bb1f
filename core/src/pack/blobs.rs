//! What each blob holds. Only structs, vectors and strings are archived, none of them
//! recursively, so rkyv's check takes bounded stack.
#![allow(missing_docs)]

use rkyv::rancor::Fallible;
use rkyv::ser::{Allocator, Writer, WriterExt};
use rkyv::vec::{ArchivedVec, VecResolver};
use rkyv::{Archive, Deserialize, Place, Serialize};

/// Stands for "none" where a field holds an index.
pub const NONE: u32 = u32::MAX;

/// Enough for every plain type.
pub const DATA_ALIGN: usize = 16;

/// Bytes that start aligned, so that they can be read in place as plain data.
#[derive(Default)]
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

/// Tables, levels and assets are each in key order, and name their blobs by number.
#[derive(Archive, Serialize, Default)]
pub struct Index {
    pub id: String,
    pub start: u32,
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
}

#[derive(Archive, Serialize)]
pub struct LevelEntry {
    pub id: String,
    pub blob: u32,
    /// Authored ids have a blob of their own, which loading a world does not touch.
    pub names: u32,
}

#[derive(Archive, Serialize)]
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

/// A value flattened in pre-order.
#[derive(Archive, Serialize)]
pub struct SchemaBlob {
    pub tokens: Vec<Token>,
}

#[derive(Archive, Serialize, Deserialize)]
pub struct Token {
    pub sort: u8,
    /// A number's bits, or how many children follow.
    pub bits: [u8; 16],
    pub key: String,
    pub text: String,
}

#[derive(Archive, Serialize)]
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
    /// A `Settings`.
    pub settings: Data,
    /// `StaticBox`es, in id order.
    pub boxes: Data,
    /// In id order.
    pub grids: Vec<GridBlob>,
    /// One for each kind, or with no kinds one for each distinct set of components.
    pub groups: Vec<Group>,
    /// One, of one column, for each sparse component that is placed.
    pub sparse: Vec<Group>,
    pub tags: Vec<Tag>,
    pub preload: Vec<u32>,
    pub pools: Vec<Data>,
}

#[derive(Archive, Serialize, Default)]
pub struct GridBlob {
    pub id: String,
    pub origin: [f32; 2],
    pub cell_size: [f32; 2],
    pub width: u32,
    pub height: u32,
    /// A `u32` for each, a row at a time from the bottom.
    pub cells: Data,
}

#[derive(Archive, Serialize, Default)]
pub struct Group {
    /// Each row's place in the level's authored-id order, ascending.
    pub ordinals: Vec<u32>,
    /// In component order.
    pub columns: Vec<Column>,
}

#[derive(Archive, Serialize, Default)]
pub struct Column {
    pub component: u32,
    pub rows: Data,
    /// For each row, a bit for each field that is left zero, to come from a definition.
    /// Empty when the component inherits nothing.
    pub inherited: Vec<u64>,
}

#[derive(Archive, Serialize)]
pub struct Tag {
    pub name: String,
    pub ordinals: Vec<u32>,
}

#[derive(Archive, Serialize, Default)]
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

/// Many short strings as one, which is checked eight times faster.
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
}

impl ArchivedNames {
    pub fn get(&self, index: usize) -> Option<&str> {
        let end = self.ends.get(index)?.to_native();
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous].to_native());
        self.text.get(start as usize..end as usize)
    }
}

impl ArchivedGroup {
    pub fn column(&self, component: usize) -> Option<&ArchivedColumn> {
        self.columns.iter().find(|column| column.component() == component)
    }

    /// The row of the entity with this ordinal.
    pub fn row_of(&self, ordinal: u32) -> Option<usize> {
        self.ordinals.binary_search_by_key(&ordinal, |found| found.to_native()).ok()
    }
}

impl ArchivedColumn {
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
    /// Tells the roots apart, in the note of what a blob was checked as. 0 and 1 are taken.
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
