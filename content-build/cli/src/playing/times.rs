//! The distribution of tick times, in memory that does not grow with the length of a run.

use std::time::Duration;

use hdrhistogram::Histogram;

pub(crate) struct TickTimes {
    nanoseconds: Histogram<u64>,
    pub worst: Duration,
}

impl TickTimes {
    /// A percentile is right to two significant digits.
    pub fn new() -> Self {
        // Without a bound it would grow at the first slow tick.
        let nanoseconds =
            Histogram::new_with_max(3600 * 1_000_000_000, 2).expect("both are in range");
        Self { nanoseconds, worst: Duration::ZERO }
    }

    pub fn add(&mut self, time: Duration) {
        self.nanoseconds.saturating_record(time.as_nanos() as u64);
        self.worst = self.worst.max(time);
    }

    pub fn percentile(&self, percent: f64) -> Duration {
        Duration::from_nanos(self.nanoseconds.value_at_percentile(percent)).min(self.worst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_two_percent() {
        let mut times = TickTimes::new();
        assert_eq!(times.percentile(50.0), Duration::ZERO);
        (1..=1000).for_each(|micros| times.add(Duration::from_micros(micros)));
        for (percent, micros) in [(50.0, 500.0), (99.0, 990.0)] {
            assert!((times.percentile(percent).as_secs_f64() * 1e6 / micros - 1.0).abs() < 0.02);
        }
    }
}
