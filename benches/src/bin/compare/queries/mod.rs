//! Cases that read and write components, in loops and by handle.

pub mod fragmented;
pub mod iterate;
pub mod links;
pub mod lists;
pub mod lookup;
pub mod many_systems;
pub mod plain_loops;
pub mod reverse_links;
pub mod seven_systems;
pub mod sparse;
