//! Statuses, and the message that goes with the last one that was an error.

use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::{self, Display, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a call returns. Later releases may add more, but never a negative one, so a system can return those for its own ends.
pub type PrecastStatus = i32;

/// The call succeeded.
pub const PRECAST_OK: PrecastStatus = 0;
/// An argument is null, out of range or not UTF-8.
pub const PRECAST_INVALID_ARGUMENT: PrecastStatus = 1;
/// A handle, an entity or a checkpoint names nothing any more.
pub const PRECAST_STALE: PrecastStatus = 2;
/// There is no such level, key, id or component.
pub const PRECAST_NOT_FOUND: PrecastStatus = 3;
/// A pool is full.
pub const PRECAST_FULL: PrecastStatus = 4;
/// A file could not be read or written.
pub const PRECAST_IO: PrecastStatus = 5;
/// A pack, save, replay or packet is damaged or is for another game, or a level could not be loaded or placed.
pub const PRECAST_REFUSED: PrecastStatus = 6;
/// A system failed. The world ticks no more until it is replaced or rolled back.
pub const PRECAST_FAULTED: PrecastStatus = 7;
/// The object is in use by another thread, or by the call that is running this system.
pub const PRECAST_BUSY: PrecastStatus = 8;
/// Precast has a bug, or a component holds bytes that are no value of its type.
pub const PRECAST_PANICKED: PrecastStatus = 9;
/// A file is from a newer release.
pub const PRECAST_UNSUPPORTED_VERSION: PrecastStatus = 10;
/// The system refused memory.
pub const PRECAST_OUT_OF_MEMORY: PrecastStatus = 11;
/// The call cannot be made from here: a write in a parallel system or a read, or a change to a replay.
pub const PRECAST_NOT_ALLOWED: PrecastStatus = 12;
/// A replay no longer gives the hashes that it was recorded with.
pub const PRECAST_DIVERGED: PrecastStatus = 13;

const CAPACITY: usize = 1024;

/// The text of an error. Its size is fixed, so that an error in a frame makes no heap call.
#[derive(Clone, Copy)]
pub struct Message {
    bytes: [u8; CAPACITY],
    len: usize,
    status: PrecastStatus,
}

impl Message {
    const EMPTY: Self = Self { bytes: [0; CAPACITY], len: 0, status: PRECAST_OK };

    pub fn last() -> Self {
        LAST.get()
    }

    /// The last, if it came with this status. A system may have dealt with that failure, and stopped for another reason.
    pub fn about(status: PrecastStatus) -> Self {
        Some(Self::last()).filter(|last| last.status == status).unwrap_or(Self::EMPTY)
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.floor_char_boundary(CAPACITY - 1 - self.len);
        self.bytes[self.len..][..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.len += kept;
        Ok(())
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(str::from_utf8(&self.bytes[..self.len]).unwrap_or_default())
    }
}

thread_local! {
    static LAST: Cell<Message> = const { Cell::new(Message::EMPTY) };
}

/// The status of an error whose message has been stored as this thread's last.
pub struct Failed(pub PrecastStatus);

/// Passes on what a function of the host's has returned.
#[inline]
pub fn outcome(status: PrecastStatus) -> Result<(), Failed> {
    if status == PRECAST_OK { Ok(()) } else { Err(Failed(status)) }
}

/// Refuses an argument.
pub fn invalid(why: impl Display) -> Failed {
    fail(PRECAST_INVALID_ARGUMENT, why)
}

/// Stores `why` as this thread's last message.
#[cold]
#[inline(never)]
pub fn fail(status: PrecastStatus, why: impl Display) -> Failed {
    let mut message = Message { status, ..Message::EMPTY };
    let _ = write!(message, "{why}");
    LAST.set(message);
    Failed(status)
}

/// Empties this thread's last message, without writing the whole buffer.
pub fn clear_message() {
    // SAFETY: the cell is this thread's, and nothing else refers to it.
    LAST.with(|last| unsafe { ((*last.as_ptr()).len, (*last.as_ptr()).bytes[0]) = (0, 0) });
}

/// Runs the body of an exported function, and turns its error or panic into a status.
pub fn guard(call: impl FnOnce() -> Result<(), Failed>) -> PrecastStatus {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let why = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(fail(PRECAST_PANICKED, format_args!("Precast panicked: {}", why.unwrap_or_default())))
    });
    outcome.map_or_else(|Failed(status)| status, |()| PRECAST_OK)
}

/// Why the last call on this thread that failed did so. It is never null, and lasts until the thread's next call.
#[unsafe(no_mangle)]
pub extern "C" fn precast_message() -> *const c_char {
    // SAFETY: only the address of a field is taken.
    LAST.with(|last| unsafe { &raw const (*last.as_ptr()).bytes }.cast())
}
