//! The ways to open a pack.

use std::io::{self, Read};
use std::path::Path;

use precast_core::memory::budget::{Budget, finish};
use precast_core::memory::{Region, try_box};
use precast_core::pack::{Archive, PackError};

use crate::error::OpenError;

/// Compiled content. Opening checks the header and the index alone; a level or an asset is
/// verified when it is first needed.
///
/// ```
/// # use precast::*;
/// # fn example(game: &Game) -> Result<(), Box<dyn std::error::Error>> {
/// let engine = Engine::new(game, Pack::read("game.pack")?, Limits::default())?;
/// # Ok(()) }
/// ```
pub struct Pack {
    pub(crate) archive: Archive,
    /// How many bytes were read from a file into memory. It is 0 for a pack that is mapped or borrowed.
    pub(crate) copied: usize,
}

impl Pack {
    /// Reads a file into memory. It is safe to change the file afterwards.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        finish(Self::read_within(path.as_ref(), &mut Budget::unlimited()))
    }

    pub(crate) async fn read_within(
        path: &Path,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OpenError> {
        let io = io_error(path);
        let mut file = precast_file::open(path).map_err(&io)?;
        let copied = file.metadata().map_err(&io)?.len().try_into().unwrap_or(usize::MAX);
        let mut bytes = Region::within(copied, budget).await.map_err(PackError::from)?;
        budget.try_rows(copied, 1, |part| file.read_exact(&mut bytes[part])).await.map_err(&io)?;
        Ok(Self { copied, ..Self::from_bytes(bytes)? })
    }

    /// Maps a file, so that only the parts in use take up memory. This is the way to ship.
    ///
    /// # Safety
    /// Nothing may write to the file or truncate it while the pack, or a revision of it, lives.
    /// Replacing it by rename, as the compiler does, is fine.
    #[cfg(any(unix, windows))]
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let io = io_error(path.as_ref());
        let file = precast_file::open(path.as_ref()).map_err(&io)?;
        // SAFETY: the caller's promise.
        Ok(Self::from_bytes(unsafe { memmap2::Mmap::map(&file) }.map_err(&io)?)?)
    }

    /// Takes bytes from anywhere, such as a `Vec<u8>` or a `&'static [u8]`. They are read in place if
    /// they are aligned to 16, and copied once if not.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, PackError> {
        Archive::open(try_box(bytes)?).map(|archive| Self { archive, copied: 0 })
    }

    /// The pack's id, from `precast.json`.
    pub fn id(&self) -> &str {
        &self.archive.index().id
    }

    /// For a layer, the id of the pack that must be beneath it.
    pub fn extends(&self) -> Option<&str> {
        self.archive.index().layer.is_some().then(|| self.archive.index().extends.as_str())
    }

    /// A hash of all the content.
    pub fn content_hash(&self) -> u128 {
        self.archive.content_hash()
    }

    #[doc(hidden)]
    pub fn archive(&self) -> &Archive {
        &self.archive
    }
}

impl std::fmt::Debug for Pack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pack({}, {:032x})", self.archive.index().id, self.content_hash())
    }
}

fn io_error(path: &Path) -> impl Fn(io::Error) -> OpenError {
    |cause| OpenError::Io { path: path.to_owned(), cause }
}

/// Aligns the bytes that `include_pack!` embeds, which `include_bytes!` alone does not.
#[repr(C, align(64))]
pub struct Aligned<T: ?Sized>(pub T);

/// Embeds a pack in the program, to be read in place. It takes a path as `include_bytes!` does, and
/// gives a `Result<Pack, PackError>`.
#[macro_export]
macro_rules! include_pack {
    ($path:expr $(,)?) => {{
        static PACK: &$crate::Aligned<[u8]> = &$crate::Aligned(*::core::include_bytes!($path));
        $crate::Pack::from_bytes(&PACK.0)
    }};
}
