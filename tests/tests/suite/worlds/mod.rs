//! A running world: its ticks, and what it owns besides entities.

mod drawing;
mod everyday;
mod hierarchy;
mod input;
mod lifecycle;
mod pause;
mod ticks;
mod timers;
mod travel;
mod usage;

use std::sync::{Arc, Mutex};

use precast::Notice;
use precast::prelude::*;

/// What systems and listeners have said, in order.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn says(&self, word: &'static str) -> impl Fn(&mut Tick) -> Result<(), Fault> + use<> {
        let journal = self.clone();
        move |t| Ok(journal.0.lock().unwrap().push(format!("{word} {}", t.level.name())))
    }

    fn listen(&self, engine: &mut Engine) -> precast::Subscription {
        let journal = self.clone();
        engine.subscribe(move |notice| {
            let said = match notice {
                Notice::Stage { .. } => return,
                Notice::Opened { level, .. } => format!("opened {level}"),
                Notice::Closed { level, .. } => format!("closed {level}"),
                Notice::Faulted(_) => "faulted".into(),
                other => format!("{other:?}"),
            };
            journal.0.lock().unwrap().push(said);
        })
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(", ")
    }
}
