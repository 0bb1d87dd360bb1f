//! The host's loop: content, loading, keys, a frame, then the picture.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use macroquad::input::{KeyCode, is_key_pressed};
use precast::{Engine, Game, Limits, Revision, Stage, Startup};
use precast_build::printable;

use super::overlay::Overlay;
use super::{keys, plain};
use crate::arguments::Play;
use crate::canvas::{Canvas, Glow, Textures, panels};
use crate::console::Failure;
use crate::context::{Context, refusal};
use crate::verbs::live::is_playing;
use crate::verbs::source::choose_level;
use crate::verbs::watch::revisions;

const MENU: [&str; 3] = ["Resume", "Restart", "Quit"];

pub(super) struct Session {
    arguments: Play,
    context: Context,
    source: PathBuf,
    builds: Receiver<Result<(Game, Revision), Failure>>,
    startup: Option<Startup>,
    engine: Option<Engine>,
    /// Whether the game has an action `pause`, and so a menu of its own.
    pauses_itself: bool,
    /// The selected entry, while the menu is open.
    menu: Option<usize>,
    /// What is wrong, until a build mends it.
    trouble: Option<String>,
    textures: Textures,
    glow: Glow,
    overlay: Overlay,
    last_frame: Instant,
}

impl Session {
    pub fn new(arguments: Play, context: Context) -> Self {
        let source = context.root(arguments.source.clone());
        let builds =
            revisions([std::slice::from_ref(&source), &arguments.layers].concat(), context.clone());
        let ((startup, engine, pauses_itself, menu, trouble), (textures, glow, overlay)) =
            Default::default();
        Self {
            arguments,
            context,
            source,
            builds,
            startup,
            engine,
            pauses_itself,
            menu,
            trouble,
            textures,
            glow,
            overlay,
            last_frame: Instant::now(),
        }
    }

    /// Returns whether to go on.
    pub fn frame(&mut self) -> Result<bool, Failure> {
        panels::clear();
        match self.load() {
            Ok(()) => {}
            // With no content to watch, no edit can mend it.
            Err(failure @ Failure::Io(_)) if self.engine.is_none() => return Err(failure),
            Err(failure) => self.show(failure),
        }
        let goes_on = self.play();
        self.trouble.iter().for_each(|text| panels::trouble(text));
        Ok(goes_on)
    }

    fn show(&mut self, failure: Failure) {
        let text = match failure {
            Failure::Refused(report) => report.render(false),
            Failure::Io(error) => format!("error: {}", printable(&error.to_string())),
            Failure::Reported => return,
        };
        if self.trouble.as_ref() != Some(&text) {
            self.context.console.note(&text);
            self.trouble = Some(text);
        }
    }

    fn load(&mut self) -> Result<(), Failure> {
        if let Some((game, revision)) = self.builds.try_recv().ok().transpose()? {
            self.trouble = None;
            self.take(&game, revision)?;
        }
        let refused = |error| refusal(&self.source, error);
        if let Some(mut startup) = self.startup.take() {
            let progress = startup.maintain(&mut self.textures).map_err(refused)?;
            panels::loading(Some(progress));
            if progress.stage == Stage::ReadyToActivate {
                self.engine = Some(startup.finish(&mut self.textures).map_err(refused)?);
                self.announce();
            } else {
                self.startup = Some(startup);
            }
        } else if self.engine.is_none() && self.trouble.is_none() {
            panels::loading(None);
        }
        self.engine
            .iter_mut()
            .try_for_each(|engine| engine.maintain(&mut self.textures))
            .map_err(|error| refusal(&self.source, error))
    }

    fn take(&mut self, game: &Game, revision: Revision) -> Result<(), Failure> {
        match &mut self.engine {
            Some(engine) if is_playing(engine, &revision) => {}
            Some(engine) => _ = engine.reload(revision),
            None => {
                let limits = self
                    .context
                    .threads
                    .into_iter()
                    .fold(Limits::default().with_timings(), Limits::threads);
                let limits =
                    if self.arguments.keep_state { limits.keep_state_on_reload() } else { limits };
                let level = choose_level(self.arguments.level.as_deref(), &revision, &self.source)?;
                let startup = Engine::start(game, &revision, Some(level), limits)
                    .map_err(|error| refusal(&self.source, error))?;
                self.startup
                    .replace(startup)
                    .into_iter()
                    .for_each(|older| older.cancel(&mut self.textures));
                self.pauses_itself = game.actions().iter().any(|(name, _)| *name == "pause");
            }
        }
        Ok(())
    }

    fn announce(&mut self) {
        let Some(world) = self.engine.as_ref().map(Engine::world) else { return };
        self.context.console.note(&format!(
            "playing `{}`, with {} entities",
            world.level().name(),
            world.living()
        ));
        (self.menu, self.last_frame) = (None, Instant::now());
    }

    fn play(&mut self) -> bool {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let Some(engine) = &mut self.engine else { return !is_key_pressed(KeyCode::Escape) };
        keys::report(engine.bindings());
        if is_key_pressed(KeyCode::Escape) && !self.pauses_itself {
            self.menu = self.menu.is_none().then_some(0);
        }
        match self
            .menu
            .as_mut()
            .and_then(|selected| keys::choose(selected, MENU.len()))
            .map(|chosen| MENU[chosen])
        {
            Some("Quit") => return false,
            Some(entry) => {
                self.menu = None;
                (entry == "Restart").then(|| engine.restart());
            }
            None => {}
        }
        // The menu stops the clock, so that it works for a game that knows nothing of it.
        let started = Instant::now();
        let frame = engine.frame(if self.menu.is_some() { Duration::ZERO } else { elapsed }, &[]);
        frame.iter().for_each(|frame| self.overlay.note(frame.ticks, started.elapsed()));

        let mut canvas =
            Canvas::new(engine.world(), self.overlay.width(), &self.textures, &mut self.glow);
        self.context.own.as_ref().and_then(|own| own.paint).unwrap_or(plain::paint)(
            engine,
            &mut canvas,
        );
        self.menu.iter().for_each(|&selected| canvas.menu("Paused", &MENU, selected));
        self.overlay.draw(engine);
        // A load of a frame or two would only flicker.
        engine
            .loading()
            .filter(|progress| progress.stage < Stage::ReadyToActivate)
            .into_iter()
            .for_each(|progress| panels::loading(Some(progress)));
        match frame {
            Ok(frame) if frame.swapped => self.announce(),
            Err(fault) if self.trouble.is_none() => self.show(std::io::Error::other(fault).into()),
            _ => {}
        }
        true
    }
}
