//! A world's random streams.

use precast_core::fault::OutOfMemory;
use precast_core::memory::{SnapshotCopier, try_collect};
use precast_core::save::SaveLoader;
use precast_core::save::format::SavedStream;
use precast_core::schema::plain::random::{Rng, Stream};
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

    pub(super) fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        for (_, rng) in &mut self.0 {
            let mut state = rng.state();
            copier.value(&mut state);
            *rng = Rng::new(state);
        }
    }

    pub(super) fn save(&self) -> Vec<SavedStream> {
        self.0
            .iter()
            .map(|(stream, rng)| SavedStream { name: stream.name().into(), state: rng.state() })
            .collect()
    }

    pub(super) fn load<'a>(&mut self, saved: &'a [SavedStream], loader: &mut SaveLoader<'a>) {
        for (stream, rng) in &mut self.0 {
            match saved.iter().find(|saved| saved.name == stream.name()) {
                Some(saved) => *rng = Rng::new(saved.state),
                None => loader.note_added("random stream", stream.name()),
            }
        }
        let gone = saved
            .iter()
            .filter(|saved| self.0.iter().all(|(stream, _)| stream.name() != saved.name));
        gone.for_each(|saved| loader.note_removed("random stream", &saved.name));
    }

    pub(crate) fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.0.iter().for_each(|(_, rng)| hasher.number(rng.state()));
    }
}
