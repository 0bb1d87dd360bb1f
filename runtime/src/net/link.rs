//! A network in memory, with delay and loss.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ggrs::{Message, NonBlockingSocket};
use precast_core::schema::plain::random::Rng;

/// One end of a bad link between two peers in one process, for tests. Their addresses are 0 and 1.
///
/// ```
/// let [first, second] = precast::net::LossyLink::pair(7, 2..=6, 0.15);
/// ```
pub struct LossyLink {
    address: usize,
    network: Arc<Mutex<Network>>,
}

struct Network {
    rng: Rng,
    delay: RangeInclusive<u16>,
    loss: f32,
    /// Each message in flight, the peer that it is for, and how many more polls by that peer it takes to arrive.
    flying: Vec<(Message, usize, i32)>,
}

impl LossyLink {
    /// Both ends. A message takes a `delay` of some polls by its receiver, which makes two in each
    /// [step](super::Session::step), or with the chance `loss` never arrives.
    pub fn pair(seed: u64, delay: RangeInclusive<u16>, loss: f32) -> [Self; 2] {
        let network = Network { rng: Rng::new(seed), delay, loss, flying: Vec::new() };
        let network = Arc::new(Mutex::new(network));
        [0, 1].map(|address| Self { address, network: network.clone() })
    }

    fn network(&self) -> MutexGuard<'_, Network> {
        self.network.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl NonBlockingSocket<usize> for LossyLink {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let Network { rng, delay, loss, flying } = &mut *self.network();
        if !rng.chance(*loss) {
            flying.push((
                message.clone(),
                to,
                rng.range((*delay.start()).into(), (*delay.end()).into()),
            ));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let flying = &mut self.network().flying;
        let arrived = flying.extract_if(.., |(_, to, polls)| {
            *polls -= i32::from(*to == self.address);
            *to == self.address && *polls <= 0
        });
        arrived.map(|(message, ..)| (1 - self.address, message)).collect()
    }
}
