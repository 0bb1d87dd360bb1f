//! The window that `play` opens on any game. It is a host like any other, and uses only the engine's public API.

mod default_paint;
mod menu;
mod network;
mod overlay;
mod session;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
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
    let mut conf = Conf::default();
    let window = &mut conf.miniquad_conf;
    window.window_title = context.binary.as_ref().map_or("precast", |binary| binary.package).into();
    (window.window_width, window.window_height) = (1280, 720);

    let context = context.clone();
    let outcome = Rc::new(Cell::new(Ok(())));
    let ended = outcome.clone();
    // macroquad panics if it cannot open a window, so no panic is printed until it has.
    let usual_hook = Rc::new(Cell::new(Some(panic::take_hook())));
    panic::set_hook(Box::new(|_| {}));
    let hook_to_restore = usual_hook.clone();
    let play = async move {
        hook_to_restore.take().into_iter().for_each(panic::set_hook);
        let mut session = Session::new(options, context);
        let result = loop {
            match session.frame() {
                Ok(true) => next_frame().await,
                result => break result.map(drop),
            }
        };
        ended.set(result);
    };
    let closed =
        panic::catch_unwind(AssertUnwindSafe(|| macroquad::Window::from_config(conf, play)));
    if let Some(hook) = usual_hook.take() {
        panic::set_hook(hook);
        let needs = if cfg!(target_os = "linux") { "an X display with OpenGL" } else { "OpenGL" };
        return Err(Failure::usage(format!(
            "no window could be opened, which needs {needs}; `run` needs none"
        )));
    }
    closed.unwrap_or_else(|panic| panic::resume_unwind(panic));
    outcome.replace(Ok(()))
}
