//! Bounds on what the compiler will take in.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use precast_core::schema::value::MAX_DEPTH;
use serde::Serialize;

/// One of the compiler's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in one file.
    FileBytes,
    /// Arrays and objects inside each other.
    Nesting,
    /// Bytes in one string.
    StringBytes,
    /// Keys and values in one entity or record, or in the outline of one file.
    Values,
    /// Entities in one level.
    Entities,
    /// Static boxes in one level.
    Boxes,
    /// Records in one table.
    Records,
    /// References in one level or table.
    References,
    /// Cells in the grids of all LDtk projects and Tiled maps together, or in one sheet.
    Cells,
    /// Bytes that the content expands to, beyond 32 for each byte of its sources.
    Expansion,
    /// Diagnostics shown; the rest are counted.
    Diagnostics,
}

const COUNT: usize = Limit::ALL.len();

impl Limit {
    /// Every limit.
    pub const ALL: &[Self] = &[
        Self::FileBytes,
        Self::Nesting,
        Self::StringBytes,
        Self::Values,
        Self::Entities,
        Self::Boxes,
        Self::Records,
        Self::References,
        Self::Cells,
        Self::Expansion,
        Self::Diagnostics,
    ];

    /// The limit's name, its default, and the most that it can be set to.
    const fn row(self) -> (&'static str, usize, usize) {
        // Positions in a file are 32 bits, and UTF-16 can grow by half when decoded.
        const MOST: usize = i32::MAX as usize;
        match self {
            Self::FileBytes => ("file-bytes", 1 << 30, MOST),
            Self::Nesting => ("nesting", 100, MAX_DEPTH - 8),
            Self::StringBytes => ("string-bytes", 1 << 20, MOST),
            Self::Values => ("values", 16_000_000, MOST),
            Self::Entities => ("entities", 4_000_000, MOST),
            Self::Boxes => ("boxes", 4_000_000, MOST),
            Self::Records => ("records", 4_000_000, MOST),
            Self::References => ("references", 16_000_000, MOST),
            Self::Cells => ("cells", 64_000_000, MOST / 4),
            Self::Expansion => ("expansion", 128 << 20, isize::MAX as usize),
            Self::Diagnostics => ("diagnostics", 100, MOST),
        }
    }

    /// Its name on the command line, and in `precast.json`.
    pub const fn name(self) -> &'static str {
        self.row().0
    }

    /// The most that it can be set to.
    pub const fn most(self) -> usize {
        self.row().2
    }
}

/// The value of each [`Limit`] that has been set.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Limits([Option<usize>; COUNT]);

impl Limits {
    pub fn with(mut self, limit: Limit, value: usize) -> Self {
        self.0[limit as usize] = Some(value.clamp(1, limit.most()));
        self
    }

    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].or(other.0[at])))
    }

    #[inline]
    pub fn get(&self, limit: Limit) -> usize {
        self.0[limit as usize].unwrap_or(limit.row().1)
    }
}

/// How near the content came to a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LimitUse {
    /// The limit's name.
    pub name: &'static str,
    /// What it is set to.
    pub limit: usize,
    /// The most that was seen.
    pub high_water: usize,
}

/// The high-water mark of each limit, which any thread can raise.
#[derive(Default)]
pub(crate) struct Marks([AtomicUsize; COUNT]);

impl Marks {
    pub fn get(&self, limit: Limit) -> usize {
        self.0[limit as usize].load(Ordering::Relaxed)
    }

    pub fn raise(&self, limit: Limit, seen: usize) {
        if seen > self.get(limit) {
            self.0[limit as usize].fetch_max(seen, Ordering::Relaxed);
        }
    }
}

/// Checks measurements against the limits, and records their marks.
pub(crate) struct Gauge {
    pub limits: Limits,
    marks: Arc<Marks>,
    /// The high-water marks of the current job alone.
    own: Option<Arc<Marks>>,
}

impl Gauge {
    pub fn new(limits: Limits) -> Self {
        Self { limits, marks: Arc::default(), own: None }
    }

    /// The same gauge, which raises a job's `own` marks too.
    pub(super) fn with_marks(&self, own: Option<Arc<Marks>>) -> Self {
        Self { limits: self.limits, marks: self.marks.clone(), own }
    }

    /// Notes a measurement, and says whether it is within the limit.
    pub fn admits(&self, limit: Limit, seen: usize) -> bool {
        self.own.iter().chain([&self.marks]).for_each(|marks| marks.raise(limit, seen));
        seen <= self.limits.get(limit)
    }

    pub fn uses(&self) -> Vec<LimitUse> {
        let used = |&limit: &Limit| LimitUse {
            name: limit.name(),
            limit: self.limits.get(limit),
            high_water: self.marks.get(limit),
        };
        Limit::ALL.iter().map(used).collect()
    }
}
