//! Turns elapsed time into whole ticks, in integers, so that no error builds up.

use std::time::Duration;

use crate::error::FrameError;
use crate::world::Limits;

/// One tick, in nanoseconds times the tick rate.
const TICK: u128 = 1_000_000_000;

/// What a frame did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// How many ticks it ran.
    pub ticks: u32,
    /// How far time has got towards the next tick, from 0 to 1: the weight for interpolation.
    pub alpha: f32,
    /// Time that was too much to catch up on, and will never be simulated.
    pub discarded: Duration,
    /// Whether the world stood still because the next one is loading.
    pub held: bool,
    /// Whether a new world was published.
    pub swapped: bool,
    /// The fault of the world that was replaced, if it had one, even if that came from its end-play systems.
    pub parting_fault: Option<FrameError>,
}

impl Frame {
    pub(super) const EMPTY: Self = Self {
        ticks: 0,
        alpha: 1.0,
        discarded: Duration::ZERO,
        held: false,
        swapped: false,
        parting_fault: None,
    };
}

/// A fixed timestep's accumulator.
#[derive(Default)]
pub(crate) struct Clock {
    /// The time that is left over after the last whole tick, in the unit of `TICK`.
    accumulated: u128,
}

impl Clock {
    pub fn advance(&mut self, elapsed: Duration, limits: &Limits) -> Frame {
        let taken = elapsed.min(limits.time_per_frame);
        let rate = u128::from(limits.tick_rate);
        let accumulated = self.accumulated + taken.as_nanos() * rate;
        let ticks = (accumulated / TICK).min(limits.ticks_per_frame.into());
        self.accumulated = accumulated % TICK;
        let skipped = Duration::from_nanos_u128((accumulated / TICK - ticks) * TICK / rate);
        Frame {
            ticks: ticks as u32,
            alpha: self.accumulated as f32 / TICK as f32,
            discarded: (elapsed - taken).saturating_add(skipped),
            ..Frame::EMPTY
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_of_uneven_frames_loses_no_tick() {
        let mut clock = Clock::default();
        let limits = Limits::default();
        let frames = [7, 13, 30].into_iter().cycle().take(3 * 72_000);
        let ticks: u32 =
            frames.map(|ms| clock.advance(Duration::from_millis(ms), &limits).ticks).sum();
        assert_eq!(ticks, 3600 * 60);
    }

    #[test]
    fn a_stall_is_discarded_and_counted() {
        let mut clock = Clock::default();
        let limits = Limits::default().tick_rate(50);
        let frame = clock.advance(Duration::from_secs(10), &limits);
        assert_eq!(
            (frame.ticks, frame.alpha, frame.discarded),
            (4, 0.5, Duration::from_millis(9910))
        );
        assert_eq!(clock.advance(Duration::ZERO, &limits).ticks, 0);
        assert_eq!(clock.advance(Duration::MAX, &limits).ticks, 4);
    }
}
