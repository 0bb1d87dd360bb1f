//! Embeds the sample games' packs, since wasm32 has no files.

fn main() {
    #[cfg(feature = "embed")]
    for game in ["arena", "letters", "maze", "siege", "swarm"] {
        precast_build::embed(format!("../../content/{game}"), &format!("{game}.pack"));
    }
}
