//! A web page that shows a running game, and its recent past. `docs/inspector.md` describes it.
//!
//! ```no_run
//! # use precast::*;
//! # fn example(mut engine: Engine) -> Result<(), Box<dyn std::error::Error>> {
//! let mut inspector = precast::inspector::Inspector::start(&mut engine, 0)?;
//! println!("{}", inspector.url());
//! loop {
//!     engine.maintain(&mut ())?;
//!     inspector.serve(&mut engine);
//!     engine.frame(std::time::Duration::from_millis(17), &[])?;
//! }
//! # }
//! ```

mod blame;
mod budget;
mod changes;
mod compare;
mod condition;
mod definitions;
mod edit;
mod http;
mod index;
mod json;
mod live;
mod lock;
mod map;
mod names;
mod outline;
mod profile;
mod recent;
mod requests;
mod scan;
mod schema;
mod search;
mod sizing;
mod source;
mod status;
mod subject;
mod timeline;

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Instant;

#[doc(hidden)]
pub use blame::{BlameError, blame};
#[doc(hidden)]
pub use budget::{Budget, PoolBudget};
#[doc(hidden)]
pub use changes::Change;
#[doc(hidden)]
pub use definitions::Files;
use index::Index;
use live::Live;
use requests::Answerer;
use source::{Origin, SLICE};

use crate::content::Revision;
use crate::engine::{Engine, Playback};

/// Serves the page on the loopback address, until it is dropped.
pub struct Inspector {
    server: http::Server,
    answerer: Arc<Answerer>,
    live: Option<Live>,
}

impl Inspector {
    /// Starts to serve a game, and to keep its recent past. With port 0, the system chooses a free one.
    pub fn start(engine: &mut Engine, port: u16) -> io::Result<Self> {
        let (mut live, remote) = Live::new(engine);
        let inspector = Self::new(Origin::Live(remote), port)?;
        live.follow(engine);
        Ok(Self { live: Some(live), ..inspector })
    }

    fn new(origin: Origin, port: u16) -> io::Result<Self> {
        let answerer = Arc::new(Answerer::new(origin));
        Ok(Self { server: http::Server::start(port, answerer.clone())?, answerer, live: None })
    }

    /// The address to open. Whoever has it can read and change the game.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Answers the page for about two milliseconds at most, and now and then saves a keyframe. Call it between frames,
    /// even after a fault. If there is neither to do, it makes no heap call.
    pub fn serve(&mut self, engine: &mut Engine) {
        self.live.iter_mut().for_each(|live| live.serve(engine, Instant::now() + SLICE, false));
    }

    /// Whether the page has paused the game, and has not asked for a step. [`Engine::frame`] then runs no tick. A host that
    /// calls [`Engine::step`] or [`Engine::advance`] should leave that out.
    pub fn is_paused(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.steps.get() == Some(0))
    }
}

/// What the `precast` command needs besides.
#[doc(hidden)]
impl Inspector {
    /// Serves a replay. `playback` has not advanced.
    pub fn of_replay(playback: Playback, port: u16) -> io::Result<Self> {
        let index = Arc::new(Mutex::new(Index::new(&playback).map_err(io::Error::other)?));
        let shared = Arc::downgrade(&index);
        let inspector = Self::new(Origin::Replay(index), port)?;
        std::thread::Builder::new()
            .stack_size(http::STACK)
            .spawn(move || Index::fill(&shared, playback))?;
        Ok(inspector)
    }

    /// Serves only definitions.
    pub fn of_content(revision: Revision, port: u16) -> io::Result<Self> {
        Self::new(Origin::Content(revision), port)
    }

    /// Says how to find the files of a table's records, which a pack does not know.
    pub fn locate_with(&self, locate: impl Fn(&str) -> Files + Send + Sync + 'static) {
        _ = self.answerer.locate.set(Box::new(locate));
    }

    pub fn pause(&self) {
        self.live.iter().for_each(|live| live.steps.set(Some(0)));
    }

    /// As `serve`, but it waits for requests until the deadline.
    pub fn serve_until(&mut self, engine: &mut Engine, deadline: Instant) {
        self.live.iter_mut().for_each(|live| live.serve(engine, deadline, true));
    }
}
