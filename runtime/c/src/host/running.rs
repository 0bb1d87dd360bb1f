//! An engine, with what C keeps beside it.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use precast::{Engine, Game, Input, Limits, Packet, Playback};

use super::declared::GAMES;
use crate::ffi::layouts::{Layouts, NamedType};
use crate::ffi::slots::Slots;
use crate::ffi::status::{Failed, PRECAST_NOT_ALLOWED, clear_message, fail};
use crate::ffi::types::{PrecastEngine, PrecastGame};

pub(crate) const PLAYERS: usize = 8;

pub static ENGINES: Slots<Running> = Slots::new("engine");

pub enum Driver {
    Host(Engine),
    Replay(Playback),
}

/// The fields are dropped in this order.
pub struct Running {
    #[cfg(feature = "inspector")]
    pub inspector: Option<precast::inspector::Inspector>,
    pub driver: Driver,
    pub inputs: [Input; PLAYERS],
    /// How many of the inputs are in use. A frame does work for each player that it is given.
    pub players: usize,
    pub packet: Packet,
    pub keeps_state: bool,
    /// The text that was last given to the host.
    text: CString,
    _last_use: LastUse,
    pub layouts: Arc<Layouts>,
}

/// Waits, when it is dropped, until nothing can call the game's systems. The inspector runs them on threads of its own,
/// and a host frees what they use once its engine is gone.
#[derive(Default)]
struct LastUse(Arc<()>);

impl Drop for LastUse {
    fn drop(&mut self) {
        while Arc::strong_count(&self.0) > 1 {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }
}

impl Running {
    /// Makes an engine of a game as it is now.
    pub fn start(
        game: PrecastGame,
        start: impl FnOnce(&Game, Limits) -> Result<Driver, Failed>,
    ) -> Result<PrecastEngine, Failed> {
        let declared = GAMES.with(game.id, |declared| Ok(declared.clone()))?;
        let last_use = LastUse::default();
        let (mut game, limits) = declared.build()?;
        if cfg!(feature = "inspector") {
            let held = last_use.0.clone();
            game = game.invariant(move |_| {
                let _ = &held;
                Ok(())
            });
        }
        clear_message();
        let driver = start(&game, limits)?;
        let running = Self {
            #[cfg(feature = "inspector")]
            inspector: None,
            packet: driver.engine().packet()?,
            driver,
            inputs: Default::default(),
            players: 0,
            keeps_state: declared.keeps_state,
            text: CString::default(),
            _last_use: last_use,
            layouts: declared.layouts.clone(),
        };
        Ok(PrecastEngine { id: ENGINES.add(running)? })
    }

    /// Refuses to let a world be saved that could not be loaded. What a system writes through a pointer is checked
    /// nowhere else.
    pub fn check_values(&self) -> Result<(), Failed> {
        let (engine, layouts) = (self.driver.engine(), &*self.layouts);
        let world = engine.world();
        let (entities, catalog) = (world.entities(), Some(&**world.revision()));
        for component in 0..layouts.components.len() {
            let check = |values| layouts.check_component(component, values, catalog);
            entities.values_of(component).try_for_each(check)?;
        }
        for NamedType { ty, .. } in &layouts.types {
            let mut values = [world.resources(), engine.instance_state()]
                .into_iter()
                .filter_map(|it| it.untyped(ty));
            values.try_for_each(|value| layouts.check_named(ty, value, catalog))?;
        }
        world
            .buffers()
            .each()
            .try_for_each(|(ty, items)| layouts.check_named(ty, items.bytes(), catalog))
    }

    pub fn set_input(&mut self, player: usize, input: Input) {
        self.inputs[player] = input;
        self.players = self.players.max(player + 1);
    }

    /// Keeps a text until the next is given.
    pub fn give_text(&mut self, text: &str) -> *const c_char {
        self.text = CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default();
        self.text.as_ptr()
    }
}

impl Driver {
    pub fn engine(&self) -> &Engine {
        match self {
            Self::Host(engine) => engine,
            Self::Replay(playback) => playback.engine(),
        }
    }

    pub fn engine_mut(&mut self) -> Result<&mut Engine, Failed> {
        let Self::Host(engine) = self else {
            return Err(fail(
                PRECAST_NOT_ALLOWED,
                "a replay drives this engine, so it can only be advanced and read",
            ));
        };
        Ok(engine)
    }
}

pub fn read_engine<R>(
    engine: PrecastEngine,
    work: impl FnOnce(&Engine) -> Result<R, Failed>,
) -> Result<R, Failed> {
    ENGINES.with(engine.id, |running| work(running.driver.engine()))
}

/// For a call that may run systems, whose message is then not mistaken for an older one.
pub fn with_engine<R>(
    engine: PrecastEngine,
    work: impl FnOnce(&mut Engine) -> Result<R, Failed>,
) -> Result<R, Failed> {
    clear_message();
    ENGINES.with(engine.id, |running| work(running.driver.engine_mut()?))
}
