//! A network in memory, with delay and loss.

use std::cell::RefCell;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket};
use precast::Rng;

pub struct Network {
    /// The share of messages that are lost.
    pub loss: f32,
    pub lost: usize,
    rng: Rng,
    /// Each message in flight, the peer that it is for, and how many more polls by that peer it takes to arrive.
    flying: Vec<(Message, usize, i32)>,
}

/// The end of the link that peer 0 or peer 1 has.
pub struct Socket(usize, Rc<RefCell<Network>>);

pub fn link(seed: u64) -> ([Socket; 2], Rc<RefCell<Network>>) {
    let network = Rc::new(RefCell::new(Network {
        loss: 0.0,
        lost: 0,
        rng: Rng::new(seed),
        flying: Vec::new(),
    }));
    ([0, 1].map(|peer| Socket(peer, network.clone())), network)
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let Network { loss, lost, rng, flying } = &mut *self.1.borrow_mut();
        if rng.chance(*loss) {
            *lost += 1;
        } else {
            flying.push((message.clone(), to, rng.range(2, 6)));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let flying = &mut self.1.borrow_mut().flying;
        let arrived = flying.extract_if(.., |(_, to, polls)| {
            *polls -= i32::from(*to == self.0);
            *polls == 0
        });
        arrived.map(|(message, ..)| (1 - self.0, message)).collect()
    }
}
