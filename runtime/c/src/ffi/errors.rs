//! The status and message for each of the runtime's errors.

use precast::{CapacityError, CheckpointError, Fault, FrameError, LoadError, Missing, PackError};

use super::status::{
    Failed, Message, PRECAST_FAULTED, PRECAST_FULL, PRECAST_INVALID_ARGUMENT, PRECAST_IO,
    PRECAST_NOT_FOUND, PRECAST_OUT_OF_MEMORY, PRECAST_REFUSED, PRECAST_STALE,
    PRECAST_UNSUPPORTED_VERSION, fail,
};

impl From<LoadError> for Failed {
    fn from(error: LoadError) -> Self {
        let status = match error {
            LoadError::Io { .. } => PRECAST_IO,
            LoadError::UnknownLevel(_) | LoadError::NoStartLevel => PRECAST_NOT_FOUND,
            LoadError::Pack(PackError::UnsupportedVersion(_) | PackError::UnknownSection(_)) => {
                PRECAST_UNSUPPORTED_VERSION
            }
            LoadError::OutOfMemory(_)
            | LoadError::Pack(PackError::OutOfMemory(_))
            | LoadError::Capacity(CapacityError::OutOfMemory(_)) => PRECAST_OUT_OF_MEMORY,
            _ => PRECAST_REFUSED,
        };
        fail(status, error)
    }
}

impl From<Missing> for Failed {
    fn from(missing: Missing) -> Self {
        match missing {
            Missing::Stale(_) | Missing::OtherWorld => fail(PRECAST_STALE, missing),
            _ => fail(PRECAST_NOT_FOUND, missing),
        }
    }
}

impl From<CheckpointError> for Failed {
    fn from(error: CheckpointError) -> Self {
        match error {
            CheckpointError::NoRoom => {
                fail(PRECAST_FULL, "there is no room for checkpoints; set PRECAST_CHECKPOINTS")
            }
            CheckpointError::Expired => fail(
                PRECAST_STALE,
                "the checkpoint is no longer kept; raise PRECAST_CHECKPOINTS to keep more",
            ),
            _ => fail(PRECAST_STALE, error),
        }
    }
}

impl From<Fault> for Failed {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Missing(missing) => missing.into(),
            Fault::Full(full) => fail(
                PRECAST_FULL,
                format_args!(
                    "this tick has added {} of this component; raise PRECAST_ADDITIONS",
                    full.capacity
                ),
            ),
            _ => fail(PRECAST_FAULTED, fault),
        }
    }
}

impl From<FrameError> for Failed {
    /// A system that failed during this call has left its own message, which is kept.
    fn from(error: FrameError) -> Self {
        match error {
            FrameError::Faulted { tick, .. } if Message::last().is_empty() => fail(
                PRECAST_FAULTED,
                format_args!("a system failed in tick {tick}, and the world has stopped"),
            ),
            FrameError::Faulted { .. } => Failed(PRECAST_FAULTED),
            _ => fail(PRECAST_INVALID_ARGUMENT, error),
        }
    }
}
