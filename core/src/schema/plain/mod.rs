//! The types that game data is made of: `Copy`, free of pointers and padding, and able to
//! describe themselves. The same bytes serve the pack, the columns and the hash.

pub mod attributes;
mod contract;
mod declare;
mod entity;
pub mod layout;
mod maybe;
pub mod random;
mod references;
mod small;
mod tagged;
mod types;

pub use contract::{
    Component, Definition, Follows, Indexed, ListComponent, Plain, Record, Sparse, Union, bytes_of,
    zeroed_slice,
};
pub(crate) use contract::{read_valid, zeroed};
pub use declare::Declarations;
pub(crate) use declare::{Native, Rule};
pub use entity::{Entity, FarLink, Link, Requirement};
pub use layout::Pad;
pub use maybe::Maybe;
pub use references::{Asset, Def, LevelId, List, Map, Nested, Span, Text};
pub use small::{SmallList, SmallText, TooLong};
pub use tagged::{Packer, Tagged, Unpacker};
pub use uuid::Uuid;
