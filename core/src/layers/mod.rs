//! Layers: packs that add to a base pack, and patch or remove its definitions.
//!
//! Whatever the base has keeps its number, and a removed record keeps its row, so the base's levels are read
//! in place. Each layer's additions are numbered after those of the packs beneath it.
//!
//! | File | Job |
//! |---|---|
//! | `mount` | Runs the steps |
//! | `resolve` | Gives out the numbers, with `rows` for tables and `roster` for the entities of patched levels |
//! | `tables` | Writes the tables that change |
//! | `drafts`, `flatten` | Build a record from its base. The compiler uses the same code, so a mount gives the same values |
//! | `members`, `amounts` | Apply a patch to the members of a record, and to a number |
//! | `levels`, `level_patches` | Renumber a level when it is first needed, and apply its patches |
//! | `copier` | Copies values, and trusts nothing. The usual verifier then checks what was made |
//! | `removals`, `renames` | Find what still names a removed record, and what a schema may have renamed without saying so |
//! | `conflicts`, `provenance` | Say which layers clash, and which record and pack set each value |

mod amounts;
mod conflicts;
mod copier;
mod drafts;
mod edits;
mod flatten;
mod level_patches;
mod levels;
mod lineage;
mod members;
mod mount;
mod provenance;
mod removals;
mod renames;
mod resolve;
mod roster;
mod rows;
mod stack;
mod stamps;
mod tables;

pub use conflicts::Conflict;
pub use flatten::{Base, Flattened, InheritError, InheritanceNode, flatten};
pub use provenance::{Author, Provenance};
pub use removals::Dangling;
pub use stack::{Culprit, Refusal};
