//! A saved game.

use std::path::Path;
use std::sync::Arc;

use precast_core::save::{Difference, SaveError, Saved};

/// A world and the game instance, by name, from [`Engine::save`](crate::Engine::save). It can be loaded after
/// the content and the game's types have changed. Cloning it copies nothing.
///
/// ```
/// # use precast::*;
/// # fn example(engine: &mut Engine) -> Result<(), Box<dyn std::error::Error>> {
/// engine.save()?.write("slot-1.save")?;
/// engine.load_save(&Save::read("slot-1.save")?);
/// engine.activate(&mut ())?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Save(pub(crate) Arc<Saved>);

impl Save {
    /// Reads and checks a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let path = path.as_ref();
        let read = precast_file::read(path);
        Self::from_bytes(&read.map_err(|cause| SaveError::Io { path: path.into(), cause })?)
    }

    /// Replaces a file. If this fails or is interrupted, the old one is whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        precast_file::replace(path, &self.to_bytes()?)
            .map_err(|cause| SaveError::Io { path: path.into(), cause })
    }

    /// Reads and checks bytes from [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        Saved::open(bytes).map(|saved| Self(saved.into()))
    }

    /// The contents of the save's file, for a host that has storage of its own.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        self.0.to_bytes()
    }

    /// The id of the saved world's level.
    pub fn level(&self) -> &str {
        self.0.level()
    }

    /// The ids of the layers that were mounted, from the lowest. A game can check them before it loads the save.
    pub fn layers(&self) -> impl Iterator<Item = &str> {
        self.0.blob().layers.iter().map(String::as_str)
    }

    /// How many ticks the engine had run.
    pub fn ticks(&self) -> u64 {
        self.0.blob().engine.ticks
    }

    /// What the engine's [hash](crate::Engine::hash) was, as the release that wrote the save took it.
    pub fn hash(&self) -> u64 {
        self.0.blob().engine.hash
    }

    /// Where two saves first differ: the entity, component and field, or else any other state.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        self.0.difference(&other.0)
    }

    #[doc(hidden)]
    pub fn contents(&self) -> &Saved {
        &self.0
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Save({}, tick {})", self.level(), self.ticks())
    }
}
