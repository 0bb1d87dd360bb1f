//! Layers: packs that add to a base pack, and patch or remove its definitions.
//!
//! Whatever the base has keeps its number, and a removed record keeps its row, so the base's levels are read
//! in place. Each layer's additions are numbered after those of the packs beneath it.
//!
//! `mount` runs the steps. `resolve` gives out the numbers, `tables` writes the tables that change, `members` applies
//! a patch to the members of one field, and `levels` renumbers a layer's level when it is first needed. They copy
//! values with `copier`, which trusts nothing; the usual verifier then checks what they made. `removals` finds what
//! still names a removed record, and `renames` what a newer schema may have renamed without saying so.

mod copier;
mod levels;
mod members;
mod mount;
mod provenance;
mod removals;
mod renames;
mod resolve;
mod stack;
mod tables;

pub use provenance::{Conflict, Provenance};
pub use removals::Dangling;
