//! Cases of what a game needs beyond storage, and of a whole game.

pub mod battle;
pub mod hierarchy;
pub mod load;
pub mod swarm;
