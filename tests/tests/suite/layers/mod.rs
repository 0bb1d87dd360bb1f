//! Layers: mods and DLC that are compiled against a base pack and mounted over it.

mod inheritance;
mod levels;
mod mounting;
mod patches;
mod renames;
mod support;
mod updates;

use precast::Revision;
use precast_tests::Content;

fn refusal(base: &Revision, layers: &[&Content]) -> String {
    base.mount(layers.iter().map(|layer| layer.pack())).unwrap_err().to_string()
}
