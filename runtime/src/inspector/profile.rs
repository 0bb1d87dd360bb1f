//! How long each step of the recent ticks has taken.

use std::time::{Duration, Instant};

use precast_core::schema::value::Value;

use super::json::object;
use crate::engine::Engine;
use crate::world::Pass;
use crate::world::observer::{COMMIT, HIERARCHY, INPUT, Observer, State};

/// How many buckets of ticks are kept.
pub(super) const BUCKETS: u64 = 1200;
/// The most columns in the chart, and the most systems that it tells apart.
const COLUMNS: usize = 200;
const SERIES: usize = 7;

/// The slowest of some runs.
#[derive(Clone, Copy, Default)]
struct Worst {
    ms: f32,
    tick: u64,
    /// For a whole tick, the step that took longest in it.
    step: usize,
}

impl Worst {
    fn or(self, other: Self) -> Self {
        if other.ms > self.ms { other } else { self }
    }
}

/// Some consecutive ticks.
#[derive(Clone, Default)]
struct Bucket {
    first: u64,
    /// A tick that is rolled back and run again counts each time.
    runs: u32,
    worst: Worst,
    /// For each step, its total in milliseconds, and its slowest run.
    steps: Vec<(f32, Worst)>,
}

/// It allocates only when it is made, and when it reports.
#[derive(Clone)]
pub(super) struct Profile {
    names: Vec<&'static str>,
    ticks_per_bucket: u64,
    buckets: Vec<Bucket>,
    /// The tick that is running, as it will be counted once it has run.
    tick: Option<u64>,
    /// Each step's time in that tick, and the step that ran last.
    current: Vec<f32>,
    latest: usize,
    since: Instant,
    /// How long all ticks have taken.
    pub busy: Duration,
}

impl Profile {
    pub fn new(engine: &Engine, ticks_per_bucket: u64) -> Self {
        let steps = engine.world().plan.rules.iter().flat_map(|rules| &rules.tick);
        let mut names = vec![INPUT];
        for name in steps.map(|step| step.name).chain([COMMIT, HIERARCHY]) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        let bucket = Bucket { steps: vec![Default::default(); names.len()], ..Bucket::default() };
        Self {
            ticks_per_bucket: ticks_per_bucket.max(1),
            buckets: vec![bucket; BUCKETS as usize],
            tick: None,
            current: vec![0.0; names.len()],
            latest: 0,
            since: Instant::now(),
            busy: Duration::ZERO,
            names,
        }
    }

    /// Each step's mean and worst time, slowest first; the worst ticks; and columns of the slowest steps' means.
    pub fn report(&self, last_tick: u64) -> Value {
        let is_kept = |it: &&Bucket| it.runs > 0 && it.first <= last_tick;
        let mut buckets = Vec::from_iter(self.buckets.iter().filter(is_kept));
        buckets.sort_by_key(|bucket| bucket.first);
        let all = merged(&buckets);
        let mean = |bucket: &Bucket, step: usize| bucket.steps[step].0 / bucket.runs as f32;
        let mut order =
            Vec::from_iter((0..all.steps.len()).filter(|&step| all.steps[step].0 > 0.0));
        order.sort_by(|&a, &b| mean(&all, b).total_cmp(&mean(&all, a)));
        let worst =
            |Worst { ms, tick, step }| object! { ms: ms, tick: tick, system: self.names[step] };

        let (told_apart, others) = order.split_at(SERIES.min(order.len()));
        let columns =
            buckets.chunks(buckets.len().div_ceil(COLUMNS).max(1)).map(merged).map(|it| {
                let rest: f32 = others.iter().map(|&step| mean(&it, step)).sum();
                let means =
                    Value::list(told_apart.iter().map(|&step| mean(&it, step)).chain([rest]));
                object! { tick: it.first, means: means, worst: worst(it.worst) }
            });
        let columns = Value::list(columns);
        let systems = order.iter().map(|&step| {
            object! { name: self.names[step], mean: mean(&all, step), worst: worst(all.steps[step].1) }
        });
        buckets.sort_by(|a, b| b.worst.ms.total_cmp(&a.worst.ms));
        let worst_ticks = Value::list(buckets.iter().take(10).map(|bucket| worst(bucket.worst)));
        object! { systems: Value::list(systems), columns: columns, worst: worst_ticks }
    }
}

fn merged(buckets: &[&Bucket]) -> Bucket {
    let mut sum = buckets.first().map(|&first| first.clone()).unwrap_or_default();
    for bucket in buckets.iter().skip(1) {
        sum.runs += bucket.runs;
        sum.worst = sum.worst.or(bucket.worst);
        for (sum, &(ms, worst)) in sum.steps.iter_mut().zip(&bucket.steps) {
            *sum = (sum.0 + ms, sum.1.or(worst));
        }
    }
    sum
}

impl Observer for Profile {
    fn begin_pass(&mut self, _: State<'_>, pass: Pass, ticks: u64) {
        self.tick = pass.is_tick().then_some(ticks + 1);
        self.current.fill(0.0);
        self.latest = 0;
        self.since = Instant::now();
    }

    fn after_step(&mut self, _: State<'_>, step: &'static str) {
        let now = Instant::now();
        let took = now - std::mem::replace(&mut self.since, now);
        self.busy += took;
        // Steps run in the order of their names, so the search mostly ends at once.
        let mut places = (self.latest..self.names.len()).chain(0..self.latest);
        if let Some(at) = places.find(|&at| self.names[at] == step) {
            self.current[at] += took.as_secs_f32() * 1000.0;
            self.latest = at;
        }
    }

    fn end_pass(&mut self) {
        let Some(tick) = self.tick else { return };
        let number = tick / self.ticks_per_bucket;
        let bucket = &mut self.buckets[(number % BUCKETS) as usize];
        if bucket.first != number * self.ticks_per_bucket {
            (bucket.first, bucket.runs, bucket.worst) =
                (number * self.ticks_per_bucket, 0, Worst::default());
            bucket.steps.fill(Default::default());
        }
        let mut slowest = Worst::default();
        for (step, (sum, &ms)) in bucket.steps.iter_mut().zip(&self.current).enumerate() {
            let run = Worst { ms, tick, step };
            *sum = (sum.0 + ms, sum.1.or(run));
            slowest = slowest.or(run);
        }
        bucket.runs += 1;
        bucket.worst = bucket.worst.or(Worst { ms: self.current.iter().sum(), ..slowest });
    }
}
