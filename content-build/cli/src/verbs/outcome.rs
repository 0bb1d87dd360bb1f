//! What `run` and `replay` print at the end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use precast::{Difference, Engine, World};
use precast_build::{Code, Report, printable};
use serde::Serialize;

use super::desync;
use super::source::Opened;
use super::times::Times;
use crate::console::{Failure, grouped, size, table};
use crate::context::Context;

/// Why a run ended early.
pub(super) struct Stop {
    pub code: Code,
    pub message: String,
    pub help: &'static str,
    pub difference: Option<Box<Difference>>,
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self { code: Code::RunFailed, message: error.to_string(), help: "", difference: None }
    }
}

#[derive(Serialize)]
struct Outcome<'a> {
    level: &'a str,
    ticks: u64,
    entities: usize,
    hash: String,
    faulted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<serde_json::Value>,
    /// What loading a save changed.
    migrations: Vec<String>,
    compile_ms: Option<f64>,
    load_ms: f64,
    tick_ms: TickTimes,
    memory_bytes: usize,
    probes: BTreeMap<&'a str, f64>,
    /// The mean of each, with `--timings`.
    system_ms: Vec<(&'a str, f64)>,
    #[serde(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct TickTimes {
    median: f64,
    p99: f64,
    worst: f64,
}

fn ms(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// What was measured along the way.
pub(super) struct Measures {
    pub load: Duration,
    pub times: Times,
    pub migrations: Vec<String>,
}

pub(super) fn report(
    engine: &Engine,
    opened: Opened,
    measures: Measures,
    ended: Result<(), Stop>,
    context: &Context,
) -> Result<(), Failure> {
    let world = engine.world();
    let Measures { load, times, migrations } = measures;
    let stop = ended.err();
    let mut report = opened.report;
    report.ok = true;
    if let Some(Stop { code, message, help, .. }) = &stop {
        report =
            Report::of_file(&opened.path.to_string_lossy(), *code, message.clone(), (*help).into());
        context.console.diagnose(&report);
    }
    let outcome = Outcome {
        level: world.level().name(),
        ticks: engine.ticks(),
        entities: world.living(),
        hash: format!("{:016x}", engine.hash()),
        faulted: world.fault().is_some()
            || stop.as_ref().is_some_and(|stop| stop.code == Code::RunFailed),
        outcome: context.own.as_ref().and_then(|own| Some(own.outcome?(engine))),
        difference: stop.as_ref().and_then(|stop| stop.difference.as_deref()).map(desync::as_json),
        migrations,
        compile_ms: opened.compiling.map(ms),
        load_ms: ms(load),
        tick_ms: TickTimes {
            median: ms(times.percentile(50)),
            p99: ms(times.percentile(99)),
            worst: ms(times.worst),
        },
        memory_bytes: world.memory().total(),
        probes: engine.probes().collect(),
        system_ms: world
            .timings()
            .iter()
            .map(|timing| (timing.name, ms(timing.total) / timing.calls.max(1) as f64))
            .collect(),
        report,
    };
    context.console.print(&outcome, |out| show(&outcome, world, out))?;
    stop.map_or(Ok(()), |_| Err(Failure::Reported))
}

fn show(outcome: &Outcome<'_>, world: &World, out: &mut dyn Write) -> io::Result<()> {
    let Outcome {
        level,
        ticks,
        entities,
        hash,
        compile_ms,
        load_ms,
        tick_ms: TickTimes { median, p99, worst },
        ..
    } = outcome;
    let memory = world.memory();
    outcome
        .migrations
        .iter()
        .try_for_each(|change| writeln!(out, "migrated {}", printable(change)))?;
    if let Some(outcome) = &outcome.outcome {
        writeln!(out, "outcome  {}", printable(outcome))?;
    }
    writeln!(
        out,
        "level    {}: {} entities after {} ticks",
        printable(level),
        grouped(*entities),
        grouped(*ticks)
    )?;
    writeln!(out, "hash     {hash}")?;
    compile_ms.iter().try_for_each(|time| writeln!(out, "compile  {time:.1} ms"))?;
    writeln!(out, "load     {load_ms:.1} ms")?;
    if *worst > 0.0 {
        writeln!(
            out,
            "tick     {median:.3} ms median, {p99:.3} ms at the 99th percentile, {worst:.3} ms worst"
        )?;
    }
    let parts = [memory.total(), memory.components, memory.queues, memory.overhead].map(size);
    writeln!(
        out,
        "memory   {}: {} of components, {} of queues, {} of overhead",
        parts[0], parts[1], parts[2], parts[3]
    )?;
    for (name, value) in &outcome.probes {
        writeln!(out, "{name:<8} {value}")?;
    }
    let timings = world.timings().iter().zip(&outcome.system_ms);
    let timings = timings.map(|(timing, (name, mean))| {
        [name.to_string(), format!("{mean:.3}"), format!("{:.3}", ms(timing.worst))]
    });
    table(["system", "mean ms", "worst ms"], timings, out)?;
    let pools = world.usage().filter(|usage| usage.high_water > 0 || usage.dropped > 0);
    let rows = pools.map(|usage| {
        [
            usage.pool.to_string(),
            grouped(usage.high_water),
            grouped(usage.capacity),
            grouped(usage.dropped),
        ]
    });
    table(["pool", "most used", "capacity", "dropped"], rows, out)
}
