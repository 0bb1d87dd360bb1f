//! What a save holds. `docs/save-format.md` specifies it.
//!
//! Values lie as the save's own schema lays them out. In place of each reference is a number from 1 into one
//! of the lists of names here, or 0 for none.
#![allow(missing_docs)]

use rkyv::{Archive, Deserialize, Serialize};

use crate::model::Model;
use crate::pack::blobs::Names;
pub use crate::save::envelope::Section;
use crate::schema::tokens::Token;

macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(Archive, Serialize, Deserialize)]
        $item
    )*};
}
pub(crate) use stored;

stored! {
    #[derive(Default)]
    pub struct SaveBlob {
        /// The whole schema, with the types that exist only at run time.
        pub schema: Vec<Token>,
        pub content: String,
        pub content_hash: [u8; 16],
        /// The ids of the layers that were mounted, from the lowest.
        pub layers: Vec<String>,
        pub levels: Vec<SavedLevel>,
        pub keys: Vec<SavedKey>,
        pub assets: Vec<String>,
        pub spans: Vec<SavedSpan>,
        /// The restored records that the world still uses, in order of their numbers.
        pub restored_packs: Vec<SavedPack>,
        /// The world's own level, and then each placed copy of a level.
        pub instances: Vec<SavedInstance>,
        /// The rows of these tables are the entities, numbered from 1. Later numbers stand for entities that have died.
        pub tables: Vec<SavedTable>,
        /// The capacity that each of the tables had.
        pub capacities: Vec<u32>,
        /// The slot and generation that each entity had. No value refers to these. They are given again where
        /// the content allows, so that a loaded game plays on exactly as the saved one would have.
        pub handles: Vec<[u32; 2]>,
        pub world: SavedWorld,
        pub engine: SavedEngine,
        /// Whether it was saved as format version 1, whose hash was taken another way.
        pub has_version1_hash: bool,
        pub sections: Vec<Section>,
    }

    pub struct SavedPack {
        /// The pack's level, counted from the end of the content's own levels.
        pub number: u32,
        pub pack: Vec<u8>,
    }

    #[derive(Default)]
    pub struct SavedLevel {
        pub id: String,
        /// Its UUID, or zeros.
        pub document: [u8; 16],
        pub restored: Option<u32>,
        /// The ids of all its entities, if the save names any.
        pub ids: Names,
        /// The UUIDs of those entities, if the level has a UUID.
        pub objects: Vec<[u8; 16]>,
    }

    pub struct SavedKey {
        pub table: String,
        pub key: String,
    }

    /// Text, a list, a map or a nested record.
    pub struct SavedSpan {
        pub origin: Origin,
        /// The items that the span held. Version 1 did not keep them.
        pub copy: Option<SavedCopy>,
    }

    pub enum Origin {
        /// `path` picks a list's item by its position, and `route` by its id. `route` is empty if they are the same.
        Content { owner: Owner, path: String, route: String },
        /// Content no longer had it, so the world held a copy, in this pool and slot.
        Copy { pool: u32, slot: u32 },
    }

    pub struct SavedCopy {
        /// A link among the items is stored as a far link is.
        pub items: Vec<u8>,
        /// For a map, the key of each item.
        pub keys: Vec<String>,
    }

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Owner {
        Definition { key: u32 },
        /// `object` indexes the level's `ids`.
        Object { level: u32, object: u32 },
    }

    pub struct SavedInstance {
        pub id: [u8; 16],
        pub level: u32,
        pub offset: [f32; 3],
        /// The entity that each of the level's `ids` has become.
        pub entities: Vec<u32>,
    }

    pub struct SavedTable {
        /// Empty if the schema has no kinds.
        pub kind: String,
        pub rows: u32,
        pub columns: Vec<SavedColumn>,
        /// The slot and generation of each of the table's next spawns.
        pub free: Vec<[u32; 2]>,
    }

    pub struct SavedColumn {
        pub component: String,
        /// For a sparse component, the rows that have it, ascending.
        pub rows: Option<Vec<u32>>,
        pub values: Vec<u8>,
        /// For each value, a bit for each field that is still as its level or its definition made it, in as many words as its
        /// fields need. Those left out are 0.
        pub untouched: Vec<u64>,
        /// For a sparse component, the rows of a level's entities that play gave it to or took it from, ascending.
        pub toggled: Vec<u32>,
    }

    /// A value of one of the schema's named types.
    pub struct SavedValue {
        pub id: String,
        pub bytes: Vec<u8>,
    }

    #[derive(Default)]
    pub struct SavedWorld {
        pub ticks: u64,
        pub resources: Vec<SavedValue>,
        pub streams: Vec<SavedStream>,
        pub play: SavedPlay,
        pub controllers: SavedControllers,
        pub timers: SavedTimers,
        pub scene: Option<SavedScene>,
    }

    pub struct SavedStream {
        pub name: String,
        pub state: u64,
    }

    #[derive(Default)]
    pub struct SavedPlay {
        /// The camera's centre and vertical extent.
        pub camera: [f32; 3],
        /// Whether the camera is still as its level made it.
        pub camera_untouched: bool,
        pub phase: String,
        pub paused: bool,
        pub destination: u32,
        /// The levels that the world has asked to have prepared.
        pub wanted: Vec<u32>,
        /// The levels that are prepared.
        pub prepared: Vec<u32>,
        /// The game's prefabs that the world has released.
        pub released: Vec<u32>,
    }

    #[derive(Default)]
    pub struct SavedControllers {
        pub last_id: u64,
        pub all: Vec<SavedController>,
    }

    pub struct SavedController {
        pub id: u64,
        pub player: Option<u32>,
        pub pawn: u32,
        pub controls: SavedControls,
        pub states: Vec<SavedValue>,
    }

    #[derive(Clone, Copy)]
    pub struct SavedInput {
        pub axes: [f32; 8],
        pub buttons: u64,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub struct SavedControls {
        pub now: SavedInput,
        pub pressed: u64,
        pub released: u64,
    }

    #[derive(Default)]
    pub struct SavedTimers {
        pub now: u64,
        pub last_id: u64,
        pub all: Vec<SavedTimer>,
    }

    pub struct SavedTimer {
        pub id: u64,
        pub due: u64,
        pub period: u32,
        pub value: SavedValue,
    }

    /// Collision, as of its last pass.
    pub struct SavedScene {
        pub bodies: Vec<SavedBody>,
        pub contacts: Vec<[u32; 2]>,
    }

    pub struct SavedBody {
        pub entity: u32,
        /// The lower left and upper right corners.
        pub core: [f32; 4],
        pub radius: f32,
        pub channels: u32,
        pub mask: u32,
        pub one_way: bool,
    }

    #[derive(Default)]
    pub struct SavedEngine {
        pub ticks: u64,
        pub tick_rate: u32,
        pub hash: u64,
        pub has_begun: bool,
        pub values: Vec<SavedValue>,
        pub players: Vec<SavedPlayer>,
    }

    pub struct SavedPlayer {
        pub controls: SavedControls,
        pub given: SavedInput,
        pub disarmed: SavedInput,
    }

    /// The contents of a section that holds a part of a world's state.
    pub struct SavedFields {
        pub fields: Vec<SavedField>,
    }

    pub struct SavedField {
        pub name: String,
        pub items: SavedItems,
    }

    /// Entities and levels are given by their numbers in the save.
    pub enum SavedItems {
        Integers(Vec<u64>),
        Floats(Vec<f32>),
        Texts(Vec<String>),
        Entities(Vec<u32>),
        Levels(Vec<u32>),
        Values(Vec<SavedValue>),
        /// Any number of values of one type, end to end.
        Buffer(SavedValue),
        Cells(SavedCells),
        /// The field's name is the component's id.
        Lists(Vec<SavedList>),
        Reactions(Vec<SavedReaction>),
    }

    pub struct SavedList {
        pub entity: u32,
        /// What it took of its pool, which is given again so that a loaded game fills that when the saved one would have.
        pub room: u32,
        /// Whether it is as its level made it.
        pub is_untouched: bool,
        pub items: Vec<u8>,
    }

    pub struct SavedReaction {
        pub entity: u32,
        /// 0 if it has gained the component or the kind, 1 if it has lost that, and 2 if changed.
        pub outcome: u8,
        /// What it had, each by the id of its component. A component that it has lost comes twice: as it was before, and
        /// as it was last.
        pub values: Vec<SavedValue>,
    }

    /// How a live grid differs from its level's.
    pub struct SavedCells {
        pub origin: [f32; 2],
        pub cell_size: [f32; 2],
        /// The numbers of columns and rows.
        pub size: [u32; 2],
        /// The column, the row and the value of each changed cell, a row at a time.
        pub changed: Vec<[u32; 3]>,
    }
}

/// Compares bits, since game code can tell the two zeros apart.
impl PartialEq for SavedInput {
    fn eq(&self, other: &Self) -> bool {
        (self.axes.map(f32::to_bits), self.buttons) == (other.axes.map(f32::to_bits), other.buttons)
    }
}

/// The item that a number names.
pub(crate) fn numbered<T>(items: &[T], number: u32) -> Option<&T> {
    items.get((number as usize).checked_sub(1)?)
}

/// How many words of `untouched` each value has.
pub(super) fn mask_words(fields: usize) -> usize {
    fields.div_ceil(u64::BITS as usize)
}

impl SavedValue {
    /// Whether the model has its type, with its size.
    pub(super) fn fits(&self, model: &Model) -> bool {
        model.named(&self.id).is_some_and(|shape| shape.size == self.bytes.len())
    }
}

impl SavedColumn {
    /// The index of a row's value.
    pub(super) fn find(&self, row: usize) -> Option<usize> {
        self.rows.as_ref().map_or(Some(row), |rows| rows.binary_search(&(row as u32)).ok())
    }

    pub(super) fn is_toggled(&self, row: usize) -> bool {
        self.toggled.binary_search(&(row as u32)).is_ok()
    }

    /// The `untouched` bits of one value, for a component that has this many fields.
    pub(super) fn untouched_fields(&self, value: usize, fields: usize) -> &[u64] {
        let words = mask_words(fields);
        self.untouched.get(value * words..(value + 1) * words).unwrap_or_default()
    }

    /// Marks each field of one value that `is_untouched`, for a component that has this many fields.
    pub(super) fn set_untouched(
        &mut self,
        value: usize,
        fields: usize,
        is_untouched: impl Fn(usize) -> bool,
    ) {
        let words = mask_words(fields);
        self.untouched.resize(self.untouched.len().max((value + 1) * words), 0);
        for field in (0..fields).filter(|&field| is_untouched(field)) {
            self.untouched[value * words + field / 64] |= 1 << (field % 64);
        }
    }

    /// Whether each field of a value is as its level made it.
    pub(super) fn is_untouched(&self, value: usize, fields: usize) -> bool {
        let words = self.untouched_fields(value, fields).iter();
        words.map(|word| word.count_ones() as usize).sum::<usize>() == fields
    }

    /// Whether it is a sparse component that no row has, or has lost.
    pub(super) fn is_blank(&self) -> bool {
        self.rows.as_ref().is_some_and(Vec::is_empty) && self.toggled.is_empty()
    }
}
