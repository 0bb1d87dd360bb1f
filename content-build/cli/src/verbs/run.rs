//! `run`: plays content with no window, and reports the outcome.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use precast::{Engine, Save};
use precast_build::Code;

use super::verb::Verb;
use crate::context::{Context, paths};
use crate::output::{Failure, mapped, refused_load, refused_replay};
use crate::playing::inspection::{Pacer, ViewOptions};
use crate::playing::outcome::{self, Measurements, Stop};
use crate::playing::states::StateFiles;
use crate::playing::{
    Content, Pictures, Rollback, Script, TickTimes, Turn, choose_level, files, headless_limits,
    live,
};

/// Load a level and tick it as fast as possible
#[derive(Args)]
#[command(mut_arg("view", |view| view.conflicts_with_all(["states", "rollback"])))]
pub(super) struct Run {
    /// A content root, which is compiled first, or a pack
    source: Option<PathBuf>,
    /// A mod or DLC to mount on it, as a pack or a content root; repeat it in order
    #[arg(long = "layer", value_name = "PACK")]
    layers: Vec<PathBuf>,
    /// The level to load [default: the start level, or the only one]
    #[arg(long, value_name = "ID")]
    level: Option<String>,
    /// How many ticks to run, across levels [default: 600, or no end with --watch or --view]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// A script of the players' input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Play in real time, and reload whenever the content or the pack changes
    #[arg(long, conflicts_with = "states")]
    watch: bool,
    /// Also show how long each system takes
    #[arg(long)]
    timings: bool,
    /// With --watch, keep the live state when the content changes, instead of restarting the level
    #[arg(long, requires = "watch")]
    keep_state: bool,
    /// Start from a save
    #[arg(long, value_name = "FILE", conflicts_with = "level")]
    load: Option<PathBuf>,
    /// Write a save at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write a recording, for `replay`
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    record: Option<PathBuf>,
    /// How many ticks apart the recording's hashes are
    #[arg(long, value_name = "N", default_value_t = 60, requires = "record", value_parser = clap::value_parser!(u32).range(1..=1 << 16))]
    hash_every: u32,
    /// After each tick, roll back this many, run them again and compare
    #[arg(long, value_name = "N", conflicts_with = "watch", value_parser = clap::value_parser!(u16).range(0..=1024))]
    rollback: Option<u16>,
    #[command(flatten)]
    states: StateFiles,
    #[command(flatten)]
    inspector: ViewOptions,
}

impl Verb for Run {
    const NAME: &str = "run";
    const EXAMPLES: &[&str] = &[
        "my-game --level cave --input script.json --record cave.replay",
        "game.pack --layer mod.pack",
    ];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let content = Content::new(
            self.source.clone(),
            &self.layers,
            self.watch || self.inspector.view,
            context,
        )?;
        self.check_outputs(context)?;
        let mut script = Script::read(self.input.as_deref(), &content, context)?;
        let mut engine = self.start(&content, context)?;
        script.start_at(engine.ticks());
        let migrations = engine.world().migrations().iter().map(ToString::to_string).collect();
        let load = content.started.elapsed();
        if self.record.is_some() {
            let started = engine.start_recording(self.hash_every);
            started.map_err(|error| refused_load(&content.path, error))?;
        }

        if self.states.is_wanted() {
            engine.hash_each_step();
        }
        let sources = [std::slice::from_ref(&content.path), &self.layers].concat();
        let mut pacer = self.inspector.start(&mut engine, &sources, context)?.map(Pacer::new);

        let first_tick = engine.ticks();
        let mut times = TickTimes::new();
        let ended = if self.watch {
            let last_tick = self.ticks.map(|ticks| first_tick.saturating_add(ticks));
            let inspector = pacer.as_mut().map(|pacer| &mut pacer.inspector);
            let watched = live::Watched { sources, game: &content.game, inspector };
            live::play(&mut engine, watched, &mut script, last_tick, &mut times, context);
            outcome::check_for_fault(&engine)
        } else {
            let last_tick = first_tick.saturating_add(self.ticks.unwrap_or(if pacer.is_some() {
                u64::MAX
            } else {
                600
            }));
            self.play(&mut engine, &mut script, last_tick, &mut times, pacer.as_mut(), context)?
        };

        mapped::stop_if_changed();
        // The recording is written even if the run has failed, since that is the run most worth replaying.
        if let Some((path, replay)) = self.record.zip(engine.finish_recording()) {
            replay.write(&path).map_err(|error| refused_replay(&path, error))?;
        }
        if let Some(path) = self.save.filter(|_| ended.is_ok()) {
            let written = engine.save().and_then(|save| save.write(&path));
            written.map_err(|error| refused_load(&path, error))?;
        }
        let reported = outcome::report(
            &engine,
            content,
            Measurements { load, times, migrations },
            ended,
            context,
        );
        if let Some(pacer) = pacer.filter(|_| engine.world().fault().is_some()) {
            context
                .console
                .note("the inspector still shows the faulted world; press Ctrl+C to stop");
            pacer.linger(&mut engine, context);
        }
        reported
    }
}

impl Run {
    /// Refuses to write over a file that the run reads, or one output over the other. A save may replace the one loaded.
    fn check_outputs(&self, context: &Context) -> Result<(), Failure> {
        let Self { input, load, record, save, .. } = self;
        if self.inspector.view && self.ticks.is_none() && (record.is_some() || save.is_some()) {
            return Err(Failure::usage(
                "with `--view` the run has no end at which to write a file; give `--ticks`",
            ));
        }
        record.iter().chain(save).try_for_each(|output| context.check_output(output))?;
        let real = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        for (options, first, second) in [
            ("--input and --save", input, save),
            ("--input and --record", input, record),
            ("--load and --record", load, record),
            ("--save and --record", save, record),
        ] {
            if let (Some(first), Some(second)) = (first, second)
                && real(first).zip(real(second)).is_some_and(|(a, b)| paths::is_same(&a, &b))
            {
                let file = second.display();
                let why = format!("{options} both name {file}; choose another file to write");
                return Err(Failure::usage(why));
            }
        }
        Ok(())
    }

    /// Loads the first world, from the level or from the save that the options name.
    fn start(&self, content: &Content, context: &Context) -> Result<Engine, Failure> {
        let Content { path, game, revision, .. } = content;
        let limits = headless_limits(context)
            .checkpoints(self.rollback.map_or(0, |ticks| usize::from(ticks) + 1));
        let limits = if self.timings { limits.with_timings() } else { limits };
        let limits = if self.keep_state { limits.keep_state_on_reload() } else { limits };
        let Some(file) = &self.load else {
            let level = choose_level(self.level.as_deref(), revision, path)?;
            return Engine::at_level(game, revision, level, limits)
                .map_err(|error| refused_load(path, error));
        };
        let save = Save::read(file).map_err(|error| refused_load(file, error))?;
        let lost = save.contents().state_beyond(revision.model());
        if let Some(lost) = lost.filter(|_| self.save.is_some() && context.binary.is_none()) {
            let why = format!(
                "it holds {lost}, which only its game knows, so saving it again would lose that"
            );
            let help = "run the game's own binary, or leave out `--save`";
            return Err(Failure::refused(file, Code::IncompatibleSave, why, help));
        }
        files::resume(file, &save, content, limits)
    }

    /// Ticks up to `last_tick`, as fast as it can unless there is a pacer. The inner error is a fault of the game, which the outcome reports.
    fn play(
        &self,
        engine: &mut Engine,
        script: &mut Script,
        last_tick: u64,
        times: &mut TickTimes,
        mut pacer: Option<&mut Pacer>,
        context: &Context,
    ) -> Result<Result<(), Stop>, Failure> {
        // Worlds that each travel as they begin play would never tick.
        const MOST_IDLE_FRAMES: u32 = 1000;
        self.states.check_folder()?;
        let mut rollback = self.rollback.map(Rollback::new);
        let mut pictures = Pictures::new(context);
        let mut idle_frames = 0;
        pictures.show(engine);
        while engine.ticks() < last_tick && idle_frames < MOST_IDLE_FRAMES {
            pacer.iter_mut().for_each(|pacer| pacer.wait(engine, context));
            let before = engine.ticks();
            let turn = script.next(engine);
            if let Err(stop) = turn.and_then(|turn| advance(engine, turn, rollback.as_mut(), times))
            {
                return Ok(Err(stop));
            }
            mapped::poll(engine.ticks());
            self.states.write(engine)?;
            pictures.show(engine);
            idle_frames = if engine.ticks() == before { idle_frames + 1 } else { 0 };
        }
        Ok(outcome::check_for_fault(engine))
    }
}

/// Runs one frame, and adds its time to `times` unless it changed level.
fn advance(
    engine: &mut Engine,
    turn: &Turn,
    rollback: Option<&mut Rollback>,
    times: &mut TickTimes,
) -> Result<(), Stop> {
    let started = Instant::now();
    let frame = match rollback {
        Some(rollback) => rollback.advance(engine, turn)?,
        None => {
            turn.send_orders(engine)?;
            engine.advance(&mut (), &turn.inputs)?
        }
    };
    if !frame.swapped {
        times.add(started.elapsed());
    }
    frame.parting_fault.map_or(Ok(()), |fault| Err(fault.into()))
}
