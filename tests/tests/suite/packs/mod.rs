//! Pack files: building, opening and verifying them.

mod builder;
mod damage;
mod formats;
mod fuzzed;
mod opening;
mod reading;
mod sections;

use precast::{Game, LoadError, Pack, Revision};

fn verify(game: &Game, bytes: Vec<u8>) -> Result<Revision, LoadError> {
    let revision = Revision::new(game, Pack::from_bytes(bytes)?)?;
    revision.verify_all()?;
    Ok(revision)
}
