//! The parts from which `run` and `replay` play content with no window.

mod content;
pub(crate) mod files;
pub(crate) mod inspection;
pub(crate) mod live;
pub(crate) mod outcome;
mod pictures;
mod rollback;
mod script;
pub(crate) mod states;
mod times;

pub(crate) use content::{Content, choose_level};
pub(crate) use pictures::Pictures;
pub(crate) use rollback::Rollback;
pub(crate) use script::{Script, Turn, headless_limits};
pub(crate) use times::TickTimes;
