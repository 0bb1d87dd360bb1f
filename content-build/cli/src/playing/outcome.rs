//! What `run` and `replay` print at the end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use precast::{Difference, Engine, Timing, World};
use precast_build::{Code, Report, printable};
use serde::Serialize;

use super::content::Content;
use super::states::difference_as_json;
use super::times::TickTimes;
use crate::context::Context;
use crate::output::{Failure, grouped, size, table};

/// Why a run ended early.
pub(crate) struct Stop {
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

/// The end of a run that nothing else has stopped: an error if the world has faulted.
pub(crate) fn check_for_fault(engine: &Engine) -> Result<(), Stop> {
    engine.world().fault().map_or(Ok(()), |fault| Err(fault.into()))
}

/// The result of a run, as JSON output has it.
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
    tick_ms: TickSummary,
    memory_bytes: usize,
    probes: BTreeMap<&'a str, f64>,
    /// With `--timings`, each system's mean time.
    system_ms: Vec<(&'a str, f64)>,
    #[serde(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct TickSummary {
    median: f64,
    p99: f64,
    worst: f64,
}

fn ms(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// What was measured during a run.
pub(crate) struct Measurements {
    pub load: Duration,
    pub times: TickTimes,
    pub migrations: Vec<String>,
}

/// Prints the outcome of a run, and fails if it `ended` early.
pub(crate) fn report(
    engine: &Engine,
    content: Content,
    measurements: Measurements,
    ended: Result<(), Stop>,
    context: &Context,
) -> Result<(), Failure> {
    let world = engine.world();
    let Measurements { load, times, migrations } = measurements;
    let stop = ended.err();
    let mut report = content.report;
    report.ok = true;
    if let Some(Stop { code, message, help, .. }) = &stop {
        let file = content.path.to_string_lossy();
        report = Report::of_file(&file, *code, message.clone(), (*help).into());
        context.console.diagnose(&report);
    }
    let difference = stop.as_ref().and_then(|stop| stop.difference.as_deref());
    let mean_ms = |timing: &Timing| ms(timing.total) / timing.calls.max(1) as f64;
    let outcome = Outcome {
        level: world.level().name(),
        ticks: engine.ticks(),
        entities: world.living(),
        hash: format!("{:016x}", engine.hash()),
        faulted: world.fault().is_some()
            || stop.as_ref().is_some_and(|stop| stop.code == Code::RunFailed),
        outcome: context.binary.as_ref().and_then(|binary| Some(binary.outcome?(engine))),
        difference: difference.map(difference_as_json),
        migrations,
        compile_ms: content.compiling.map(ms),
        load_ms: ms(load),
        tick_ms: TickSummary {
            median: ms(times.percentile(50.0)),
            p99: ms(times.percentile(99.0)),
            worst: ms(times.worst),
        },
        memory_bytes: world.memory().total(),
        probes: engine.probes().collect(),
        system_ms: world.timings().iter().map(|timing| (timing.name, mean_ms(timing))).collect(),
        report,
    };
    context.console.print(&outcome, |out| show(&outcome, world, out))?;
    stop.map_or(Ok(()), |_| Err(Failure::Reported))
}

fn show(outcome: &Outcome<'_>, world: &World, out: &mut dyn Write) -> io::Result<()> {
    let Outcome { level, ticks, entities, hash, compile_ms, load_ms, .. } = outcome;
    let TickSummary { median, p99, worst } = &outcome.tick_ms;
    let memory = world.memory();
    for change in &outcome.migrations {
        writeln!(out, "migrated {}", printable(change))?;
    }
    if let Some(outcome) = &outcome.outcome {
        writeln!(out, "outcome  {}", printable(outcome))?;
    }
    let entities = grouped(*entities);
    let ticks = grouped(*ticks);
    writeln!(out, "level    {}: {entities} entities after {ticks} ticks", printable(level))?;
    writeln!(out, "hash     {hash}")?;
    compile_ms.iter().try_for_each(|time| writeln!(out, "compile  {time:.1} ms"))?;
    writeln!(out, "load     {load_ms:.1} ms")?;
    if *worst > 0.0 {
        writeln!(
            out,
            "tick     {median:.3} ms median, {p99:.3} ms at the 99th percentile, {worst:.3} ms worst"
        )?;
    }
    let [total, components, queues, overhead] =
        [memory.total(), memory.components, memory.queues, memory.overhead].map(size);
    writeln!(
        out,
        "memory   {total}: {components} of components, {queues} of queues, {overhead} of overhead"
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
        let pool = usage.pool.to_string();
        [pool, grouped(usage.high_water), grouped(usage.capacity), grouped(usage.dropped)]
    });
    table(["pool", "most used", "capacity", "dropped"], rows, out)
}
