//! Flushes a file as far as its drive allows.

use std::fs::File;
use std::io;
use std::path::Path;

/// On macOS `sync_all` asks for a full sync, which network shares and some drives refuse. Those get a plain
/// `fsync`.
#[cfg(unix)]
pub(crate) fn sync(file: &File) -> io::Result<()> {
    first_supported([&|| file.sync_all(), &|| Ok(rustix::fs::fsync(file)?)])
}

#[cfg(not(unix))]
pub(crate) fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    let mut options = File::options();
    // Windows opens a folder only with this flag, and flushes only what is open for writing.
    #[cfg(windows)]
    {
        const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
        std::os::windows::fs::OpenOptionsExt::custom_flags(
            &mut options,
            FILE_FLAG_BACKUP_SEMANTICS,
        );
    }
    sync(&options.read(true).write(cfg!(windows)).open(folder)?)
}

/// Tries each way to sync until one is supported. A drive that supports none has done all that it can, but any
/// other error means that bytes may be lost.
#[cfg(unix)]
fn first_supported(ways: [&dyn Fn() -> io::Result<()>; 2]) -> io::Result<()> {
    use rustix::io::Errno;
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL, Errno::NOSYS];
    let is_refusal =
        |error: &io::Error| Errno::from_io_error(error).is_some_and(|it| refusals.contains(&it));
    let mut outcomes = ways.into_iter().map(|way| way());
    outcomes.find(|outcome| !outcome.as_ref().is_err_and(is_refusal)).unwrap_or(Ok(()))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_refused_sync_gives_way_to_the_next_and_a_failed_one_is_reported() {
        let outcome = |full: Result<(), Errno>, plain: Result<(), Errno>| {
            first_supported([&|| Ok(full?), &|| Ok(plain?)])
                .map_err(|error| Errno::from_io_error(&error).unwrap())
        };
        assert_eq!(outcome(Ok(()), Err(Errno::IO)), Ok(()));
        assert_eq!(outcome(Err(Errno::NOTSUP), Ok(())), Ok(()));
        assert_eq!(outcome(Err(Errno::NOTTY), Err(Errno::INVAL)), Ok(()));
        assert_eq!(outcome(Err(Errno::NOTSUP), Err(Errno::NOSPC)), Err(Errno::NOSPC));
        assert_eq!(outcome(Err(Errno::IO), Ok(())), Err(Errno::IO));
    }
}
