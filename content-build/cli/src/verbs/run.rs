//! `run`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use precast::{AdvanceError, Engine, Limits, Pack, Revision, World};
use precast_build::{Code, Report, nearest_help, printable};
use serde::Serialize;

use super::pictures::Pictures;
use super::script::{PLAYERS, Script};
use super::times::Times;
use super::{accept, live};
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
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<String>,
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
    } else if context.own.as_ref().is_some_and(|own| own.record.is_some()) {
        return Err(
            io::Error::other("a record cannot be added to a pack; give the content root").into()
        );
    }

    let started = Instant::now();
    let (game, revision) = match &compiled {
        Some(file) => context.open(file.path())?,
        // Whatever changes a watched pack may write to it in place.
        None if arguments.watch => context.mount(Pack::read(&source), &source)?,
        None => context.open(&source)?,
    };
    let mut script = Script::read(arguments.input.as_deref(), &game, context)?;
    let level = choose_level(arguments.level.as_deref(), &revision, &source)?;
    let limits = context
        .threads
        .into_iter()
        .fold(Limits::default().players(PLAYERS).draw_lists(0), Limits::threads);
    let limits = if arguments.timings { limits.with_timings() } else { limits };
    let mut engine = Engine::at_level(&game, &revision, level, limits)
        .map_err(|error| refusal(&source, error))?;
    let load_ms = ms(started.elapsed());
    // Where a mapped file can be deleted, none is left behind if the run is interrupted.
    let _kept = compiled.filter(|_| cfg!(not(unix)));

    let mut times = Times::new();
    let ticked = if arguments.watch {
        live::play(&mut engine, &source, &mut script, arguments.ticks, context)?;
        engine.world().fault().map_or(Ok(()), |fault| Err(fault.into()))
    } else {
        play(
            &mut engine,
            &mut script,
            arguments.ticks.unwrap_or(600),
            &mut times,
            Pictures::new(context),
        )
    };
    report.ok = true;
    if let Err(fault) = &ticked {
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
        level: world.level().name(),
        ticks: engine.ticks(),
        entities: world.living(),
        hash: format!("{:016x}", engine.hash()),
        faulted: ticked.is_err(),
        outcome: context.own.as_ref().and_then(|own| Some(own.outcome?(&engine))),
        compile_ms,
        load_ms,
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
    ticked.map_err(|_| Failure::Reported)
}

/// A frame that crosses to another level is left out of `times`.
fn play(
    engine: &mut Engine,
    script: &mut Script,
    ticks: u64,
    times: &mut Times,
    mut pictures: Pictures,
) -> Result<(), AdvanceError> {
    // Worlds that each travel as they begin play would never tick.
    const MOST_IDLE_FRAMES: u32 = 1000;
    let mut idle = 0;
    pictures.show(engine);
    while engine.ticks() < ticks && idle < MOST_IDLE_FRAMES {
        let started = Instant::now();
        let frame = engine.advance(&mut (), script.at(engine.ticks()))?;
        frame.parting_fault.map_or(Ok(()), Err)?;
        if !frame.swapped {
            times.add(started.elapsed());
        }
        pictures.show(engine);
        idle = if frame.ticks == 0 { idle + 1 } else { 0 };
    }
    Ok(engine.world().fault().map_or(Ok(()), Err)?)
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
