//! Packs from Rust values, with no JSON and no compiler.
//!
//! The handles that the builders give out are numbered in the order asked for. [`PackBuilder::finish`]
//! sorts each scope and renumbers them, so the order of calls leaves no trace in the pack.

mod level;
mod pack;
mod seal;

pub use level::LevelBuilder;
pub use pack::PackBuilder;

/// Why values did not make a pack.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot build the pack: {0}")]
pub struct BuildError(String);

/// Names, numbered in the order first met.
#[derive(Default)]
struct Interned(std::collections::BTreeMap<String, u32>);

impl Interned {
    fn number(&mut self, name: &str) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(name.into()).or_insert(next)
    }

    /// For each number, its name's place in order.
    fn places(&self) -> Vec<u32> {
        let mut places = vec![0; self.0.len()];
        (0..).zip(self.0.values()).for_each(|(place, &number)| places[number as usize] = place);
        places
    }
}
