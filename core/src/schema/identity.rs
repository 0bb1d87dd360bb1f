//! Durable names, which outlive every world, pack and process. Nothing at run time mints one.

use std::fmt;
use std::str::FromStr;

use uuid::Uuid;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(Uuid);

        impl $name {
            /// The id with this UUID.
            pub const fn new(uuid: Uuid) -> Self {
                Self(uuid)
            }

            /// Its UUID.
            pub const fn uuid(self) -> Uuid {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;
            fn from_str(text: &str) -> Result<Self, uuid::Error> {
                text.parse().map(Self)
            }
        }
    )*};
}

ids! {
    /// Names a level's file, whatever it is called.
    DocumentId
    /// Names an object in a document, whatever its label.
    SourceObjectId
    /// Names one copy of a level in a world. Whoever places the copy chooses it.
    InstanceId
}

impl InstanceId {
    /// The level that a world was built from.
    pub const ROOT: Self = Self(Uuid::nil());

    /// An id from a number, for a game that counts its copies. 0 is [`ROOT`](Self::ROOT).
    pub const fn numbered(number: u64) -> Self {
        Self(Uuid::from_u64_pair(0, number))
    }
}
