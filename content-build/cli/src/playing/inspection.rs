//! The inspector, as `view`, `run --view` and `play --view` start it.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use precast::Engine;
use precast::inspector::Inspector;
use precast_build::printable;
use serde_json::json;

use crate::context::Context;

/// Before its first tick, an engine does not say how long one lasts.
const LEAST_WAIT: Duration = Duration::from_millis(4);

#[derive(Args, Clone, Copy)]
pub(crate) struct ViewOptions {
    /// Serve the inspector, and print its address
    #[arg(long)]
    pub view: bool,
    /// The inspector's port [default: any that is free]
    #[arg(long, value_name = "N", requires = "view")]
    port: Option<u16>,
}

impl ViewOptions {
    /// Starts the inspector, if the options ask for it. `sources` are the content and its layers.
    pub fn start(
        self,
        engine: &mut Engine,
        sources: &[PathBuf],
        context: &Context,
    ) -> io::Result<Option<Inspector>> {
        let start =
            || announce(Inspector::start(engine, self.port.unwrap_or(0))?, sources, context);
        self.view.then(start).transpose()
    }
}

/// Tells an inspector where the content's files are, and prints its address.
pub(crate) fn announce(
    inspector: Inspector,
    sources: &[PathBuf],
    context: &Context,
) -> io::Result<Inspector> {
    let (sources, own) = (sources.to_vec(), context.clone());
    if sources.iter().any(|source| source.is_dir()) {
        // Content that no longer compiles still shows its values, and the packs that gave them.
        inspector.locate_with(move |table| {
            own.mount_located(&sources, table, |_| {}).map(|it| it.1).unwrap_or_default()
        });
    }
    let url = inspector.url();
    context
        .console
        .print(&json!({ "url": url }), |out| writeln!(out, "the inspector is at {url}"))?;
    Ok(inspector)
}

/// Keeps a loop of ticks to real time, and serves the inspector meanwhile.
pub(crate) struct Pacer {
    pub inspector: Inspector,
    due: Instant,
}

impl Pacer {
    pub fn new(inspector: Inspector) -> Self {
        Self { inspector, due: Instant::now() }
    }

    /// Returns once the next tick is due, and the page has not paused the game.
    pub fn wait(&mut self, engine: &mut Engine, context: &Context) {
        let tick = engine.time().div_f64(engine.ticks().max(1) as f64).max(LEAST_WAIT);
        loop {
            self.due = Instant::now().max(self.due + tick);
            self.inspector.serve_until(engine, self.due);
            if !self.inspector.is_paused() {
                return;
            }
            // The page may have asked for a level.
            if let Some(Err(error)) = engine.loading().map(|_| engine.activate(&mut ())) {
                context.console.note(&printable(&format!("error: {error}")));
            }
        }
    }

    /// Plays on with no input, until the program is stopped. A world that has faulted stays as it is.
    pub fn linger(mut self, engine: &mut Engine, context: &Context) -> ! {
        loop {
            self.wait(engine, context);
            _ = engine.advance(&mut (), &[]);
        }
    }
}
