//! `run --watch`: plays in real time, and reloads whenever the content changes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use precast::inspector::Inspector;
use precast::{Engine, Frame, Game};
use precast_build::printable;

use super::script::Script;
use super::times::TickTimes;
use crate::context::Context;
use crate::output::{Failure, grouped, refused_load};
use crate::watch;

/// The length of a frame, which is a little shorter than a tick.
const FRAME: Duration = Duration::from_millis(16);

/// What is played, and who looks on.
pub(crate) struct Watched<'a> {
    /// The base pack or content root, and then the layers.
    pub sources: Vec<PathBuf>,
    pub game: &'a Game,
    pub inspector: Option<&'a mut Inspector>,
}

/// Plays until the engine has run `last_tick` ticks, or for ever with `None`. An endless run outlasts a fault, since
/// an edit may mend that.
pub(crate) fn play(
    engine: &mut Engine,
    Watched { sources, game, mut inspector }: Watched<'_>,
    script: &mut Script,
    last_tick: Option<u64>,
    times: &mut TickTimes,
    context: &Context,
) {
    let source = &sources[0].clone();
    let builds = watch::revisions(sources, context.with_game(game));
    let console = context.console;
    let say = |message: &str| console.note(&printable(message));
    say(&format!("playing `{}`, and watching {}", engine.world().level().name(), source.display()));
    let mut frame_start = Instant::now();
    while last_tick.is_none_or(|last| engine.ticks() < last) {
        match builds.try_recv().ok() {
            Some(Ok((_, revision))) if watch::is_playing(engine, &revision) => {
                say("the content has no errors, and is what is playing");
            }
            Some(Ok((_, revision))) => _ = engine.reload(revision),
            Some(Err(Failure::Refused(report))) => {
                console.render(&report);
                say("play goes on with the old content");
            }
            Some(Err(Failure::Io(error))) => say(&format!("error: {error}")),
            Some(Err(Failure::Reported)) | None => {}
        }
        if let Err(Failure::Refused(report)) =
            engine.maintain(&mut ()).map_err(|error| refused_load(source, error))
        {
            console.render(&report);
        }
        let was_faulted = engine.world().fault().is_some();
        let elapsed = std::mem::replace(&mut frame_start, Instant::now()).elapsed();
        let before = engine.ticks();
        // A late frame must not catch up past the last tick.
        let left = last_tick.and_then(|last| u32::try_from(last.saturating_sub(before)).ok());
        let turn =
            script.next(engine).and_then(|turn| Ok(turn.send_orders(engine).map(|()| turn)?));
        let inputs =
            turn.inspect_err(|stop| say(&stop.message)).map_or(&[][..], |turn| &turn.inputs);
        match engine.frame(elapsed.min(FRAME * left.unwrap_or(u32::MAX)), inputs) {
            Ok(Frame { swapped: true, .. }) => {
                let world = engine.world();
                let tick = grouped(engine.ticks());
                let level = world.level().name();
                let entities = grouped(world.living());
                say(&format!("tick {tick}: loaded `{level}`, with {entities} entities"));
                world.migrations().iter().for_each(|change| say(&format!("migrated: {change}")));
            }
            Ok(_) => {
                let ran = engine.ticks().saturating_sub(before) as u32;
                let spent = frame_start.elapsed();
                (0..ran).for_each(|_| times.add(spent / ran));
            }
            Err(_) if last_tick.is_some() => break,
            Err(fault) if !was_faulted => say(&format!("error: {fault}")),
            Err(_) => {}
        }
        match &mut inspector {
            Some(inspector) => inspector.serve_until(engine, frame_start + FRAME),
            None => std::thread::sleep(FRAME.saturating_sub(frame_start.elapsed())),
        }
    }
}
