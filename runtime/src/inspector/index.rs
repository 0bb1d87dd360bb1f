//! Plays a replay through once, for its keyframes, its times and its pools.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::budget::Budget;
use super::lock::lock;
use super::profile::{BUCKETS, Profile};
use super::timeline::{KEYFRAME_BYTES, Timeline};
use crate::engine::{Playback, PlaybackError};

/// About the longest that a seek takes. No game waits for these keyframes, so they are closer than a live game's.
const BETWEEN_KEYFRAMES: Duration = Duration::from_millis(50);

/// What is known of a replay so far.
pub(super) struct Index {
    /// It has one span.
    pub timeline: Timeline,
    pub profile: Profile,
    pub budget: Budget,
    /// The tick that it has got to, until it has finished.
    pub progress: Option<u64>,
    /// Why the replay stops early, if it does.
    pub error: Option<String>,
}

impl Index {
    /// `playback` has not advanced.
    pub fn new(playback: &Playback) -> Result<Self, PlaybackError> {
        let (engine, ticks) = (&playback.engine, playback.replay.ticks());
        Ok(Self {
            timeline: Timeline::of_replay(playback)?,
            // The first and the last bucket may each be part full.
            profile: Profile::new(engine, (ticks.end - ticks.start).div_ceil(BUCKETS - 2)),
            budget: Budget::new(Budget::MARGIN),
            progress: Some(ticks.start),
            error: None,
        })
    }

    /// Plays to the end, or until nothing else holds the index.
    pub fn fill(shared: &Weak<Mutex<Self>>, playback: Playback) {
        if catch_unwind(AssertUnwindSafe(|| Self::play(shared, playback))).is_err()
            && let Some(shared) = shared.upgrade()
        {
            let mut index = lock(&shared);
            index.timeline.spans[0].last = index.progress.take().unwrap_or(0);
            index.error = Some("the game's code panicked".into());
        }
    }

    fn play(shared: &Weak<Mutex<Self>>, mut playback: Playback) {
        let update = |change: &mut dyn FnMut(&mut Self)| {
            let shared = shared.upgrade()?;
            change(&mut lock(&shared));
            Some(())
        };
        update(&mut |index| playback.engine.observe(index.profile.clone()));
        let mut budget = Budget::new(Budget::MARGIN);
        budget.note(&playback.engine);
        let mut interval = BETWEEN_KEYFRAMES;
        loop {
            let started = Instant::now();
            let mut advanced = Ok(true);
            while matches!(advanced, Ok(true)) && started.elapsed() < interval {
                advanced = playback.advance(&mut ());
                budget.note(&playback.engine);
            }
            let goes_on = matches!(advanced, Ok(true));
            let saving = Instant::now();
            let mut keyframe = goes_on.then(|| playback.keyframe().ok()).flatten();
            interval = interval.max(2 * saving.elapsed());
            let engine = &playback.engine;
            let updated = update(&mut |index| {
                engine.observer().into_iter().for_each(|profile| index.profile.clone_from(profile));
                index.budget.clone_from(&budget);
                index.progress = goes_on.then_some(engine.ticks());
                let span = &mut index.timeline.spans[0];
                span.keyframes.extend(keyframe.take().map(Arc::new));
                if span.keyframes.iter().map(|it| it.size()).sum::<usize>() > KEYFRAME_BYTES {
                    span.keyframes = span.keyframes.iter().step_by(2).cloned().collect();
                    interval *= 2;
                }
                if let Err(error) = &advanced {
                    span.last = engine.ticks().saturating_sub(1).max(span.first());
                    index.error = Some(error.to_string());
                }
            });
            if updated.is_none() || !goes_on {
                return;
            }
        }
    }
}
