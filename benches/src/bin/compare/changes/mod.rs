//! Cases that change what a world holds, or keep track of that.

pub mod changed;
pub mod checkpoint;
pub mod churn;
pub mod idle;
pub mod spawn;
pub mod toggle;
