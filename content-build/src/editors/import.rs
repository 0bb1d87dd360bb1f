//! What the editors' files of one build share.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use precast_core::model::Model;

use super::reading::Reading;
use super::tiled::Projects;
use super::{Format, Level, translate};
use crate::conventions::{Naming, level_component};
use crate::diagnostics::{Code, Fault, Faults};
use crate::limits::Limit;
use crate::source::{File, Root, Unusable};
use crate::text::Place;

pub(crate) struct Import<'a> {
    pub(super) root: &'a Root<'a>,
    /// As `precast.json` sets it.
    pub(super) pixels_per_unit: Option<f64>,
    pub(super) projects: Projects,
    cells: Mutex<Cells>,
}

/// The grids of every file so far. A few bytes can ask for a large one, so no file has the limit to itself.
#[derive(Default)]
struct Cells {
    total: usize,
    largest: Option<([usize; 2], Place)>,
}

impl<'a> Import<'a> {
    /// `tiled_project` is the file that `precast.json` names, and where it does.
    pub fn new(
        root: &'a Root<'a>,
        pixels_per_unit: Option<f64>,
        tiled_project: Option<(String, Place)>,
    ) -> Self {
        Self {
            root,
            pixels_per_unit,
            projects: Projects::new(tiled_project),
            cells: Mutex::default(),
        }
    }

    /// The levels in a file that `listed_at` names: itself, unless it is an editor's.
    pub fn levels_in(
        &self,
        file: Result<File, Unusable>,
        listed_at: &Place,
        naming: &Naming,
        model: Option<&Model>,
        faults: &mut Faults,
    ) -> Vec<Level> {
        let is_own_shape = model.is_some_and(|model| level_component(model).is_some());
        let (format, file) = match file.map(|file| (Format::of(&file), file)) {
            Err(unusable) => return vec![(Err(unusable), None)],
            Ok((format, File::Json(mut document))) if format.is_none() || is_own_shape => {
                document.file_id = Some(naming.id_of_file(&document.source.name));
                return vec![(Ok(document), None)];
            }
            Ok((format, file)) => (format.unwrap_or(Format::Tiled), file),
        };
        let is_by_pattern =
            listed_at.span.of(&listed_at.source.text).contains(['*', '?', '[', '{']);
        if is_by_pattern && matches!(format, Format::Part | Format::TiledProject) {
            return Vec::new();
        }
        let sketches = Reading::new(self, faults).read(file, faults, |top| match is_own_shape {
            true => top.refuse(
                Code::EditorFile,
                "this game's levels have a shape of their own, which Tiled does not write",
                "",
            ),
            false => format.read(top, naming, None),
        });
        match sketches.zip(model) {
            Some((sketches, model)) => sketches
                .into_iter()
                .map(|sketch| translate::level(sketch, model, self.root.gauge, faults))
                .collect(),
            None => vec![(Err(Unusable(None)), None)],
        }
    }

    /// The number of cells in a grid, if there is room for them. `finish` reports a lack of it.
    pub(super) fn take_cells(&self, size: [usize; 2], place: Place) -> Option<usize> {
        fn rank([width, height]: [usize; 2], place: &Place) -> impl Ord {
            (width.saturating_mul(height), Reverse((&place.source.name, place.span.start)))
        }
        let count = size[0].saturating_mul(size[1]);
        let mut cells = self.cells.lock().unwrap_or_else(PoisonError::into_inner);
        cells.total = cells.total.saturating_add(count);
        if cells.largest.as_ref().is_none_or(|(most, at)| rank(*most, at) < rank(size, &place)) {
            cells.largest = Some((size, place));
        }
        self.root.gauge.admits(Limit::Cells, cells.total).then_some(count)
    }

    /// Reports what was `found` in the files, and the faults that they share.
    ///
    /// With too many cells it reports only that, and gives `None`: which files were cut short then depends
    /// on the threads.
    pub fn finish(self, found: Faults, faults: &mut Faults) -> Option<()> {
        let Cells { total, largest } =
            self.cells.into_inner().unwrap_or_else(PoisonError::into_inner);
        let gauge = self.root.gauge;
        if let Some(([width, height], place)) =
            largest.filter(|_| !gauge.admits(Limit::Cells, total))
        {
            let what = format!(
                "this layer is {width} by {height}, the editors' files have {total} cells in all"
            );
            faults.error(|| Fault::over(Limit::Cells, gauge, place, what));
            return None;
        }
        self.projects.report(faults);
        faults.merge(found);
        Some(())
    }
}
