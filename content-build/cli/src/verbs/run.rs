//! `run`.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use precast::{Engine, Save};
use precast_build::{Code, Report};

use super::desync::States;
use super::live;
use super::outcome::{self, Measures, Stop};
use super::pictures::Pictures;
use super::rollback::Rollback;
use super::script::Script;
use super::source::{self, Opened, choose_level};
use super::times::Times;
use crate::arguments::Run;
use crate::console::Failure;
use crate::context::{Context, refusal, refused_replay};
use crate::mapped;

pub(super) fn run(arguments: Run, context: &Context) -> Result<(), Failure> {
    let opened =
        Opened::new(arguments.source.clone(), &arguments.layers, arguments.watch, context)?;
    spare_inputs(&arguments, context)?;
    let mut script = Script::read(arguments.input.as_deref(), &opened.game, context)?;
    let mut engine = start(&arguments, &opened, context)?;
    let migrations = engine.world().migrations().iter().map(ToString::to_string).collect();
    let mut measures = Measures { load: opened.started.elapsed(), times: Times::new(), migrations };
    if arguments.record.is_some() {
        engine
            .start_recording(arguments.hash_every)
            .map_err(|error| refusal(&opened.path, error))?;
    }

    let last_tick = |ticks: u64| engine.ticks().saturating_add(ticks);
    let asked = arguments.ticks.map(last_tick);
    let usual = last_tick(600);
    let ended = if arguments.watch {
        live::play(
            &mut engine,
            &opened,
            &arguments.layers,
            &mut script,
            asked,
            &mut measures.times,
            context,
        )?;
        engine.world().fault().map_or(Ok(()), |fault| Err(fault.into()))
    } else {
        let mut player = Player {
            script,
            rollback: arguments.rollback.map(Rollback::new),
            states: States::new(&arguments.states)?,
            pictures: Pictures::new(context),
        };
        player.play(&mut engine, asked.unwrap_or(usual), &mut measures.times)?
    };

    mapped::stop_if_changed();
    // A run that has failed is the one most worth replaying.
    if let Some((path, replay)) = arguments.record.zip(engine.finish_recording()) {
        replay.write(&path).map_err(|error| refused_replay(&path, error))?;
    }
    if let Some(path) = arguments.save.filter(|_| ended.is_ok()) {
        engine.save().and_then(|save| save.write(&path)).map_err(|error| refusal(&path, error))?;
    }
    outcome::report(&engine, opened, measures, ended, context)
}

/// Refuses to write over a file that the run reads, or one output over the other. A save may replace the one loaded.
fn spare_inputs(Run { input, load, record, save, .. }: &Run, context: &Context) -> io::Result<()> {
    record.iter().chain(save).try_for_each(|output| context.spare(output))?;
    let real = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    for (options, first, second) in [
        ("--input and --save", input, save),
        ("--input and --record", input, record),
        ("--load and --record", load, record),
        ("--save and --record", save, record),
    ] {
        if let (Some(first), Some(second)) = (first, second)
            && real(first) == real(second)
        {
            let file = second.display();
            return Err(io::Error::other(format!(
                "{options} both name {file}; choose another file to write"
            )));
        }
    }
    Ok(())
}

fn start(
    arguments: &Run,
    Opened { path, game, revision, .. }: &Opened,
    context: &Context,
) -> Result<Engine, Failure> {
    let limits = source::limits(context)
        .checkpoints(arguments.rollback.map_or(0, |ticks| usize::from(ticks) + 1));
    let limits = if arguments.timings { limits.with_timings() } else { limits };
    let limits = if arguments.keep_state { limits.keep_state_on_reload() } else { limits };
    let Some(file) = &arguments.load else {
        let level = choose_level(arguments.level.as_deref(), revision, path)?;
        return Engine::at_level(game, revision, level, limits)
            .map_err(|error| refusal(path, error));
    };
    let save = Save::read(file).map_err(|error| refusal(file, error))?;
    let lost = save.contents().state_beyond(revision.model());
    if let Some(lost) = lost.filter(|_| arguments.save.is_some() && context.own.is_none()) {
        let why = format!(
            "it holds {lost}, which only its game knows, so saving it again would lose that"
        );
        let help = "run the game's own binary, or leave out `--save`".into();
        return Err(Failure::Refused(Report::of_file(
            &file.to_string_lossy(),
            Code::IncompatibleSave,
            why,
            help,
        )));
    }
    Engine::resume(game, revision, &save, limits)
        .and_then(|startup| startup.finish(&mut ()))
        .map_err(|error| refusal(file, error))
}

struct Player {
    script: Script,
    rollback: Option<Rollback>,
    states: States,
    pictures: Pictures,
}

impl Player {
    /// A frame that crosses to another level is left out of `times`.
    fn play(
        &mut self,
        engine: &mut Engine,
        last_tick: u64,
        times: &mut Times,
    ) -> Result<Result<(), Stop>, Failure> {
        // Worlds that each travel as they begin play would never tick.
        const MOST_IDLE_FRAMES: u32 = 1000;
        let mut idle = 0;
        self.pictures.show(engine);
        while engine.ticks() < last_tick && idle < MOST_IDLE_FRAMES {
            let before = engine.ticks();
            if let Err(stop) = self.advance(engine, times) {
                return Ok(Err(stop));
            }
            mapped::poll(engine.ticks());
            self.states.write(engine)?;
            self.pictures.show(engine);
            idle = if engine.ticks() == before { idle + 1 } else { 0 };
        }
        Ok(engine.world().fault().map_or(Ok(()), |fault| Err(fault.into())))
    }

    fn advance(&mut self, engine: &mut Engine, times: &mut Times) -> Result<(), Stop> {
        let inputs = self.script.at(engine.ticks());
        let started = Instant::now();
        let frame = match &mut self.rollback {
            Some(rollback) => rollback.advance(engine, inputs)?,
            None => engine.advance(&mut (), inputs)?,
        };
        if !frame.swapped {
            times.add(started.elapsed());
        }
        frame.parting_fault.map_or(Ok(()), |fault| Err(fault.into()))
    }
}
