//! Typed commands from players: what a game declares, how they are checked and sent, and where they wait for a tick.
//!
//! Every order enters as the bytes of a packet, whether it comes from this machine, a peer or a replay, so all are
//! checked alike.

mod packet;
mod queue;
mod saves;
mod types;
mod varint;
mod written;

pub use packet::{PacketWriter, RawInput};
pub use queue::{Order, Orders};
pub use types::{OrderError, OrderSpec, OrderTypes};
