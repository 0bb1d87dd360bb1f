//! Why a verb did not finish, and the diagnostic that each error of the runtime becomes.

use std::io;
use std::path::Path;

use precast::{LoadError, PackError, ReplayError, SaveError};
use precast_build::{Code, Report};

/// Why a verb did not finish. It decides the exit status.
pub(crate) enum Failure {
    /// Status 1: an input was refused, for the faults in this report.
    Refused(Report),
    /// Status 1: the verb has printed why already.
    Reported,
    /// Status 2: wrong usage, or an I/O failure.
    Io(io::Error),
}

impl Failure {
    /// Wrong usage, with a message that says what to do instead.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Io(io::Error::other(message.into()))
    }

    /// A refusal with one error about a whole file. `help` may be empty.
    pub fn refused(file: &Path, code: Code, message: impl ToString, help: &str) -> Self {
        let file = file.to_string_lossy();
        Self::Refused(Report::of_file(&file, code, message.to_string(), help.into()))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// The failure for a replay that cannot be read or written.
pub(crate) fn refused_replay(file: &Path, error: ReplayError) -> Failure {
    let (code, help) = match error {
        ReplayError::Io { .. } | ReplayError::TooLarge => return io::Error::other(error).into(),
        ReplayError::UnsupportedVersion(_) | ReplayError::UnknownSection(_) => {
            (Code::UnsupportedVersion, "it is from a newer build")
        }
        ReplayError::NotAReplay => (Code::DamagedReplay, "`run --record` makes one"),
        _ => (Code::DamagedReplay, ""),
    };
    Failure::refused(file, code, error, help)
}

/// The failure for a pack, a level or a save that cannot be loaded.
pub(crate) fn refused_load(source: &Path, error: impl Into<LoadError>) -> Failure {
    const REBUILD: &str = "build it again from its content";
    let error = error.into();
    let (code, help) = match &error {
        LoadError::Pack(PackError::NotAPack) => {
            (Code::DamagedPack, "`build` makes a pack from a content root")
        }
        LoadError::Pack(PackError::Damaged { .. }) => (Code::DamagedPack, REBUILD),
        LoadError::Pack(PackError::UnsupportedVersion(_) | PackError::UnknownSection(_)) => {
            (Code::UnsupportedVersion, REBUILD)
        }
        LoadError::Pack(PackError::OtherSchema(_)) => (Code::OtherSchema, REBUILD),
        LoadError::Pack(PackError::BrokenRule { .. }) => {
            (Code::GameRule, "the game's own `check` shows where")
        }
        LoadError::Pack(PackError::Layer { .. }) => (Code::IncompatibleLayer, ""),
        LoadError::Save(SaveError::Io { .. }) => return io::Error::other(error).into(),
        LoadError::Save(SaveError::NotASave) => (Code::DamagedSave, "`run --save` makes one"),
        LoadError::Save(SaveError::Damaged(_)) => (Code::DamagedSave, ""),
        LoadError::Save(SaveError::UnsupportedVersion(_) | SaveError::UnknownSection(_)) => {
            (Code::UnsupportedVersion, "it is from a newer build")
        }
        LoadError::Save(SaveError::OtherGame(_) | SaveError::Incompatible { .. }) => {
            (Code::IncompatibleSave, "nothing has been changed")
        }
        _ => (Code::RunFailed, ""),
    };
    Failure::refused(source, code, error, help)
}
