//! Shows a run as the text pictures that its game draws.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use precast::Engine;
use precast_build::printable;

use crate::context::{Context, Describe};

/// How long a picture stays on a terminal before the next replaces it.
const PAUSE: Duration = Duration::from_millis(150);

pub(crate) struct Pictures {
    draw: Option<Describe>,
    shown: String,
}

impl Pictures {
    pub fn new(context: &Context) -> Self {
        let draw = context.binary.as_ref().and_then(|binary| binary.picture);
        Self { draw: draw.filter(|_| context.console.is_text()), shown: String::new() }
    }

    /// Shows the picture if it has changed: on a terminal over the last one, and otherwise below it.
    pub fn show(&mut self, engine: &Engine) {
        let Some(picture) = self.draw.map(|draw| draw(engine)).filter(|new| *new != self.shown)
        else {
            return;
        };
        let mut out = io::stdout().lock();
        let mut text = String::from_iter(picture.lines().map(|line| printable(line) + "\n")) + "\n";
        if out.is_terminal() && !self.shown.is_empty() {
            std::thread::sleep(PAUSE);
            text = format!("\x1b[{}F\x1b[J{text}", self.shown.lines().count() + 1);
        }
        // If the pipe has been closed, stop drawing, and let the run go on.
        self.draw = self.draw.filter(|_| out.write_all(text.as_bytes()).is_ok());
        self.shown = picture;
    }
}
