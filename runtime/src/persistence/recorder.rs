//! Records what a run depends on besides its content, for the host and for the inspector.

use precast_core::save::replay::ReplayEvent;

use super::recording::{Position, Recording};

/// Where each recording was at a checkpoint.
pub(crate) type RecordingPositions = [Option<Position>; 2];

/// Holds the recordings in progress. The two start and end apart, and are told of the same events.
#[derive(Default)]
pub(crate) struct Recorder {
    /// The one that the host has started.
    pub host: Option<Recording>,
    /// The inspector's, of the recent past.
    pub history: Option<Recording>,
}

impl Recorder {
    /// The recordings that have not been cut short.
    #[inline]
    pub fn running(&mut self) -> impl Iterator<Item = &mut Recording> {
        self.host.iter_mut().chain(&mut self.history).filter(|it| it.cut().is_none())
    }

    /// Whether any has been started, and not cut short.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.host.iter().chain(&self.history).any(|it| it.cut().is_none())
    }

    pub fn push(&mut self, tick: u64, what: ReplayEvent) {
        self.running().for_each(|it| it.push(tick, what));
    }

    pub fn push_packet(&mut self, tick: u64, player: usize, packet: &[u8]) {
        self.running().for_each(|it| it.push_packet(tick, player, packet));
    }

    #[inline]
    pub fn reserve(&mut self) {
        self.host.iter_mut().chain(&mut self.history).for_each(Recording::reserve);
    }

    pub fn positions(&self) -> RecordingPositions {
        [&self.host, &self.history].map(|it| it.as_ref().map(Recording::position))
    }

    /// Goes back to a checkpoint's positions. A recording that does not hold its own is cut short at the tick `from`.
    pub fn roll_back(&mut self, positions: RecordingPositions, from: u64, to: u64) {
        for (recording, position) in [&mut self.host, &mut self.history].into_iter().zip(positions)
        {
            if let Some(recording) = recording {
                recording.roll_back(position, from, to);
            }
        }
    }
}
