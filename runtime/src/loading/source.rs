//! What a load can start from.

use std::path::{Path, PathBuf};

use super::Target;
use crate::content::{Pack, Revision};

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

/// All that a load is asked for.
pub(crate) struct Request {
    pub source: Source,
    pub target: Target,
    /// A revision whose layers are to lie on the source.
    pub layers_of: Option<Revision>,
}

impl Request {
    pub fn new(source: impl Into<Source>, target: Target) -> Self {
        Self { source: source.into(), target, layers_of: None }
    }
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
