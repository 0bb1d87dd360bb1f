//! The ticks that can be looked at, and the way to each.

use std::sync::Arc;

use precast_core::save::replay::{Cut, ReplayEvent};

use super::json::Answer;
use crate::content::Revision;
use crate::engine::keyframes::{Blueprint, Keyframe};
use crate::engine::{Engine, Playback, PlaybackError};
use crate::error::LoadError;
use crate::persistence::Replay;

/// The most memory that the keyframes of one timeline may hold, unless one alone takes more.
pub(super) const KEYFRAME_BYTES: usize = 256 << 20;

/// The tick at which an engine stands. The tick that a world has faulted in counts, though it was not completed.
pub(super) fn moment(engine: &Engine) -> u64 {
    engine.ticks() + u64::from(engine.world().fault().is_some())
}

/// Plays on to a tick, and through whatever happened just after it.
pub(super) fn play_to(
    playback: &mut Playback,
    tick: u64,
    mut after_tick: impl FnMut(&mut Playback),
) -> Result<(), PlaybackError> {
    playback.settle(&mut ())?;
    after_tick(playback);
    while playback.engine.ticks() < tick {
        let advanced = playback.advance(&mut ());
        after_tick(playback);
        match advanced {
            Ok(true) => {}
            Ok(false) => break,
            Err(PlaybackError::Frame(_)) if moment(&playback.engine) == tick => break,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A stretch of time that one recording covers.
#[derive(Clone)]
pub(super) struct Span {
    /// Two spans with one version hold the same ticks, as far as both go.
    pub version: (u64, u64),
    pub revision: Revision,
    pub replay: Replay,
    /// In order. There is at least one.
    pub keyframes: Vec<Arc<Keyframe>>,
    pub last: u64,
    /// Why it ended, unless it has not, or had only grown long.
    pub cut: Option<Cut>,
    /// Whether it starts in the world that the span before it ended in, so that handles mean the same.
    pub is_same_world: bool,
}

impl Span {
    pub fn first(&self) -> u64 {
        self.keyframes[0].tick
    }

    fn keyframe_before(&self, tick: u64) -> &Keyframe {
        &self.keyframes[self.keyframes.partition_point(|it| it.tick <= tick).saturating_sub(1)]
    }
}

/// Spans in order. One may end at the tick at which the next starts, and there may be gaps.
#[derive(Clone)]
pub(super) struct Timeline {
    pub blueprint: Arc<Blueprint>,
    pub spans: Vec<Span>,
}

impl Timeline {
    /// The one span of a playback that has not advanced, with a keyframe at its start.
    pub fn of_replay(playback: &Playback) -> Result<Self, PlaybackError> {
        let (engine, replay) = (&playback.engine, &playback.replay);
        let mut events = replay.0.entries.iter().map(|entry| entry.what);
        let ending =
            events.rfind(|it| matches!(it, ReplayEvent::Faulted | ReplayEvent::Activated { .. }));
        let span = Span {
            version: (0, 0),
            revision: engine.world().revision().as_mounted(),
            replay: replay.clone(),
            keyframes: vec![Arc::new(playback.keyframe().map_err(LoadError::from)?)],
            last: replay.ticks().end.saturating_add((ending == Some(ReplayEvent::Faulted)).into()),
            cut: None,
            is_same_world: false,
        };
        Ok(Self { blueprint: engine.blueprint(), spans: vec![span] })
    }

    /// A playback at the last keyframe up to `tick`, or at the first.
    pub fn open(&self, span: &Span, tick: u64) -> Answer<Playback> {
        let opened =
            self.blueprint.play_from(span.keyframe_before(tick), &span.replay, &span.revision);
        opened.map_err(|error| error.to_string())
    }
}

/// A second engine, which stands at some tick of a timeline.
pub(super) struct Playhead {
    version: (u64, u64),
    playback: Playback,
}

impl Playhead {
    /// Goes to a tick: from `old` if that is on the way, and otherwise from a keyframe.
    pub fn seek(timeline: &Timeline, tick: u64, old: Option<Self>) -> Answer<Self> {
        let span = timeline.spans.iter().rfind(|it| (it.first()..=it.last).contains(&tick));
        let span = span.ok_or_else(|| format!("tick {tick} is not kept"))?;
        let old = old.filter(|old| {
            old.version == span.version
                && (span.keyframe_before(tick).tick..=tick).contains(&moment(old.engine()))
                && (old.engine().world().fault().is_none() || tick == span.last)
        });
        let mut playback = match old {
            Some(old) => old.playback,
            None => timeline.open(span, tick)?,
        };
        playback.replay = span.replay.clone();
        play_to(&mut playback, tick, |_| {}).map_err(|error| error.to_string())?;
        Ok(Self { version: span.version, playback })
    }

    pub fn engine(&self) -> &Engine {
        &self.playback.engine
    }
}
