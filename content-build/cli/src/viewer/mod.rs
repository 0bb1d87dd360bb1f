//! The window that `play` opens on any game. It is a host like any other, and uses only the engine's public API.

mod default_paint;
mod menu;
mod network;
mod overlay;
mod session;

use std::cell::Cell;
use std::rc::Rc;

use macroquad::conf::Conf;
use macroquad::window::next_frame;
pub(crate) use network::Role;
pub(crate) use session::Options;
use session::Session;

use crate::context::Context;
use crate::output::Failure;

/// Plays until the window is closed.
pub(crate) fn open(options: Options, context: &Context) -> Result<(), Failure> {
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return Err(Failure::usage("there is no X display to open a window on; `run` needs none"));
    }
    let mut conf = Conf::default();
    let window = &mut conf.miniquad_conf;
    window.window_title = context.binary.as_ref().map_or("precast", |binary| binary.package).into();
    (window.window_width, window.window_height) = (1280, 720);

    let context = context.clone();
    let outcome = Rc::new(Cell::new(Ok(())));
    let ended = outcome.clone();
    macroquad::Window::from_config(conf, async move {
        let mut session = Session::new(options, context);
        let result = loop {
            match session.frame() {
                Ok(true) => next_frame().await,
                result => break result.map(drop),
            }
        };
        ended.set(result);
    });
    outcome.replace(Ok(()))
}
