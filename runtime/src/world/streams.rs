//! A world's random streams.

use precast_core::fault::OutOfMemory;
use precast_core::memory::try_collect;
use precast_core::random::{Rng, Stream};
use precast_core::storage::StateHasher;

/// The random streams that the game declares, seeded from the level.
pub struct Streams(Vec<(Stream, Rng)>);

impl Streams {
    pub(crate) fn new(streams: &[Stream], seed: u64) -> Result<Self, OutOfMemory> {
        try_collect(streams.iter().map(|&stream| (stream, stream.seeded(seed)))).map(Self)
    }

    /// The generator of a stream.
    #[track_caller]
    pub fn stream(&mut self, stream: Stream) -> &mut Rng {
        match self.0.iter_mut().find(|(known, _)| known.key() == stream.key()) {
            Some((_, rng)) => rng,
            None => panic!(
                "the game does not declare the stream `{}`; add `.stream(...)` to its `Game`",
                stream.name()
            ),
        }
    }

    pub(crate) fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.0.iter().for_each(|(_, rng)| hasher.number(rng.state()));
    }
}
