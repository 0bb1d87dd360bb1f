//! `play`: a window on any game. It is a host like any other, and uses only the engine's public API.

mod keys;
mod overlay;
mod plain;
mod session;

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use macroquad::conf::Conf;
use macroquad::window::next_frame;
use session::Session;

use crate::arguments::Play;
use crate::console::Failure;
use crate::context::Context;

pub(crate) fn play(arguments: Play, context: &Context) -> Result<(), Failure> {
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return Err(io::Error::other(
            "there is no X display to open a window on; `run` needs none",
        )
        .into());
    }
    let mut conf = Conf::default();
    let window = &mut conf.miniquad_conf;
    window.window_title = context.own.as_ref().map_or("precast", |own| own.package).into();
    (window.window_width, window.window_height) = (1280, 720);

    let outcome = Rc::new(Cell::new(Ok(())));
    let context = context.clone();
    let ended = outcome.clone();
    macroquad::Window::from_config(conf, async move {
        let mut session = Session::new(arguments, context);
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
