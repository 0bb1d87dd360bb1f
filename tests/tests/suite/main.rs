//! The tests that can share a process, as one program so that it links once.
#![expect(clippy::unit_arg, reason = "`Ok(call())` keeps a test's one-line systems on one line")]

mod cli;
mod collision;
mod compiler;
mod determinism;
mod editors;
mod growth;
mod inspector;
mod layers;
mod loading;
mod maps;
mod neighbours;
mod netplay;
mod orders;
mod packs;
mod placing;
mod samples;
mod saves;
mod storage;
mod structure;
mod support;
mod tables;
mod town;
mod updates;
mod worlds;
