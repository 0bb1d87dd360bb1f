//! The values of one component, as bytes.

use super::digests::Digests;
use crate::memory::{Carver, Tracked, Tracking};
use crate::model::Model;

/// One dense component of one table, or the pool of a sparse one. Every row, in use or not, holds a valid value.
pub(super) struct Column {
    pub component: usize,
    pub size: usize,
    pub bytes: Tracked<u8>,
    pub digests: Digests,
}

impl Column {
    pub fn new(
        model: &Model,
        component: usize,
        rows: usize,
        tracking: Tracking,
        carver: &mut Carver,
    ) -> Self {
        let size = model.components()[component].record.size;
        let bytes = Tracked::new(rows, size, tracking, carver);
        Self { component, size, digests: Digests::new(&bytes.marks, tracking.zone, carver), bytes }
    }
}

/// Evaluates `$work` with `$size` a constant if it is a common one, so that each copy is a few instructions.
macro_rules! by_size {
    ($size:ident => $work:expr) => { by_size!($size => $work; 0 1 2 4 8 12 16 20 24 28 32 48 64) };
    ($size:ident => $work:expr; $($common:literal)*) => {
        match $size {
            $($common => { let $size: usize = $common; $work })*
            _ => $work,
        }
    };
}

pub(super) use by_size;
