//! The plugin in an app with no window. The tests are one program, since each program links all of Bevy.

mod cost;
mod game;
mod harness;
mod loading;
mod mirroring;
mod stepping;
mod transforms;
