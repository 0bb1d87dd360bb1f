//! What a replay holds. `docs/save-format.md` specifies it.
#![allow(missing_docs, reason = "rkyv derives fields that have none")]

use rkyv::{Archive, Deserialize, Serialize};

use crate::save::envelope::Section;
use crate::save::format::{SavedControls, stored};

stored! {
    pub struct ReplayBlob {
        pub content: String,
        pub content_hash: [u8; 16],
        /// The ids of the layers that were mounted, from the lowest.
        pub layers: Vec<String>,
        /// Whether it was recorded as format version 1, whose hashes were taken another way.
        pub has_version1_hashes: bool,
        pub tick_rate: u32,
        pub level: String,
        /// The state that it starts from, unless that is a fresh world of the level.
        pub save: Option<Vec<u8>>,
        /// In order. The first and the last mark where it starts and ends.
        pub entries: Vec<Entry>,
        /// What is too large for an entry, which names it by index.
        pub attachments: Vec<Vec<u8>>,
        /// The packets that had orders, end to end.
        pub packets: Vec<u8>,
        pub sections: Vec<Section>,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub struct Entry {
        /// How many ticks the engine had run.
        pub tick: u64,
        pub what: ReplayEvent,
    }

    /// One thing that a replay records. Levels are given by index, since playback uses the same content.
    #[derive(Clone, Copy, PartialEq)]
    pub enum ReplayEvent {
        /// A player's controls from now on. Presses and releases last only one tick.
        Controls { player: u32, controls: SavedControls },
        /// The engine's hash.
        Hash(u64),
        /// The first world began play.
        BeganPlay,
        /// The host paused or resumed the world.
        Paused(bool),
        /// The next tick ran although the world was paused.
        SingleStep,
        /// A tick failed.
        Faulted,
        Activated { level: u32 },
        /// The attachment lists the levels that were ready from now on, each as a `u32`.
        Prepared { levels: u32 },
        PreparingFailed,
        /// The host placed a level. The attachment is the pack of a restored record, which takes the number `level`.
        Placed { level: u32, restored: Option<u32>, instance: [u8; 16], offset: [f32; 3] },
        Removed { instance: [u8; 16] },
        CutShort(Cut),
        /// A player sent the orders in this part of `packets`.
        Orders { player: u32, start: u32, end: u32 },
    }

    /// Why a recording ended before it was finished.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Cut {
        /// The host changed the world or the instance itself.
        Edited,
        /// Other content, or a save, was loaded.
        Reloaded,
        /// A checkpoint was restored that the recording does not lead to.
        RolledAway,
        /// `maintain` was not called for thousands of changes of input, or could not get memory.
        NoRoom,
        /// A system panicked.
        Panicked,
    }
}
