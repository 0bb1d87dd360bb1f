//! Maps packs, and ends the process with a message if one is written to in place, as `cp` does.
//!
//! A mapping shows the file as it is now. Reading past its new end raises SIGBUS, and bytes that changed after they
//! were verified can cause a crash, a panic or a wrong result. So the signal handlers and the panic hook first check
//! whether a pack has changed, and a verb calls [`stop_if_changed`] before it prints or writes a result.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Once, OnceLock};
use std::time::SystemTime;

use memmap2::Mmap;
use precast::{OpenError, Pack};
use precast_build::printable;

/// A file's length, its time, and a pack's header, whose hash tells two packs of one length and time apart.
type Stamp = (u64, Option<SystemTime>, [u8; 64]);

/// Every mapped pack, in a list that only grows, so that a signal handler can read it with no lock. Verbs that
/// watch do not map.
static MAPPINGS: OnceLock<&'static Mapping> = OnceLock::new();

struct Mapping {
    /// The mapped file. Renaming another file over its path leaves this one as it is, which does no harm.
    file: File,
    stamp: Stamp,
    #[cfg_attr(not(unix), expect(dead_code))]
    addresses: Range<usize>,
    /// The message to print if the file changes. It is formatted in advance, since a signal handler cannot
    /// allocate.
    stdout: String,
    stderr: String,
    next: OnceLock<&'static Mapping>,
}

/// Maps the pack at `path`. With `json`, a change to the file is also reported on standard output, as JSON.
pub(crate) fn open(path: &Path, json: bool) -> Result<Pack, OpenError> {
    map(precast_file::open(path).map_err(io_error(path))?, path, json)
}

fn io_error(path: &Path) -> impl Fn(io::Error) -> OpenError {
    |cause| OpenError::Io { path: path.to_owned(), cause }
}

/// As `open`, for a file that is open already. `path` is only for messages.
pub(crate) fn map(file: File, path: &Path, json: bool) -> Result<Pack, OpenError> {
    let stamp = stamp(&file).map_err(io_error(path))?;
    // SAFETY: the compiler replaces packs only by rename. No reader can keep another program from writing to
    // one, so this module ends the process before anything that was read since can leave it.
    let bytes = unsafe { Mmap::map(&file) }.map_err(io_error(path))?;
    let message = format!(
        "{} was overwritten or lost while in use; replace a pack by renaming another over it, as `build` does",
        path.display()
    );
    let result =
        serde_json::json!({ "ok": false, "diagnostics": [], "error": printable(&message) });
    let start = bytes.as_ptr().addr();
    let mapping = Box::leak(Box::new(Mapping {
        file,
        stamp,
        addresses: start..start + bytes.len(),
        stdout: if json { format!("{result}\n") } else { String::new() },
        stderr: format!("error: {}\n", printable(&message)),
        next: OnceLock::new(),
    }));
    while mappings().last().map_or(&MAPPINGS, |last| &last.next).set(mapping).is_err() {}

    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            stop_if_changed();
            previous(panic);
        }));
        #[cfg(unix)]
        system::handle_faults();
    });
    Ok(Pack::from_bytes(bytes)?)
}

/// Ends the process with status 2 if a mapped pack has been written to. It neither allocates nor locks.
pub(crate) fn stop_if_changed() {
    let has_changed = |it: &&Mapping| !stamp(&it.file).is_ok_and(|now| now == it.stamp);
    if let Some(changed) = mappings().find(has_changed) {
        system::stop(changed);
    }
}

/// Checks the mapped packs every 256 ticks, so that a long run on a changed pack ends soon.
pub(crate) fn poll(tick: u64) {
    if tick.is_multiple_of(256) {
        stop_if_changed();
    }
}

fn mappings() -> impl Iterator<Item = &'static Mapping> {
    std::iter::successors(MAPPINGS.get().copied(), |mapping| mapping.next.get().copied())
}

fn stamp(file: &File) -> io::Result<Stamp> {
    let mut header = [0; _];
    #[cfg(unix)]
    std::os::unix::fs::FileExt::read_at(file, &mut header, 0)?;
    #[cfg(windows)]
    std::os::windows::fs::FileExt::seek_read(file, &mut header, 0)?;
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified().ok(), header))
}

#[cfg(unix)]
mod system {
    use std::ffi::{c_int, c_void};
    use std::ptr;
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::{Mapping, mappings, stop_if_changed};

    const FAULTS: [c_int; 2] = [libc::SIGBUS, libc::SIGSEGV];
    /// The handler that each signal had before, such as Rust's report of a stack overflow.
    static PREVIOUS: [OnceLock<libc::sigaction>; 2] = [const { OnceLock::new() }; 2];

    pub fn handle_faults() {
        for (signal, previous) in FAULTS.into_iter().zip(&PREVIOUS) {
            // SAFETY: zeros are a valid `sigaction`, and `on_fault` has the signature that `SA_SIGINFO` asks for.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                previous.get_or_init(|| action);
                action.sa_sigaction = on_fault as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    }

    extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the system passes a valid `info`, and these signals have an address.
        let address = unsafe { (*info).si_addr() }.addr();
        if signal == libc::SIGBUS
            && let Some(mapping) = mappings().find(|it| it.addresses.contains(&address))
        {
            stop(mapping);
        }
        stop_if_changed();
        // The fault has another cause. It happens again on return, and then meets the usual handler.
        if let Some(previous) = PREVIOUS[usize::from(signal == FAULTS[1])].get() {
            // SAFETY: the system gave this action for this signal.
            unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
        }
    }

    pub fn stop(mapping: &Mapping) -> ! {
        static IS_STOPPING: AtomicBool = AtomicBool::new(false);
        // SAFETY: each of these calls is allowed in a signal handler, and each text is valid for its length.
        unsafe {
            // Several threads can fault at once, and only the first prints.
            while IS_STOPPING.swap(true, Ordering::Relaxed) {
                libc::pause();
            }
            libc::write(libc::STDERR_FILENO, mapping.stderr.as_ptr().cast(), mapping.stderr.len());
            libc::write(libc::STDOUT_FILENO, mapping.stdout.as_ptr().cast(), mapping.stdout.len());
            libc::_exit(2)
        }
    }
}

/// Windows does not let a mapped file be cut short, so there is no fault to handle.
#[cfg(not(unix))]
mod system {
    pub fn stop(mapping: &super::Mapping) -> ! {
        eprint!("{}", mapping.stderr);
        print!("{}", mapping.stdout);
        std::process::exit(2)
    }
}
