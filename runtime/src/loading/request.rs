//! What a load is asked for: the content to load from, and the level.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use precast_core::save::{SaveError, Saved};
use precast_core::schema::plain::LevelId;

use crate::content::{Pack, Revision};
use crate::error::LoadError;

/// Content to load from. A path, a pack and a revision each convert into it.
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
    /// A revision whose layers are to be mounted on the source.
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

/// Which level to load.
#[derive(Clone)]
pub(crate) enum Target {
    /// The pack's start level.
    Start,
    Id(LevelId),
    Named(Arc<str>),
    /// The level whose id is that of this level in another revision.
    SameNameAs(Revision, LevelId),
    /// The level of a save, whose state then replaces the fresh world's. `is_reload` means that the save is of the
    /// active world, for a reload that keeps live state.
    Saved {
        save: Arc<Saved>,
        is_reload: bool,
    },
    /// No level: a reload was to keep live state, and saving that failed for this reason.
    SaveFailed(Arc<str>),
}

impl Target {
    pub fn save(&self) -> Option<&Saved> {
        if let Self::Saved { save, .. } = self { Some(save) } else { None }
    }

    pub fn find(&self, revision: &Revision) -> Result<LevelId, LoadError> {
        match self {
            Self::Start => revision.start().ok_or(LoadError::NoStartLevel),
            Self::Id(id) if id.index() < revision.levels().len() => Ok(*id),
            Self::Id(id) => Err(LoadError::UnknownLevel(format!("number {}", id.index()))),
            Self::Named(id) => revision.level_named(id),
            Self::SameNameAs(other, id) => revision.level_named(other.level_name(*id)),
            Self::SaveFailed(why) => Err(SaveError::incompatible("the running world", why).into()),
            Self::Saved { save, .. } => {
                save.check_game(revision)?;
                let level = save.find_level(save.blob().instances[0].level, revision);
                Ok(level.map_err(|why| save.blame_layers(revision, why))?)
            }
        }
    }
}
