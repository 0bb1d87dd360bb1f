//! The host's loop: content, loading, keys, a frame, then the picture.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use macroquad::input::{KeyCode, is_key_pressed};
use precast::{Engine, Game, Limits, Revision, Stage, Startup};
use precast_build::{Images, printable};

use super::overlay::Overlay;
use super::{default_paint, keys};
use crate::canvas::{Canvas, Glow, Textures, panels};
use crate::context::{Context, roots_among};
use crate::output::{Failure, refused_load};
use crate::playing::choose_level;
use crate::watch::{self, Builds};

const MENU: [&str; 3] = ["Resume", "Restart", "Quit"];

pub(super) struct Session {
    level: Option<String>,
    limits: Limits,
    context: Context,
    /// The base pack or content root, and then the layers.
    sources: Vec<PathBuf>,
    builds: Builds,
    startup: Option<Startup>,
    engine: Option<Engine>,
    /// Whether the game has an action `pause`, and so a menu of its own.
    pauses_itself: bool,
    /// The selected entry, while the menu is open.
    menu: Option<usize>,
    /// The error on the screen, until a build succeeds.
    error_text: Option<String>,
    textures: Textures,
    glow: Glow,
    overlay: Overlay,
    last_frame: Instant,
}

impl Session {
    pub fn new(
        sources: Vec<PathBuf>,
        level: Option<String>,
        limits: Limits,
        context: Context,
    ) -> Self {
        Self {
            sources: sources.clone(),
            level,
            limits,
            builds: watch::revisions(sources, context.clone()),
            context,
            startup: None,
            engine: None,
            pauses_itself: false,
            menu: None,
            error_text: None,
            textures: Textures::default(),
            glow: Glow::default(),
            overlay: Overlay::default(),
            last_frame: Instant::now(),
        }
    }

    /// Runs and draws one frame. Returns `false` once the player has chosen to quit.
    pub fn frame(&mut self) -> Result<bool, Failure> {
        panels::clear();
        match self.load() {
            Ok(()) => {}
            // The content could not be read, so there is nothing to watch for a fix.
            Err(failure @ Failure::Io(_)) if self.engine.is_none() => return Err(failure),
            Err(failure) => self.show_failure(failure),
        }
        let goes_on = self.play();
        self.error_text.iter().for_each(|text| panels::error(text));
        Ok(goes_on)
    }

    fn show_failure(&mut self, failure: Failure) {
        let text = match failure {
            Failure::Refused(report) => report.render(false),
            Failure::Io(error) => format!("error: {}", printable(&error.to_string())),
            Failure::Reported => return,
        };
        if self.error_text.as_ref() != Some(&text) {
            self.context.console.note(&text);
            self.error_text = Some(text);
        }
    }

    /// Takes any new build, and does a slice of loading.
    fn load(&mut self) -> Result<(), Failure> {
        if let Some((game, revision)) = self.builds.try_recv().ok().transpose()? {
            self.error_text = None;
            self.use_build(&game, revision)?;
        }
        let refused = |error| refused_load(&self.sources[0], error);
        if let Some(mut startup) = self.startup.take() {
            let progress = startup.maintain(&mut self.textures).map_err(refused)?;
            panels::loading(Some(progress));
            if progress.stage == Stage::ReadyToActivate {
                self.engine = Some(startup.finish(&mut self.textures).map_err(refused)?);
                self.announce();
            } else {
                self.startup = Some(startup);
            }
        } else if self.engine.is_none() && self.error_text.is_none() {
            panels::loading(None);
        }
        let Some(engine) = &mut self.engine else { return Ok(()) };
        engine.maintain(&mut self.textures).map_err(|error| refused_load(&self.sources[0], error))
    }

    /// Reloads the engine with new content, or starts an engine if there is none yet.
    fn use_build(&mut self, game: &Game, revision: Revision) -> Result<(), Failure> {
        match &mut self.engine {
            Some(engine) if watch::is_playing(engine, &revision) => {}
            Some(engine) => _ = engine.reload(revision),
            None => {
                let level = choose_level(self.level.as_deref(), &revision, &self.sources[0])?;
                let startup = Engine::start(game, &revision, Some(level), self.limits.clone())
                    .map_err(|error| refused_load(&self.sources[0], error))?;
                if let Some(older) = self.startup.replace(startup) {
                    older.cancel(&mut self.textures);
                }
                self.pauses_itself = game.actions().iter().any(|(name, _)| *name == "pause");
            }
        }
        Ok(())
    }

    fn announce(&mut self) {
        let Some(world) = self.engine.as_ref().map(Engine::world) else { return };
        let level = world.level().name();
        self.context.console.note(&format!("playing `{level}`, with {} entities", world.living()));
        let images = Images(roots_among(&self.sources, world.revision()).collect());
        self.textures.load_pictures(world.level(), &images);
        self.menu = None;
        self.last_frame = Instant::now();
    }

    /// Ticks and paints. Returns `false` once the player has chosen to quit.
    fn play(&mut self) -> bool {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let Some(engine) = &mut self.engine else { return !is_key_pressed(KeyCode::Escape) };
        keys::report(engine.bindings());
        if is_key_pressed(KeyCode::Escape) && !self.pauses_itself {
            self.menu = self.menu.is_none().then_some(0);
        }
        let chosen = self.menu.as_mut().and_then(|selected| keys::choose(selected, MENU.len()));
        match chosen.map(|chosen| MENU[chosen]) {
            Some("Quit") => return false,
            Some(entry) => {
                self.menu = None;
                if entry == "Restart" {
                    engine.restart();
                }
            }
            None => {}
        }
        // The menu stops the clock, so that it works for a game that knows nothing of it.
        let started = Instant::now();
        let frame = engine.frame(if self.menu.is_some() { Duration::ZERO } else { elapsed }, &[]);
        frame.iter().for_each(|frame| self.overlay.note(frame.ticks, started.elapsed()));

        let mut canvas =
            Canvas::new(engine.world(), self.overlay.width(), &self.textures, &mut self.glow);
        let paint = self.context.binary.as_ref().and_then(|binary| binary.paint);
        paint.unwrap_or(default_paint::paint)(engine, &mut canvas);
        self.menu.iter().for_each(|&selected| canvas.menu("Paused", &MENU, selected));
        self.overlay.draw(engine);
        // A load that is ready will be published by the next frame, so its progress bar would only flicker.
        if let Some(progress) = engine.loading()
            && progress.stage < Stage::ReadyToActivate
        {
            panels::loading(Some(progress));
        }
        match frame {
            Ok(frame) if frame.swapped => self.announce(),
            Err(fault) if self.error_text.is_none() => {
                self.show_failure(std::io::Error::other(fault).into())
            }
            _ => {}
        }
        true
    }
}
