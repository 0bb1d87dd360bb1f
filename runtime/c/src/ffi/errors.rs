//! The status and message for each of the runtime's errors.

use precast::{
    CapacityError, CheckpointError, Fault, FrameError, Full, LoadError, Missing, OrderError,
    OutOfMemory, PackError, PlaceError, PlaybackError, Pool, ReplayError, SaveError,
};

use super::status::{
    Failed, Message, PRECAST_BUSY, PRECAST_DIVERGED, PRECAST_FAULTED, PRECAST_FULL, PRECAST_IO,
    PRECAST_NOT_FOUND, PRECAST_OUT_OF_MEMORY, PRECAST_REFUSED, PRECAST_STALE,
    PRECAST_UNSUPPORTED_VERSION, clear_message, fail, invalid,
};

/// Stands for a failure whose message this thread has already, since a `Fault` cannot hold one.
pub const EXPLAINED: Fault = Fault::Game("a system failed");

impl From<LoadError> for Failed {
    fn from(error: LoadError) -> Self {
        let status = match error {
            LoadError::Save(error) => return error.into(),
            LoadError::Populate(cause) if cause.fault() == EXPLAINED => {
                return Failed(PRECAST_REFUSED);
            }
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

impl From<OutOfMemory> for Failed {
    fn from(error: OutOfMemory) -> Self {
        fail(PRECAST_OUT_OF_MEMORY, error)
    }
}

impl From<SaveError> for Failed {
    fn from(error: SaveError) -> Self {
        let status = match error {
            SaveError::Io { .. } => PRECAST_IO,
            SaveError::Faulted => PRECAST_FAULTED,
            SaveError::UnsupportedVersion(_) | SaveError::UnknownSection(_) => {
                PRECAST_UNSUPPORTED_VERSION
            }
            _ => PRECAST_REFUSED,
        };
        fail(status, error)
    }
}

impl From<ReplayError> for Failed {
    fn from(error: ReplayError) -> Self {
        let status = match error {
            ReplayError::Io { .. } => PRECAST_IO,
            ReplayError::UnsupportedVersion(_) | ReplayError::UnknownSection(_) => {
                PRECAST_UNSUPPORTED_VERSION
            }
            _ => PRECAST_REFUSED,
        };
        fail(status, error)
    }
}

impl From<PlaybackError> for Failed {
    fn from(error: PlaybackError) -> Self {
        match error {
            PlaybackError::Diverged { .. } => fail(PRECAST_DIVERGED, error),
            PlaybackError::Frame(error) => error.into(),
            PlaybackError::Load(error) => error.into(),
            PlaybackError::Place(error) => error.into(),
            PlaybackError::Order(error) => error.into(),
            _ => fail(PRECAST_REFUSED, error),
        }
    }
}

impl From<PlaceError> for Failed {
    fn from(error: PlaceError) -> Self {
        match error {
            PlaceError::Load(error) => error.into(),
            PlaceError::Refused(cause) => cause.fault().into(),
            _ => fail(PRECAST_REFUSED, error),
        }
    }
}

impl From<OrderError> for Failed {
    fn from(error: OrderError) -> Self {
        match error {
            OrderError::Full(full) => full.into(),
            OrderError::Invalid(..) => invalid(error),
            OrderError::Held => fail(PRECAST_BUSY, error),
            _ => fail(PRECAST_REFUSED, error),
        }
    }
}

impl From<Full> for Failed {
    fn from(Full { pool, capacity, .. }: Full) -> Self {
        let remedy = match pool {
            Pool::Kind(_) | Pool::BoundObjects | Pool::Sets => "precast_game_set_headroom",
            Pool::List(_) => "precast_game_set_list_headroom",
            Pool::Additions(_) => "PRECAST_ADDITIONS",
            Pool::Staging => "PRECAST_STAGING",
            Pool::Contacts => "PRECAST_CONTACTS",
            Pool::Instances => "PRECAST_INSTANCES",
            Pool::OrderEntities => "PRECAST_ORDER_ENTITIES",
            Pool::Morphs => "PRECAST_MORPHS",
            _ => "precast_game_set_capacity",
        };
        let say = |what: &dyn std::fmt::Display| {
            fail(
                PRECAST_FULL,
                format_args!("{what} is full at {capacity}; raise it with `{remedy}`"),
            )
        };
        match pool {
            // The runtime calls whatever has no Rust type `any`.
            Pool::Kind("any") => say(&"a pool of entities"),
            Pool::List("any") => say(&"a pool of list items"),
            _ => say(&format_args!("the pool of {pool}")),
        }
    }
}

impl From<Missing> for Failed {
    fn from(missing: Missing) -> Self {
        match missing {
            Missing::Stale(_) | Missing::OtherWorld => fail(PRECAST_STALE, missing),
            Missing::Unprepared => fail(
                PRECAST_NOT_FOUND,
                "the level has not been prepared; add it with `precast_game_add_prefab`, or ask with `precast_tick_prepare` and wait",
            ),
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
            EXPLAINED => Failed(PRECAST_FAULTED),
            Fault::Missing(missing) => missing.into(),
            Fault::Full(full) => full.into(),
            Fault::InstanceInUse(_) | Fault::Unplaceable(_) => fail(PRECAST_REFUSED, fault),
            _ => fail(PRECAST_FAULTED, fault),
        }
    }
}

impl From<FrameError> for Failed {
    fn from(error: FrameError) -> Self {
        let FrameError::Faulted { system, tick, cause, .. } = error else { return invalid(error) };
        // A system that failed during this call has left its own message, which is kept.
        if cause.fault() == EXPLAINED && !Message::last().is_empty() {
            return Failed(PRECAST_FAULTED);
        }
        clear_message();
        _ = Failed::from(cause.fault());
        let why = Message::last();
        let stopped = format_args!("`{system}` failed in tick {tick}, and the world has stopped");
        fail(
            PRECAST_FAULTED,
            format_args!("{stopped}{}{why}", if why.is_empty() { "" } else { ": " }),
        )
    }
}
