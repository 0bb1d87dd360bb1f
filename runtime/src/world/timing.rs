//! How long each system takes.

use std::time::Duration;

/// How long one system has taken in this world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The system's path, or `timers`, `hierarchy` or `collision`.
    pub name: &'static str,
    /// How many times it has run.
    pub calls: u64,
    /// In its last run.
    pub last: Duration,
    /// In its slowest run.
    pub worst: Duration,
    /// In all its runs.
    pub total: Duration,
}

impl Timing {
    pub(super) fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    pub(super) fn add(&mut self, time: Duration) {
        self.calls += 1;
        self.last = time;
        self.worst = self.worst.max(time);
        self.total = self.total.saturating_add(time);
    }
}
