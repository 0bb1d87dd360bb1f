//! Why a pack is refused.

use super::FORMAT_VERSION;
use crate::fault::OutOfMemory;

/// Why a pack, or a part of it, is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PackError {
    /// The bytes do not start as a pack does.
    #[error("this is not a Precast pack")]
    NotAPack,
    /// The pack has this format version, which this build does not read.
    #[error(
        "the pack is from a newer release: it has format version {0}, and this build reads versions 1 to {FORMAT_VERSION}"
    )]
    UnsupportedVersion(u32),
    /// The pack needs the section of this name, which only a newer release reads.
    #[error(
        "the pack is from a newer release: it needs the section `{0}`, which this build does not read"
    )]
    UnknownSection(String),
    /// Some bytes are not those that the compiler wrote.
    #[error("the pack is damaged: {part}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// The part, such as a level or a table.
        part: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The pack was built for another schema; this is the first difference.
    #[error("the pack was built for another schema: {0}")]
    OtherSchema(String),
    /// The content breaks one of the game's own rules.
    #[error("{part} breaks a rule of the game: {cause}")]
    #[non_exhaustive]
    BrokenRule {
        /// The entity, record or level.
        part: String,
        /// The field and the rule's message.
        cause: String,
    },
    /// A layer does not fit the packs beneath it.
    #[error("cannot mount `{layer}`: {cause}")]
    #[non_exhaustive]
    Layer {
        /// The layer's id.
        layer: String,
        /// What it needs or breaks, and in which other pack.
        cause: String,
    },
    /// There was no memory to hold or verify it.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl PackError {
    pub(crate) fn layer(layer: &str, cause: impl ToString) -> Self {
        Self::Layer { layer: layer.into(), cause: cause.to_string() }
    }

    #[doc(hidden)]
    pub fn damaged(part: impl ToString, cause: impl ToString) -> Self {
        Self::Damaged { part: part.to_string(), cause: cause.to_string() }
    }
}
