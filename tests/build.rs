//! Embeds arena's content, as a game's build script would.

fn main() {
    precast_build::embed("../content/arena", "arena.pack");
}
