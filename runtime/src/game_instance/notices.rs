//! What the engine tells its subscribers.

use std::sync::atomic::{AtomicU64, Ordering};

use super::progress::{Stage, Ticket};
use crate::error::FrameError;
use crate::world::Phase;

/// Something that happened to the engine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// A load has entered a stage.
    #[non_exhaustive]
    Stage {
        /// The load.
        ticket: Ticket,
        /// Where it has got to.
        stage: Stage,
    },
    /// An optional asset could not be prepared, and its placeholder, if it has one, is used.
    #[non_exhaustive]
    AssetSkipped {
        /// The asset's key.
        key: &'a str,
        /// Why it could not be prepared.
        cause: &'a str,
    },
    /// A world has ended play.
    #[non_exhaustive]
    Closed {
        /// The level's id.
        level: &'a str,
    },
    /// A world has been published, and begins play next.
    #[non_exhaustive]
    Opened {
        /// The level's id.
        level: &'a str,
    },
    /// The world has been paused or resumed.
    Paused(bool),
    /// The match has entered another phase.
    Phase(Phase),
    /// A system has faulted the world.
    Faulted(FrameError),
}

/// Names a subscriber, to [`unsubscribe`](crate::Engine::unsubscribe).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subscription(u64);

type Listener = Box<dyn FnMut(Notice<'_>) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Subscribers(Vec<(Subscription, Listener)>);

impl Subscribers {
    pub fn add(&mut self, listener: Listener) -> Subscription {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let subscription = Subscription(NEXT.fetch_add(1, Ordering::Relaxed));
        self.0.push((subscription, listener));
        subscription
    }

    pub fn remove(&mut self, subscription: Subscription) {
        self.0.retain(|known| known.0 != subscription);
    }

    pub fn notify(&mut self, notice: Notice<'_>) {
        self.0.iter_mut().for_each(|(_, listener)| listener(notice));
    }

    pub fn notify_stage(&mut self, ticket: Ticket, stage: Stage) {
        self.notify(Notice::Stage { ticket, stage });
    }
}
