//! Times contenders in turn, round after round, so that a slow moment of the machine meets them all.

use std::collections::BTreeMap;
use std::time::Instant;

use precast::Engine;
use precast_benches::measure::median;
use serde::Serialize;

/// One case's results: the median time of each contender.
#[derive(Serialize)]
pub struct Row {
    pub case: &'static str,
    pub n: usize,
    pub unit: &'static str,
    pub precast: f64,
    /// Precast through `precast.hpp`. It is no peer, so it has no part in the lead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precast_cpp: Option<f64>,
    /// The same work with no library in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<f64>,
    pub peers: BTreeMap<&'static str, f64>,
}

impl Row {
    /// Takes the medians of `times`, which has samples for `precast`, perhaps for `precast-cpp` and `limit`, and for each peer.
    pub fn new(
        case: &'static str,
        n: usize,
        unit: &'static str,
        times: impl Iterator<Item = (&'static str, Vec<f64>)>,
    ) -> Self {
        let mut peers: BTreeMap<_, _> = times.map(|(name, times)| (name, median(times))).collect();
        Self {
            case,
            n,
            unit,
            precast: peers.remove("precast").unwrap(),
            precast_cpp: peers.remove("precast-cpp"),
            limit: peers.remove("limit"),
            peers,
        }
    }

    /// Converts nanoseconds an item to milliseconds, for a race that counted each step as one item.
    pub fn in_milliseconds(self) -> Self {
        self.in_unit("ms", 1e6)
    }

    /// The same, to microseconds.
    pub fn in_microseconds(self) -> Self {
        self.in_unit("µs", 1e3)
    }

    fn in_unit(mut self, unit: &'static str, nanoseconds: f64) -> Self {
        let times = self.peers.values_mut().chain([&mut self.precast]).chain(&mut self.limit);
        times.chain(&mut self.precast_cpp).for_each(|time| *time /= nanoseconds);
        Self { unit, ..self }
    }

    /// The fastest peer, and how many times faster Precast is.
    pub fn lead(&self) -> (&'static str, f64) {
        let (name, time) = self.peers.iter().min_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        (name, time / self.precast)
    }
}

/// A whole tick of Precast's.
pub fn step(engine: &mut Engine) {
    engine.step(&[]).unwrap();
}

/// A digest of some numbers that depends on their order.
pub fn sum_in_order(values: impl Iterator<Item = impl Into<u64>>) -> u64 {
    values.fold(0, |sum, value| sum.wrapping_mul(31).wrapping_add(value.into()))
}

trait Runner {
    fn run(&mut self, steps: usize);
    fn reset(&mut self);
    fn digest(&mut self) -> u64;
}

impl<S, Step: FnMut(&mut S), Digest: FnMut(&mut S) -> u64> Runner
    for (S, Step, Digest, Option<fn(&mut S)>)
{
    fn reset(&mut self) {
        self.3.into_iter().for_each(|reset| reset(&mut self.0));
    }

    fn run(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.1(std::hint::black_box(&mut self.0)));
    }

    fn digest(&mut self) -> u64 {
        self.2(&mut self.0)
    }
}

#[derive(Default)]
pub struct Race<'a>(Vec<(&'static str, Box<dyn Runner + 'a>)>);

impl<'a> Race<'a> {
    /// Adds a contender. `digest` sums up its state after the last step, and must agree with every other contender's.
    pub fn add<S: 'a>(
        &mut self,
        name: &'static str,
        state: S,
        step: impl FnMut(&mut S) + 'a,
        digest: impl FnMut(&mut S) -> u64 + 'a,
    ) {
        self.0.push((name, Box::new((state, step, digest, None))));
    }

    /// Adds a contender whose state `reset` clears, untimed, before each run of steps.
    pub fn add_with_reset<S: 'a>(
        &mut self,
        name: &'static str,
        state: S,
        reset: fn(&mut S),
        step: impl FnMut(&mut S) + 'a,
        digest: impl FnMut(&mut S) -> u64 + 'a,
    ) {
        self.0.push((name, Box::new((state, step, digest, Some(reset)))));
    }

    /// Each round warms a contender's caches, then times `steps` steps of `items` entities.
    pub fn run(
        mut self,
        case: &'static str,
        n: usize,
        items: usize,
        steps: usize,
        rounds: usize,
    ) -> Row {
        let mut times = vec![Vec::new(); self.0.len()];
        for round in 0..rounds {
            for turn in 0..self.0.len() {
                let index = (round + turn) % self.0.len();
                self.0[index].1.reset();
                self.0[index].1.run(steps.div_ceil(2));
                self.0[index].1.reset();
                let started = Instant::now();
                self.0[index].1.run(steps);
                times[index].push(started.elapsed().as_secs_f64() * 1e9 / (steps * items) as f64);
            }
        }
        let digests: Vec<_> =
            self.0.iter_mut().map(|(name, runner)| (*name, runner.digest())).collect();
        assert!(
            digests.iter().all(|digest| digest.1 == digests[0].1),
            "the contenders in `{case}` disagree: {digests:?}"
        );
        Row::new(case, n, "ns/entity", self.0.iter().map(|(name, _)| *name).zip(times))
    }
}
