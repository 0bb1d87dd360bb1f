//! What the compiler's `restore` and a running engine agree on, so that neither depends on the other.

use std::borrow::Cow;

use crate::catalog::Catalog;
use crate::schema::identity::InstanceId;
use crate::schema::plain::LevelId;

/// How a restore ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RestoreStatus {
    /// The record is in the world.
    Success,
    /// It is not JSON, or has a wrong field or value, or breaks a rule of the game.
    Malformed,
    /// It is not a World record 2.
    UnsupportedVersion,
    /// The schema is faulty, is not the world's or the record's, or gives a level that cannot be placed.
    InvalidSchema,
    /// A UUID is missing, repeated or not version 4, or the instance id is in use.
    InvalidIdentity,
    /// A reference names nothing, or something of the wrong sort, or an asset that cannot be prepared.
    UnresolvedReference,
    /// A pool of the world, or a limit of the compiler, is too small for it.
    CapacityExceeded,
    /// The system or the memory budget would not give the memory.
    OutOfMemory,
}

/// Why a record was not restored. The world, its hash and its bindings are as they were.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RestoreError {
    status: RestoreStatus,
    message: Cow<'static, str>,
}

impl RestoreError {
    /// The most bytes that a message has.
    pub const MESSAGE_BYTES: usize = 400;

    /// It allocates nothing.
    #[doc(hidden)]
    pub const OUT_OF_MEMORY: Self = Self {
        status: RestoreStatus::OutOfMemory,
        message: Cow::Borrowed("there is not enough memory to restore the record"),
    };

    #[doc(hidden)]
    pub fn new(status: RestoreStatus, message: impl ToString) -> Self {
        let mut message = message.to_string();
        if message.len() > Self::MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(Self::MESSAGE_BYTES - '…'.len_utf8()));
            message.push('…');
        }
        Self { status, message: message.into() }
    }

    /// Its sort, which is never `Success`.
    pub fn status(&self) -> RestoreStatus {
        self.status
    }
}

impl RestoreStatus {
    /// The status of a restore's result.
    pub fn of(result: &Result<Placed, RestoreError>) -> Self {
        result.as_ref().map_or_else(RestoreError::status, |_| Self::Success)
    }
}

/// What placing a level or restoring a record did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placed {
    /// The entities made in the first pass.
    pub created: usize,
    /// Those that the binding table knows by a UUID.
    pub published: usize,
    /// The links resolved in the second pass.
    pub resolved: usize,
}

/// A record, as a level of a [`Destination`]'s catalog.
#[doc(hidden)]
pub enum RestoredPack {
    /// A pack of one level, compiled against that catalog.
    New(Vec<u8>),
    /// One that it has received before.
    Known(LevelId),
}

/// A live registry and binding table that a record can be restored into. `Engine::destination` gives one.
pub trait Destination {
    #[doc(hidden)]
    fn catalog(&self) -> &Catalog;

    #[doc(hidden)]
    fn receive(
        &mut self,
        restored: RestoredPack,
        instance: InstanceId,
    ) -> Result<Placed, RestoreError>;
}
