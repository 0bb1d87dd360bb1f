//! Levels, in each of their formats.
//!
//! `ids` learns every level's id, and `first_pass` the ids of its entities. Only then does
//! `second_pass` decode any level, so that a link can lead into any other.

mod custom;
mod entities;
mod first_pass;
mod format;
mod geometry;
mod grids;
mod header;
mod ids;
mod level_form;
mod outline;
pub(crate) mod patch;
mod role_objects;
mod second_pass;
mod world_record;

pub(crate) use first_pass::outline;
pub(crate) use format::{EntityKey, LevelFormat};
pub(crate) use geometry::measures;
pub(crate) use ids::{check_documents, collect_ids, is_readable, level_id};
pub(crate) use outline::LevelOutline;
pub(crate) use role_objects::{COLLISION_KEYS, SETTINGS_KEYS};
pub(crate) use second_pass::{DecodedLevel, EditorParts, PackedLevel, decode};
