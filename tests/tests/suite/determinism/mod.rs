//! The same input gives the same bits: hashes, rollback, replays and floating point.

mod checkpoints;
mod desync;
mod dumps;
mod floating_point;
mod hashes;
mod math;
mod replays;
mod write_marks;
