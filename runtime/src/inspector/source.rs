//! What the inspector looks at, and the way to its state at any tick.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::index::Index;
use super::json::Answer;
use super::live::{Live, Remote};
use super::lock::lock;
use super::scan::{Cursor, Scan};
use super::timeline::{Playhead, Timeline};
use crate::content::Revision;
use crate::engine::Engine;

/// How long a live game's thread works for the page between two frames.
pub(super) const SLICE: Duration = Duration::from_millis(2);

pub(super) enum Origin {
    Live(Remote),
    Replay(Arc<Mutex<Index>>),
    /// Content that has no level.
    Content(Revision),
}

pub(super) struct Source {
    pub origin: Origin,
    /// The engine that last showed the past, since the next tick asked for is mostly the same or a little later.
    playhead: Mutex<Option<Playhead>>,
}

impl Source {
    pub fn new(origin: Origin) -> Self {
        Self { origin, playhead: Mutex::new(None) }
    }

    /// Does something on a live game's thread.
    pub fn live<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Live, &mut Engine) -> R + Send + 'static,
    ) -> Answer<R> {
        let Origin::Live(remote) = &self.origin else {
            return Err("this is not a running game".into());
        };
        remote.run(work)
    }

    pub fn timeline(&self) -> Answer<Timeline> {
        match &self.origin {
            Origin::Replay(index) => Ok(lock(index).timeline.clone()),
            _ => self.live(|live, engine| live.recent.timeline(engine)),
        }
    }

    /// The content as it is now.
    pub fn revision(&self) -> Answer<Revision> {
        match &self.origin {
            Origin::Content(revision) => Ok(revision.clone()),
            Origin::Replay(index) => Ok(lock(index).timeline.spans[0].revision.clone()),
            Origin::Live(remote) => remote.run(|_, engine| engine.world().revision().as_mounted()),
        }
    }

    /// Reads the state after a tick, or with `None` that of a live game now.
    pub fn read<R: Send + 'static>(
        &self,
        tick: Option<u64>,
        read: impl FnOnce(&Engine) -> R + Send + 'static,
    ) -> Answer<R> {
        let Some(tick) = tick else { return self.live(|_, engine| read(engine)) };
        let mut kept = lock(&self.playhead);
        let playhead = Playhead::seek(&self.timeline()?, tick, kept.take())?;
        Ok(read(kept.insert(playhead).engine()))
    }

    /// As `read`, for work that visits every entity.
    pub fn scan<S: Scan>(&self, tick: Option<u64>, mut scan: S) -> Answer<S> {
        let mut next = Some(Cursor::default());
        while let Some(cursor) = next {
            (next, scan) = self.read(tick, move |engine| {
                let deadline = tick.is_none().then(|| Instant::now() + SLICE);
                (cursor.scan(&mut scan, engine.world(), deadline), scan)
            })?;
        }
        Ok(scan)
    }
}
