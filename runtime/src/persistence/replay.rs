//! A recorded run.

use std::path::Path;
use std::sync::Arc;

use precast_core::save::replay::{Cut, ReplayBlob, ReplayError, ReplayEvent};

/// The input of each tick and all else that a run depended on, from
/// [`Engine::finish_recording`](crate::Engine::finish_recording). A [`Playback`](crate::Playback) runs it
/// again, on the same content. Cloning it copies nothing.
///
/// ```
/// # use precast::*;
/// # fn example(game: &Game, revision: &Revision) -> Result<(), Box<dyn std::error::Error>> {
/// let replay = Replay::read("run.replay")?;
/// let mut playback = Playback::new(game, revision, &replay, Limits::default(), &mut ())?;
/// while playback.advance(&mut ())? {}
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Replay(pub(crate) Arc<ReplayBlob>);

impl Replay {
    /// Reads and checks a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        let path = path.as_ref();
        let read = precast_file::read(path);
        Self::from_bytes(&read.map_err(|cause| ReplayError::Io { path: path.into(), cause })?)
    }

    /// Replaces a file. If this fails or is interrupted, the old one is whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), ReplayError> {
        let path = path.as_ref();
        precast_file::replace(path, &self.to_bytes()?)
            .map_err(|cause| ReplayError::Io { path: path.into(), cause })
    }

    /// Reads and checks bytes from [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReplayError> {
        ReplayBlob::open(bytes).map(|blob| Self(blob.into()))
    }

    /// The contents of the replay's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, ReplayError> {
        self.0.to_bytes()
    }

    /// The engine's count of ticks at the replay's start and at its end.
    pub fn ticks(&self) -> std::ops::Range<u64> {
        let mut ticks = self.0.entries.iter().map(|entry| entry.tick);
        let start = ticks.next().unwrap_or(0);
        start..ticks.next_back().unwrap_or(start)
    }

    /// The hash of the content that the replay was recorded with.
    pub fn content_hash(&self) -> u128 {
        u128::from_le_bytes(self.0.content_hash)
    }

    /// Why the replay ends before the recording was finished, if it does.
    pub fn cut_short(&self) -> Option<Cut> {
        if let ReplayEvent::CutShort(why) = self.0.entries.last()?.what { Some(why) } else { None }
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Replay({}, ticks {:?})", self.0.level, self.ticks())
    }
}
