//! What the fuzzer runs. Each target takes any bytes, and panics only on a fault of Precast's.

mod binary;
mod exercise;
mod packets;
mod text;
mod workbooks;

/// A parser or a verifier, and whatever uses what it accepts.
pub struct Target {
    /// The name of the target, of its program, and of its folder in `fuzz/cases`.
    pub name: &'static str,
    /// Returns whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
    /// Valid inputs, for the fuzzer to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every fuzz target.
pub const TARGETS: [Target; 9] = [
    text::CONTENT,
    text::SCHEMA,
    text::EDITOR,
    workbooks::WORKBOOK,
    binary::PACK,
    binary::LAYER,
    binary::SAVE,
    binary::REPLAY,
    packets::PACKET,
];

/// The target of this name.
pub fn target(name: &str) -> &'static Target {
    TARGETS.iter().find(|target| target.name == name).expect("it is a target")
}

/// Runs the target of this name.
pub fn run(name: &str, input: &[u8]) {
    (target(name).run)(input);
}
