//! A world's random streams.

use precast_core::fault::OutOfMemory;
use precast_core::memory::{SnapshotCopier, try_collect};
use precast_core::save::format::SavedStream;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::plain::random::{Rng, Stream};
use precast_core::storage::StateHasher;

use super::part::{SaveContext, Setup, StatePart};

/// The random streams that the game declares, seeded from the level.
pub struct Streams(Vec<(Stream, Rng)>);

impl Streams {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self, OutOfMemory> {
        let streams = &setup.plan.spec.streams;
        let seed = setup.level.seed();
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
}

/// By name, for a host that has no Rust constants.
#[doc(hidden)]
impl Streams {
    pub fn named(&self, name: &str) -> Option<&Rng> {
        self.0.iter().find(|(known, _)| known.name() == name).map(|(_, rng)| rng)
    }

    pub fn named_mut(&mut self, name: &str) -> Option<&mut Rng> {
        self.0.iter_mut().find(|(known, _)| known.name() == name).map(|(_, rng)| rng)
    }
}

#[cfg(feature = "inspector")]
impl Streams {
    /// The name and the state of each.
    pub(crate) fn states(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(stream, rng)| (stream.name(), rng.state()))
    }
}

impl StatePart for Streams {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        for (_, rng) in &mut self.0 {
            let mut state = rng.state();
            copier.value(&mut state);
            *rng = Rng::new(state);
        }
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.0.iter().for_each(|(_, rng)| hasher.number(rng.state()));
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        for (stream, rng) in &self.0 {
            let saved = SavedStream { name: stream.name().into(), state: rng.state() };
            saver.world.streams.push(saved);
        }
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let saved = &loader.world().streams;
        for (stream, rng) in &mut self.0 {
            match saved.iter().find(|saved| saved.name == stream.name()) {
                Some(saved) => *rng = Rng::new(saved.state),
                None => loader.note_added("random stream", stream.name()),
            }
        }
        for SavedStream { name, .. } in saved {
            if self.0.iter().all(|(stream, _)| stream.name() != name) {
                loader.note_removed("random stream", name);
            }
        }
        Ok(())
    }
}
