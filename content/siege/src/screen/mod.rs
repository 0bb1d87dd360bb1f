//! What `play` shows, and what the mouse does. None of it is state: it only reads the world and gives orders.

mod bar;
mod command;
mod field;
mod state;

use precast::Engine;
use precast_cli::Canvas;
use state::Screen;

/// The function for [`App::paint`](precast_cli::App::paint).
pub fn painter() -> impl FnMut(&mut Engine, &mut Canvas) + Send {
    let mut screen = Screen::default();
    move |engine, canvas| {
        screen.move_camera(engine, canvas);
        screen.command(engine, canvas);
        screen.draw_field(engine.world(), canvas);
        canvas.in_pixels(|canvas| screen.show_bars(engine, canvas));
    }
}
