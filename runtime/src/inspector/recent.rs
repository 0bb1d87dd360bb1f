//! A live game's recent past: a recording of its input, and now and then a keyframe.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use precast_core::save::replay::Cut;

use super::timeline::{KEYFRAME_BYTES, Span, Timeline, moment};
use crate::content::Revision;
use crate::engine::Engine;
use crate::engine::keyframes::{Blueprint, Keyframe};
use crate::persistence::recording::{Position, Recording};

/// The hashes show whether the game runs alike the second time.
const HASH_EVERY: u32 = 60;
/// A look at the past copies the recording between two frames, so a long one is ended and another begun.
const RECORDING_BYTES: usize = 2 << 20;
const MOST_SPANS: usize = 64;
/// The least time that ticks take between keyframes, which is about the longest that a seek takes.
const BETWEEN_KEYFRAMES: Duration = Duration::from_millis(200);
/// Ticks get at least this many times the time that keyframes take.
const TICKS_PER_SAVE: u32 = 50;

/// How many recordings may start in quick succession. A host that edits its world in every frame ends each at once, and
/// must not pay for a save each time.
const BURST: u32 = 4;

/// Saving a world with more entities than this would be felt as a hitch, so it is done only while the page is open.
const MOST_UNWATCHED: usize = 30_000;

/// The span that is being recorded.
struct Open {
    number: u64,
    revision: Revision,
    is_same_world: bool,
    keyframes: VecDeque<(Position, Arc<Keyframe>)>,
}

pub(super) struct Recent {
    blueprint: Arc<Blueprint>,
    closed: VecDeque<Span>,
    open: Option<Open>,
    spans_begun: u64,
    /// The world that the last frame to be recorded left.
    last_world: u64,
    /// How long ticks will have taken in all when the next keyframe is due.
    keyframe_due: Duration,
    /// How many more recordings may start, and when that is `BURST` again.
    starts: (u32, Instant),
}

impl Recent {
    pub fn new(engine: &mut Engine) -> Self {
        engine.end_history();
        Self {
            blueprint: engine.blueprint(),
            closed: VecDeque::new(),
            open: None,
            spans_begun: 0,
            last_world: 0,
            keyframe_due: Duration::ZERO,
            starts: (BURST, Instant::now()),
        }
    }

    /// Follows the engine, whose ticks have so far taken `busy`. It allocates only when it takes a keyframe.
    pub fn keep(&mut self, engine: &mut Engine, busy: Duration, is_watched: bool) {
        if let Some((open, recording)) = self.open.as_mut().zip(engine.history()) {
            let end = recording.cut().map_or(engine.ticks(), |(_, tick)| tick);
            let is_undone = |(position, keyframe): &mut (Position, Arc<Keyframe>)| {
                keyframe.tick > end || !recording.leads_through(*position, keyframe.tick)
            };
            let is_cut = recording.cut().is_some();
            if !is_cut {
                self.last_world = engine.world().content.world;
            }
            while open.keyframes.pop_back_if(is_undone).is_some() {}
            if is_cut || open.keyframes.is_empty() || recording.size() > RECORDING_BYTES {
                self.closed.extend(self.open.take().and_then(|open| open.span(engine)));
                if let Some((Cut::RolledAway, _)) = recording.cut() {
                    self.end_at(recording.earliest_rollback);
                }
                engine.end_history();
            }
        }
        if self.open.is_none() && Instant::now() >= self.starts.1 {
            self.allow_start();
        }
        let is_due =
            if self.open.is_some() { busy >= self.keyframe_due } else { self.starts.0 > 0 };
        // A save of a world that is about to leave would start the journey again.
        let is_settled = engine.loading().is_none() && !engine.awaits_confirmation();
        let is_first = self.spans_begun == 0;
        let is_worth_it = is_watched || is_first || engine.world().living() <= MOST_UNWATCHED;
        if is_due && is_settled && is_worth_it && engine.world().fault().is_none() {
            let (started, is_start) = (Instant::now(), self.open.is_none());
            self.add_keyframe(engine);
            let rest = BETWEEN_KEYFRAMES.max(started.elapsed() * TICKS_PER_SAVE);
            self.keyframe_due = busy + rest;
            if is_start {
                self.starts = (self.starts.0 - 1, started + rest * BURST);
            }
            self.forget_oldest();
        }
    }

    /// Lets the next recording start at once, however many have of late.
    pub fn allow_start(&mut self) {
        self.starts.0 = BURST;
    }

    fn add_keyframe(&mut self, engine: &mut Engine) {
        if self.open.is_none() {
            engine.start_history(HASH_EVERY, 2 * RECORDING_BYTES);
            // A save that has been loaded may have taken the count of ticks back.
            self.end_at(engine.ticks());
            self.spans_begun += 1;
        }
        let open = self.open.get_or_insert_with(|| Open {
            number: self.spans_begun,
            is_same_world: self.last_world == engine.world().content.world,
            revision: engine.world().revision().as_mounted(),
            keyframes: VecDeque::new(),
        });
        self.last_world = engine.world().content.world;
        let Some(position) = engine.history().map(Recording::position) else { return };
        let keyframe = engine.keyframe(position.len);
        open.keyframes.extend(keyframe.map(|keyframe| (position, Arc::new(keyframe))));
    }

    /// Forgets what the closed spans have after a tick.
    fn end_at(&mut self, tick: u64) {
        self.closed.retain(|span| span.first() < tick);
        self.closed.iter_mut().for_each(|span| span.last = span.last.min(tick));
    }

    fn forget_oldest(&mut self) {
        let Some(open) = &mut self.open else { return };
        let closed = self.closed.iter().flat_map(|span| &span.keyframes);
        let mut bytes: usize =
            closed.chain(open.keyframes.iter().map(|it| &it.1)).map(|it| it.size()).sum();
        while bytes > KEYFRAME_BYTES || self.closed.len() > MOST_SPANS {
            let oldest = match self.closed.front_mut() {
                Some(span) => Some(span.keyframes.remove(0)),
                None if open.keyframes.len() > 2 => open.keyframes.pop_front().map(|it| it.1),
                None => None,
            };
            let Some(oldest) = oldest else { break };
            bytes -= oldest.size();
            self.closed.pop_front_if(|span| span.keyframes.is_empty() || span.first() > span.last);
        }
    }

    /// The first tick that is kept.
    pub fn first(&self) -> Option<u64> {
        let open = || Some(self.open.as_ref()?.keyframes.front()?.1.tick);
        self.closed.front().map(Span::first).or_else(open)
    }

    pub fn timeline(&self, engine: &Engine) -> Timeline {
        let open = self.open.as_ref().and_then(|open| open.span(engine));
        Timeline {
            blueprint: self.blueprint.clone(),
            spans: self.closed.iter().cloned().chain(open).collect(),
        }
    }
}

impl Open {
    fn span(&self, engine: &Engine) -> Option<Span> {
        let recording = engine.history().filter(|_| !self.keyframes.is_empty())?;
        let (cut, cut_at) = recording.cut().unzip();
        Some(Span {
            version: (self.number, recording.rollbacks),
            revision: self.revision.clone(),
            replay: recording.so_far(),
            keyframes: self.keyframes.iter().map(|(_, keyframe)| keyframe.clone()).collect(),
            last: cut_at.unwrap_or(moment(engine)),
            cut,
            is_same_world: self.is_same_world,
        })
    }
}
