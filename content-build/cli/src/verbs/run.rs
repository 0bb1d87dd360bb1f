//! `run`.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use precast::{Engine, Limits, Revision, World};
use precast_build::{Code, Report, nearest_help, printable};
use serde::Serialize;

use super::accept;
use super::times::Times;
use crate::arguments::Run;
use crate::console::{Failure, grouped, size, table};
use crate::context::{Context, refusal};

#[derive(Serialize)]
struct Outcome<'a> {
    level: &'a str,
    ticks: u64,
    entities: usize,
    hash: String,
    faulted: bool,
    compile_ms: Option<f64>,
    load_ms: f64,
    tick_ms: TickTimes,
    memory_bytes: usize,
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

pub(super) fn run(arguments: Run, context: &Context) -> Result<(), Failure> {
    let (source, mut report) = (context.root(arguments.source), Report::default());
    // The compiled pack is mapped from a file, as a shipped game's would be.
    let (mut compiled, mut compile_ms) = (None, None);
    if source.is_dir() {
        let (started, file) =
            (Instant::now(), compiled.insert(tempfile::Builder::new().suffix(".pack").tempfile()?));
        let built = context.compile(&source)?;
        report = accept(built.report, context)?;
        file.write_all(&built.pack.unwrap_or_default())?;
        compile_ms = Some(ms(started.elapsed()));
    }

    let started = Instant::now();
    let (game, revision) = context.open(compiled.as_ref().map_or(&source, |file| file.path()))?;
    let level = choose_level(arguments.level.as_deref(), &revision, &source)?;
    let limits = context.threads.into_iter().fold(Limits::default(), Limits::threads);
    let mut engine = Engine::at_level(&game, &revision, level, limits)
        .map_err(|error| refusal(&source, error))?;
    let load_ms = ms(started.elapsed());
    // Where a mapped file can be deleted, none is left behind if the run is interrupted.
    let _kept = compiled.filter(|_| cfg!(not(unix)));

    let mut times = Times::new();
    let ticked = (0..arguments.ticks).try_for_each(|_| {
        let started = Instant::now();
        engine.step(&[]).map(|()| times.add(started.elapsed()))
    });
    report.ok = true;
    if let Err(fault) = ticked {
        report = Report::of_file(
            &source.to_string_lossy(),
            Code::RunFailed,
            fault.to_string(),
            String::new(),
        );
        context.console.diagnose(&report);
    }
    let world = engine.world();
    let outcome = Outcome {
        level,
        ticks: world.ticks(),
        entities: world.living(),
        hash: format!("{:016x}", world.hash()),
        faulted: ticked.is_err(),
        compile_ms,
        load_ms,
        tick_ms: TickTimes {
            median: ms(times.percentile(50)),
            p99: ms(times.percentile(99)),
            worst: ms(times.worst),
        },
        memory_bytes: world.memory().total(),
        report,
    };
    context.console.print(&outcome, |out| show(&outcome, world, out))?;
    ticked.map_err(|_| Failure::Reported)
}

fn choose_level<'a>(
    asked: Option<&str>,
    revision: &'a Revision,
    source: &Path,
) -> Result<&'a str, Failure> {
    let ids = || revision.levels().map(|(_, id)| id);
    let (chosen, message) = match asked {
        Some(id) => {
            (revision.find_level(id).map(|level| level.index()), format!("unknown level `{id}`"))
        }
        None if ids().len() == 0 => (None, "there is no level to run".into()),
        None => (
            revision.start().map(|level| level.index()).or((ids().len() == 1).then_some(0)),
            "precast.json names no `start`, so choose a level with `--level`".into(),
        ),
    };
    chosen.and_then(|index| ids().nth(index)).ok_or_else(|| {
        Failure::Refused(Report::of_file(
            &source.to_string_lossy(),
            Code::UnknownReference,
            message,
            nearest_help(asked.unwrap_or_default(), ids()),
        ))
    })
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
    writeln!(
        out,
        "tick     {median:.3} ms median, {p99:.3} ms at the 99th percentile, {worst:.3} ms worst"
    )?;
    let parts = [memory.total(), memory.components, memory.queues, memory.overhead].map(size);
    writeln!(
        out,
        "memory   {}: {} of components, {} of queues, {} of overhead",
        parts[0], parts[1], parts[2], parts[3]
    )?;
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
