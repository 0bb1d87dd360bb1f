//! `run --watch`: plays in real time, and reloads whenever the content changes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use precast::{Engine, Frame, Revision};
use precast_build::printable;

use super::script::Script;
use super::source::Opened;
use super::times::Times;
use super::watch;
use crate::console::{Console, Failure, grouped};
use crate::context::{Context, refusal};

/// A little shorter than a tick.
const FRAME: Duration = Duration::from_millis(16);

/// Returns once the engine has run `ticks` ticks, if there is such a limit. No fault ends it, since an edit may mend that.
pub(super) fn play(
    engine: &mut Engine,
    opened: &Opened,
    layers: &[PathBuf],
    script: &mut Script,
    ticks: Option<u64>,
    times: &mut Times,
    context: &Context,
) -> Result<(), Failure> {
    let source = &opened.path;
    let builds = watch::revisions(
        [std::slice::from_ref(&opened.path), layers].concat(),
        context.pinned(&opened.game),
    );
    let console = context.console;
    say(
        console,
        format_args!(
            "playing `{}`, and watching {}",
            engine.world().level().name(),
            source.display()
        ),
    );
    let mut last = Instant::now();
    while ticks.is_none_or(|ticks| engine.ticks() < ticks) {
        match builds.try_recv().ok() {
            Some(Ok((_, revision))) if is_playing(engine, &revision) => {
                say(console, format_args!("the content has no errors, and is what is playing"));
            }
            Some(Ok((_, revision))) => _ = engine.reload(revision),
            Some(Err(Failure::Refused(report))) => {
                console.render(&report);
                say(console, format_args!("play goes on with the old content"));
            }
            Some(Err(Failure::Io(error))) => say(console, format_args!("error: {error}")),
            Some(Err(Failure::Reported)) | None => {}
        }
        if let Err(Failure::Refused(report)) =
            engine.maintain(&mut ()).map_err(|error| refusal(source, error))
        {
            console.render(&report);
        }
        let was_faulted = engine.world().fault().is_some();
        let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
        let before = engine.ticks();
        // A late frame must not catch up past the last tick.
        let left = ticks.and_then(|ticks| u32::try_from(ticks.saturating_sub(before)).ok());
        match engine.frame(elapsed.min(FRAME * left.unwrap_or(u32::MAX)), script.at(before)) {
            Ok(Frame { swapped: true, .. }) => {
                let world = engine.world();
                let tick = grouped(engine.ticks());
                say(
                    console,
                    format_args!(
                        "tick {tick}: loaded `{}`, with {} entities",
                        world.level().name(),
                        grouped(world.living())
                    ),
                );
                world
                    .migrations()
                    .iter()
                    .for_each(|change| say(console, format_args!("migrated: {change}")));
            }
            Ok(_) => {
                let ran = engine.ticks().saturating_sub(before) as u32;
                let spent = last.elapsed();
                (0..ran).for_each(|_| times.add(spent / ran));
            }
            Err(_) if ticks.is_some() => break,
            Err(fault) if !was_faulted => say(console, format_args!("error: {fault}")),
            Err(_) => {}
        }
        std::thread::sleep(FRAME.saturating_sub(last.elapsed()));
    }
    Ok(())
}

fn say(console: Console, message: std::fmt::Arguments<'_>) {
    console.note(&printable(&message.to_string()));
}

pub(super) fn is_playing(engine: &Engine, revision: &Revision) -> bool {
    revision.content_hash() == engine.world().revision().content_hash()
        && engine.loading().is_none()
}
