//! The cells of a world's live grids, and how they are kept and saved.

use std::sync::Arc;

use precast_core::catalog::{Grid, GridShape, Level};
use precast_core::fault::Fault;
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_vec};
use precast_core::model::RecordShape;
use precast_core::save::format::{SavedCells, SavedItems};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::State;
use precast_core::storage::{Paged, StateHasher};
use precast_core::values::AnyValue;

use super::view::{Grids, Layout, LiveView, current};
use crate::error::{LoadError, NamedFault};

const SECTION: &str = "grids";
const SHAPES: &str = "grid-shapes";
const BROKEN: SaveError = SaveError::Damaged("its grids are broken");
const BAD_SHAPE: &str =
    "a generated grid needs a finite origin, cells larger than nothing, and both sides or neither";

type Generate = dyn Fn(Level<'_>) -> GridShape + Send + Sync;

/// What a game declares about one live grid.
#[derive(Clone)]
pub(crate) struct GridSpec {
    pub id: &'static str,
    /// Its shape in a level that has no grid with that id.
    pub generate: Option<Arc<Generate>>,
}

pub(crate) struct LiveGrids {
    layouts: Vec<Layout>,
    /// `None` if no grid is live.
    cells: Option<Paged>,
}

impl LiveGrids {
    pub async fn new(
        specs: &[GridSpec],
        level: Level<'_>,
        checkpoints: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, LoadError> {
        let mut layouts = try_vec(specs.len())?;
        let mut end = 0usize;
        for &GridSpec { id, ref generate } in specs {
            let authored = level.grid(id).map(Grid::shape);
            let shape = authored.or_else(|| generate.as_ref().map(|generate| generate(level)));
            let count = shape.map_or(Some(0), GridShape::cell_count);
            let count = count
                .ok_or(LoadError::Populate(NamedFault::with_id(Fault::Game(BAD_SHAPE), None)))?;
            let start = end;
            end = end.saturating_add(count);
            layouts.push(Layout { id, shape, is_generated: authored.is_none(), cells: start..end });
        }
        if specs.is_empty() {
            return Ok(Self { layouts, cells: None });
        }
        let no_floats = (&**level.catalog().model(), &RecordShape::default());
        let mut cells =
            Paged::new((AnyValue::of(&0u32), end), no_floats, checkpoints, budget).await?;
        for layout in &layouts {
            let Some(grid) = level.grid(layout.id) else { continue };
            for (x, y, run) in grid.stored().runs() {
                let start = layout.cells.start + y * grid.width() + x;
                cells.writer::<u32>()[start..start + run.len()].copy_from_slice(run);
                budget.spend(size_of_val(run)).await;
            }
        }
        Ok(Self { layouts, cells: Some(cells) })
    }

    pub fn untouched_bytes(&self) -> usize {
        self.cells.as_ref().map_or(0, Paged::untouched_bytes)
    }

    fn cells(&self) -> &[u32] {
        self.cells.as_ref().map_or(&[], Paged::items)
    }

    /// Every grid of the level as it is now, and then the generated ones.
    pub fn all<'a>(&'a self, level: Level<'a>) -> impl Iterator<Item = Grid<'a>> {
        current(&self.layouts, level, self.cells())
    }

    pub fn view(&self) -> LiveView<'_> {
        let cells = self.cells.as_ref().map(Paged::cell_reader).unwrap_or_default();
        LiveView { layouts: &self.layouts, cells }
    }

    /// What a system writes through, and what collision reads meanwhile.
    #[inline]
    pub fn split<'a>(&'a mut self, level: Level<'a>) -> (Grids<'a>, LiveView<'a>) {
        let layouts = &self.layouts;
        let (cells, reader) = self.cells.as_mut().map(Paged::split).unzip();
        (Grids { layouts, level, cells }, LiveView { layouts, cells: reader.unwrap_or_default() })
    }

    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { cells, layouts: _ } = self;
        cells.iter_mut().for_each(|cells| cells.checkpoint(copier));
    }

    pub fn hash(&self, hasher: &mut StateHasher<'_>) {
        if let Some(cells) = &self.cells {
            hasher.number(cells.digest(hasher.model(), &RecordShape::default()));
        }
    }

    /// Writes only the cells that differ from the level's, so that a designer's later edit of the others arrives.
    pub fn save(&self, saver: &mut Saver<'_>, level: Level<'_>) {
        let changes = self.layouts.iter().filter_map(|layout| {
            let shape = layout.shape?;
            let authored = level.grid(layout.id);
            let rows = self.cells()[layout.cells.clone()].chunks(shape.width.max(1)).zip(0..);
            let cells =
                rows.flat_map(|(row, y)| row.iter().zip(0..).map(move |(&cell, x)| [x, y, cell]));
            let changed = cells.filter(|&[x, y, cell]| {
                cell != authored.map_or(0, |grid| grid.cell(x as usize, y as usize))
            });
            Some((layout.id, saved_cells(shape, changed.collect())))
        });
        let changes = Vec::from_iter(changes);
        if !changes.is_empty() {
            saver.add_section(SECTION, changes);
        }
        // A buffer may describe any grid, so a load must be able to tell that one has moved.
        let has_buffers = level.catalog().model().schema().keeps(State::Buffer);
        let is_fixed = |grid: &Grid<'_>| self.layouts.iter().all(|it| it.id != grid.id());
        let fixed = level.grids().filter(|grid| has_buffers && is_fixed(grid));
        let shapes = Vec::from_iter(fixed.map(|it| (it.id(), saved_cells(it.shape(), Vec::new()))));
        if !shapes.is_empty() {
            saver.add_section(SHAPES, shapes);
        }
    }

    /// A grid that the save lacks stays as the level and `populate` have made it.
    pub fn load(&mut self, loader: &mut SaveLoader<'_>, level: Level<'_>) -> Result<(), SaveError> {
        for field in loader.section(SHAPES)?.into_iter().flat_map(|section| &section.fields) {
            let SavedItems::Cells(saved) = &field.items else { return Err(BROKEN) };
            let now = level.grid(&field.name).map(Grid::shape);
            now.map_or(Ok(()), |now| check_buffers(loader, &field.name, saved, now))?;
        }
        for field in loader.section(SECTION)?.into_iter().flat_map(|section| &section.fields) {
            let SavedItems::Cells(saved) = &field.items else { return Err(BROKEN) };
            let refuse = |cause: &str| {
                SaveError::incompatible(format_args!("the grid `{}`", field.name), cause)
            };
            let layout = self.layouts.iter().find(|layout| layout.id == field.name);
            let Some((layout, shape)) = layout.and_then(|it| Some((it, it.shape?))) else {
                if saved.changed.is_empty() || loader.has_retired("grid", &field.name) {
                    loader.note_removed("grid", &field.name);
                    continue;
                }
                return Err(refuse(
                    "play has changed it, and the game has no live grid with that id; load it with the game that has one, or list it under `retired` if it is gone for good",
                ));
            };
            let Some(mut cells) = self.cells.as_mut().map(Paged::writer) else { continue };
            let cells = &mut cells[layout.cells.clone()];
            cells.fill(0);
            for (x, y, run) in
                level.grid(layout.id).into_iter().flat_map(|grid| grid.stored().runs())
            {
                cells[y * shape.width + x..][..run.len()].copy_from_slice(run);
            }
            check_buffers(loader, &field.name, saved, shape)?;
            let shift = shape_of(saved).shift_to(shape);
            for &[x, y, value] in &saved.changed {
                let [right, up] = shift.ok_or_else(|| {
                    refuse("play has changed it, and its cells no longer line up with the level's")
                })?;
                let along = |at: u32, by: i64, len| {
                    usize::try_from(i64::from(at).checked_add(by)?).ok().filter(|&at| at < len)
                };
                let place = along(x, right, shape.width).zip(along(y, up, shape.height));
                let (x, y) = place.ok_or_else(|| {
                    refuse(&format!(
                        "play has changed its cell {x},{y}, which the level no longer has"
                    ))
                })?;
                cells[y * shape.width + x] = value;
            }
        }
        Ok(())
    }
}

fn saved_cells(shape: GridShape, changed: Vec<[u32; 3]>) -> SavedItems {
    let (origin, cell_size) = (shape.origin.into(), shape.cell_size.into());
    let size = [shape.width as u32, shape.height as u32];
    SavedItems::Cells(SavedCells { origin, cell_size, size, changed })
}

fn shape_of(saved: &SavedCells) -> GridShape {
    let [width, height] = saved.size.map(|side| side as usize);
    GridShape { origin: saved.origin.into(), cell_size: saved.cell_size.into(), width, height }
}

/// Refuses a grid whose cells have moved, if the save has a buffer that may have an item for each.
fn check_buffers(
    loader: &SaveLoader<'_>,
    id: &str,
    saved: &SavedCells,
    now: GridShape,
) -> Result<(), SaveError> {
    let [width, height] = saved.size.map(u64::from);
    let buffer = loader.buffer_over(width * height).filter(|_| !shape_of(saved).has_cells_of(now));
    buffer.map_or(Ok(()), |buffer| {
        let cause = format_args!(
            "its shape has changed, and the items of the buffer `{buffer}` may belong to its old cells"
        );
        Err(SaveError::incompatible(format_args!("the grid `{id}`"), cause))
    })
}
