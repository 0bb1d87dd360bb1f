//! The state that the editors' readers share: for a whole build, and for one listed file.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::diagnostics::{Fault, Faults, Gauge, Limit, Place, Trace, Traced};
use crate::source::Root;

/// What all the editor files of one build share.
pub(crate) struct BuildContext<'a> {
    pub root: &'a Root<'a>,
    /// The project's setting, if it has one.
    pub pixels_per_unit: Option<f64>,
    cells: Mutex<Cells>,
}

/// The cells in the grids of every file so far. A few bytes can ask for a large grid, so the limit
/// is on all files together.
#[derive(Default)]
struct Cells {
    total: usize,
    /// The cells, the size and the place of the largest grid, where a breach of the limit is reported.
    largest: Option<(usize, [usize; 2], Place)>,
}

impl<'a> BuildContext<'a> {
    pub fn new(root: &'a Root<'a>, pixels_per_unit: Option<f64>) -> Self {
        Self { root, pixels_per_unit, cells: Mutex::default() }
    }

    /// Counts `count` cells of a grid against the limit, and says whether they fit. `check_cells` reports it if they do not.
    pub fn take_cells(&self, count: usize, size: [usize; 2], place: Place) -> bool {
        let mut cells = self.cells.lock().unwrap_or_else(PoisonError::into_inner);
        cells.total = cells.total.saturating_add(count);
        if cells.largest.as_ref().is_none_or(|(most, _, at)| {
            (*most, Reverse(at.order())) < (count, Reverse(place.order()))
        }) {
            cells.largest = Some((count, size, place));
        }
        self.root.gauge.admits(Limit::Cells, cells.total)
    }

    /// Reports it, and returns `None`, if the grids have too many cells in all.
    pub fn check_cells(self, faults: &mut Faults) -> Option<()> {
        let Cells { total, largest } =
            self.cells.into_inner().unwrap_or_else(PoisonError::into_inner);
        let gauge = self.root.gauge;
        let Some((_, [width, height], place)) =
            largest.filter(|_| !gauge.admits(Limit::Cells, total))
        else {
            return Some(());
        };
        let what = format!(
            "this layer is {width} by {height}, the editors' files have {total} cells in all"
        );
        faults.error(|| Fault::over(Limit::Cells, gauge, place, what));
        None
    }
}

/// A file that is read once for all the maps that use it. Its faults are kept here, so that they are reported once
/// whichever map came first.
pub(crate) struct SharedFile<T> {
    /// `None` if it has errors.
    pub contents: Option<Arc<T>>,
    pub faults: Faults,
    trace: Arc<Trace>,
}

impl<T> SharedFile<T> {
    pub fn read(build: &BuildContext<'_>, read: impl FnOnce(&mut Faults) -> Option<T>) -> Self {
        let (mut faults, trace) = (Faults::new(build.root.gauge), Arc::default());
        Self { contents: faults.traced(Some(&trace), read).map(Arc::new), faults, trace }
    }
}

/// What one project or map shares with the files that it names.
pub(crate) struct FileContext<'a> {
    pub build: &'a BuildContext<'a>,
    pub faults: RefCell<Faults>,
    pub gauge: Gauge,
    /// The bytes of the values that have been copied from classes, tiles and templates.
    inherited: Cell<usize>,
    /// The images that have been warned of, so that each gets one warning.
    pub missing_images: RefCell<BTreeSet<String>>,
}

impl<'a> FileContext<'a> {
    pub fn new(build: &'a BuildContext<'a>, faults: &Faults) -> Self {
        let (gauge, faults) = (faults.gauge(build.root.gauge), faults.fork().into());
        Self { build, faults, gauge, inherited: Cell::new(0), missing_images: RefCell::default() }
    }

    /// Notes something that the file's levels depend on, if they may be cached.
    pub fn trace(&self, note: impl FnOnce(&mut Traced)) {
        self.faults.borrow().trace().inspect(|trace| note(&mut trace.lock()));
    }

    /// Notes that the file's levels depend on a shared file.
    pub fn depend_on<T>(&self, shared: &SharedFile<T>) {
        self.faults.borrow().trace().inspect(|trace| trace.include(&shared.trace));
    }

    pub fn error(&self, fault: Fault) {
        self.faults.borrow_mut().error(|| fault);
    }

    /// Starts the message of each fault that `read` finds with the title of what it reads.
    pub fn within<R>(&self, title: impl FnOnce() -> String, read: impl FnOnce() -> R) -> R {
        let outer = self.faults.replace_with(|faults| faults.fork());
        let result = read();
        let inner = self.faults.replace(outer);
        let inner = if inner.is_empty() { inner } else { inner.prefixed(&title()) };
        self.faults.borrow_mut().merge(inner);
        result
    }

    /// Reads something that a level can do without, so that a fault in it is only a warning.
    pub fn leniently<R>(&self, read: impl FnOnce() -> R) -> R {
        let outer = self.faults.replace_with(|faults| faults.fork());
        let result = read();
        let inner = self.faults.replace(outer);
        self.faults.borrow_mut().merge(inner.softened("the level compiles without it"));
        result
    }

    /// Counts the bytes of a value that is about to be inherited, since a small file can copy one many times.
    pub fn inherit(&self, bytes: usize, place: &Place) -> Option<()> {
        let gauge = &self.gauge;
        let before = self.inherited.replace(self.inherited.get().saturating_add(bytes));
        if gauge.admits(Limit::FileBytes, self.inherited.get()) {
            return Some(());
        }
        if before <= gauge.limits.get(Limit::FileBytes) {
            let what =
                format!("with all that it inherits, this map has {} bytes", self.inherited.get());
            self.error(Fault::over(Limit::FileBytes, gauge, place.clone(), what));
        }
        None
    }
}
