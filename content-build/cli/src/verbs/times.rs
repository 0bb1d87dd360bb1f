//! A record of tick times that takes the same memory however many there are.

use std::time::Duration;

/// Each doubling is split into this many buckets, so a percentile is right to within 2%.
const STEPS: usize = 32;

pub(super) struct Times {
    buckets: Box<[u64; 64 * STEPS]>,
    count: u64,
    pub worst: Duration,
}

impl Times {
    pub fn new() -> Self {
        Self { buckets: Box::new([0; _]), count: 0, worst: Duration::ZERO }
    }

    pub fn add(&mut self, time: Duration) {
        let bucket = ((time.as_nanos() as f64).log2() * STEPS as f64) as usize;
        self.buckets[bucket.min(self.buckets.len() - 1)] += 1;
        self.count += 1;
        self.worst = self.worst.max(time);
    }

    pub fn percentile(&self, percent: u64) -> Duration {
        let mut left = (self.count * percent).div_ceil(100);
        let bucket = self.buckets.iter().position(|&count| {
            left = left.saturating_sub(count);
            left == 0
        });
        Duration::from_nanos(((bucket.unwrap_or(0) as f64 + 0.5) / STEPS as f64).exp2() as u64)
            .min(self.worst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_two_percent() {
        let mut times = Times::new();
        (1..=1000).for_each(|micros| times.add(Duration::from_micros(micros)));
        for (percent, micros) in [(50, 500.0), (99, 990.0)] {
            assert!((times.percentile(percent).as_secs_f64() * 1e6 / micros - 1.0).abs() < 0.02);
        }
    }
}
