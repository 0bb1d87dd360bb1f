//! The host's loop: content, loading, keys, a frame, then the picture.

use std::io;
use std::path::PathBuf;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use macroquad::input::{KeyCode, is_key_pressed};
use precast::inspector::Inspector;
use precast::{Engine, Game, Limits, Revision, Save, Stage, Startup};
use precast_build::{Images, printable};

use super::default_paint;
use super::menu::{Entry, Menu};
use super::network::{Network, Role};
use super::overlay::Overlay;
use crate::canvas::{Canvas, Controls, Glow, Player, Textures, panels};
use crate::context::{Context, roots_among};
use crate::output::{Failure, refused_load};
use crate::playing::choose_level;
use crate::playing::inspection::ViewOptions;
use crate::watch::{self, Builds};

/// What to play, and how.
pub(crate) struct Options {
    /// The base pack or content root, and then the layers.
    pub sources: Vec<PathBuf>,
    pub level: Option<String>,
    pub limits: Limits,
    /// The file of the menu's Save and Load, if it has those.
    pub save: Option<PathBuf>,
    pub role: Option<Role>,
    pub inspector: ViewOptions,
}

pub(super) struct Session {
    options: Options,
    context: Context,
    builds: Builds,
    startup: Option<Startup>,
    engine: Option<Engine>,
    /// Whether the game has an action `pause`, and so a menu of its own.
    pauses_itself: bool,
    network: Option<Network>,
    inspector: Option<Inspector>,
    menu: Option<Menu>,
    /// The error on the screen, until a build succeeds.
    error_text: Option<String>,
    textures: Textures,
    glow: Glow,
    overlay: Overlay,
    last_frame: Instant,
}

impl Session {
    pub fn new(options: Options, context: Context) -> Self {
        Self {
            builds: watch::revisions(options.sources.clone(), context.clone()),
            options,
            context,
            startup: None,
            engine: None,
            pauses_itself: false,
            network: None,
            inspector: None,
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
        self.connect()?;
        self.inspect()?;
        let goes_on = self.play()?;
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
        let refused = |error| refused_load(&self.options.sources[0], error);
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
        engine
            .maintain(&mut self.textures)
            .map_err(|error| refused_load(&self.options.sources[0], error))
    }

    /// Reloads the engine with new content, or starts an engine if there is none yet.
    fn use_build(&mut self, game: &Game, revision: Revision) -> Result<(), Failure> {
        match &mut self.engine {
            // Peers must keep the content that they share.
            Some(engine) if self.network.is_some() || watch::is_playing(engine, &revision) => {}
            Some(engine) => _ = engine.reload(revision),
            None => {
                let level = choose_level(
                    self.options.level.as_deref(),
                    &revision,
                    &self.options.sources[0],
                )?;
                let startup =
                    Engine::start(game, &revision, Some(level), self.options.limits.clone())
                        .map_err(|error| refused_load(&self.options.sources[0], error))?;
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
        let images = Images(roots_among(&self.options.sources, world.revision()).collect());
        self.textures.load_pictures(world.level(), &images);
        self.menu = None;
        self.last_frame = Instant::now();
    }

    /// Hosts or joins, as soon as there is an engine.
    fn connect(&mut self) -> Result<(), Failure> {
        if let (Some(role), Some(engine), None) =
            (&self.options.role, &mut self.engine, &self.network)
        {
            let network = Network::open(role, engine, &mut self.textures, self.context.console);
            self.network = Some(network.map_err(io::Error::other)?);
            self.announce();
        }
        Ok(())
    }

    /// Serves the inspector, if it is asked for, as soon as there is an engine.
    fn inspect(&mut self) -> io::Result<()> {
        let Self { engine: Some(engine), inspector, options, context, .. } = self else {
            return Ok(());
        };
        match inspector {
            Some(inspector) => inspector.serve(engine),
            None => *inspector = options.inspector.start(engine, &options.sources, context)?,
        }
        Ok(())
    }

    /// Opens, closes and obeys the menu. Returns `false` if the player has chosen to quit.
    fn use_menu(&mut self) -> io::Result<bool> {
        if is_key_pressed(KeyCode::Escape) && !self.pauses_itself {
            let new = || Menu::new(self.network.is_some(), self.options.save.is_some());
            self.menu = self.menu.is_none().then(new);
        }
        let (Some(engine), Some(entry)) =
            (&mut self.engine, self.menu.as_mut().and_then(Menu::choose))
        else {
            return Ok(true);
        };
        (self.menu, self.error_text) = (None, None);
        match (entry, &self.options.save) {
            (Entry::Quit, _) => return Ok(false),
            (Entry::Restart, _) => _ = engine.restart(),
            (Entry::Save, Some(path)) => {
                engine.save().and_then(|save| save.write(path)).map_err(io::Error::other)?;
                self.context.console.note(&printable(&format!("saved to {}", path.display())));
            }
            (Entry::Load, Some(path)) => {
                _ = engine.load_save(&Save::read(path).map_err(io::Error::other)?)
            }
            (Entry::Resume | Entry::Save | Entry::Load, _) => {}
        }
        Ok(true)
    }

    /// Ticks and paints. Returns `false` once the player has chosen to quit.
    fn play(&mut self) -> Result<bool, Failure> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        match self.use_menu() {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(error) => self.show_failure(error.into()),
        }
        let Some(engine) = &mut self.engine else { return Ok(!is_key_pressed(KeyCode::Escape)) };
        let controls = Controls::read(elapsed.as_secs_f32());
        controls.report(engine.bindings());

        let (started, level) = (Instant::now(), engine.world().level().id());
        let ran = match &mut self.network {
            Some(network) => {
                let ticks =
                    network.frame(engine, &mut self.textures, elapsed).map_err(io::Error::other)?;
                Ok((ticks, engine.world().level().id() != level))
            }
            // The menu stops the clock, so that it works for a game that knows nothing of it.
            None => {
                let elapsed = if self.menu.is_some() { Duration::ZERO } else { elapsed };
                engine.frame(elapsed, &[]).map(|frame| (frame.ticks, frame.swapped))
            }
        };
        ran.iter().for_each(|&(ticks, _)| self.overlay.note(ticks, started.elapsed()));
        self.paint(&if self.menu.is_some() { Controls::default() } else { controls });
        match ran {
            Ok((_, true)) => self.announce(),
            Err(fault) if self.error_text.is_none() => {
                self.show_failure(io::Error::other(fault).into())
            }
            _ => {}
        }
        Ok(true)
    }

    fn paint(&mut self, controls: &Controls) {
        let Some(engine) = &mut self.engine else { return };
        let title = if self.network.is_some() { "Menu" } else { "Paused" };
        let is_connecting = self.network.as_mut().is_some_and(|it| it.session().is_connecting());
        let player = Player { controls, session: self.network.as_mut().map(Network::session) };
        let mut canvas = Canvas::new(
            engine.world(),
            self.overlay.width(),
            &self.textures,
            &mut self.glow,
            player,
        );
        match self.context.binary.as_ref().and_then(|binary| binary.paint.as_ref()) {
            Some(paint) => {
                paint.lock().unwrap_or_else(PoisonError::into_inner)(engine, &mut canvas)
            }
            None => default_paint::paint(engine, &mut canvas),
        }
        canvas.lay_floor();
        if is_connecting {
            canvas.caption(&["Connecting"]);
        }
        self.menu.iter().for_each(|menu| menu.draw(title, &mut canvas));
        self.overlay.draw(engine);
        // A load that is ready will be published by the next frame, so its progress bar would only flicker.
        if let Some(progress) = engine.loading()
            && progress.stage < Stage::ReadyToActivate
        {
            panels::loading(Some(progress));
        }
    }
}
