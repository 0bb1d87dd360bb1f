//! Levels from LDtk and Tiled. `docs/editors.md` has the conventions.
//!
//! `ldtk` and `tiled` read an editor's files, as `element`s, into a `scene` for each level.
//! `translate` writes a scene as a World record, which is decoded like any other, and whose faults
//! lead back to the editor's file. `kept` has what goes to the pack as it is. `infer` finds the types of a schema that fits the scenes.

pub(super) mod context;
mod element;
pub(super) mod files;
mod grid;
pub(super) mod infer;
mod kept;
pub(super) mod ldtk;
pub(super) mod names;
pub(super) mod scene;
pub(super) mod static_box;
pub(super) mod tiled;
pub(super) mod translate;
