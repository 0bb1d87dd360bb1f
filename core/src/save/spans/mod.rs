//! Text, lists, maps and nested records, which lie in content and which a saved value only points to.
//!
//! A save keeps a copy of each, and says where content had it. `walk` spells out those places, `naming` finds them
//! for a save, and `finding` looks them up again. Where new content has the same thing for sure, a value follows it.
//! Otherwise it uses the saved copy.

mod finding;
mod naming;
mod walk;

pub(super) use finding::Spans;
pub(super) use walk::{Place, Walk};
