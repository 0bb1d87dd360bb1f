//! What a load can start from.

use std::path::{Path, PathBuf};

use crate::{Pack, Revision};

/// Content to load from. Each of these converts into it.
#[non_exhaustive]
pub enum Source {
    /// A pack's file, which is copied into memory a slice at a time.
    File(PathBuf),
    /// A pack that is open.
    Pack(Pack),
    /// A revision that was made for the same game.
    Revision(Revision),
}

macro_rules! sources {
    ($($ty:ty => |$it:ident| $source:expr;)*) => {$(
        impl From<$ty> for Source {
            fn from($it: $ty) -> Self {
                $source
            }
        }
    )*};
}

sources! {
    PathBuf => |path| Self::File(path);
    &Path => |path| Self::File(path.into());
    Pack => |pack| Self::Pack(pack);
    Revision => |revision| Self::Revision(revision);
    &Revision => |revision| Self::Revision(revision.clone());
}
