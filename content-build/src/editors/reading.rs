//! What the reading of one project or map shares: its faults, its limits and the way to other files.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::element::Element;
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::limits::Limit;
use crate::source::{Document, File, Root, xml};

pub(super) struct Reading<'a> {
    root: &'a Root<'a>,
    /// As `precast.json` sets it.
    pub pixels_per_unit: Option<f64>,
    pub faults: RefCell<Faults>,
    cells: Cell<usize>,
    missing_images: RefCell<BTreeSet<String>>,
}

impl<'a> Reading<'a> {
    pub fn new(root: &'a Root<'a>, pixels_per_unit: Option<f64>, faults: &Faults) -> Self {
        let (cells, missing_images) = Default::default();
        Self { root, pixels_per_unit, faults: faults.sibling().into(), cells, missing_images }
    }

    /// What `read` makes of a file, unless it or any that it names has an error.
    pub fn read<R>(
        self,
        file: File,
        faults: &mut Faults,
        read: impl FnOnce(Element<'_>) -> Option<R>,
    ) -> Option<R> {
        let result = self.parse(file, read).filter(|_| !self.faults.borrow().has_errors());
        faults.merge(self.faults.into_inner());
        result
    }

    fn parse<R>(&self, file: File, read: impl FnOnce(Element<'_>) -> Option<R>) -> Option<R> {
        match file {
            File::Json(folded) => {
                let whole = Document::well_formed(
                    folded.source,
                    usize::MAX,
                    self.root.gauge,
                    &mut self.faults.borrow_mut(),
                )
                .ok()?;
                read(Element::json(self, &whole.source, whole.root()).object()?)
            }
            File::Xml(source) => {
                let parsed = xml::parse(&source, self.root.gauge)
                    .map_err(|fault| self.error(*fault))
                    .ok()?;
                read(Element::xml(self, &source, parsed.root_element()))
            }
        }
    }

    pub fn error(&self, fault: Fault) {
        self.faults.borrow_mut().error(|| fault);
    }

    pub fn warning(&self, fault: Fault) {
        self.faults.borrow_mut().warning(|| fault);
    }

    /// Starts the message of each fault that `read` finds with the title of what it reads.
    pub fn within<R>(&self, title: impl FnOnce() -> String, read: impl FnOnce() -> R) -> R {
        let outer = self.faults.replace_with(|faults| faults.sibling());
        let result = read();
        let inner = self.faults.replace(outer);
        self.faults.borrow_mut().merge(if inner.is_empty() {
            inner
        } else {
            inner.prefixed(&title())
        });
        result
    }

    /// The name in the root of the file that `path` leads to.
    pub fn name(&self, path: Element<'_>) -> Option<String> {
        self.root.name(&from_root(path)?, &path.place(), &mut self.faults.borrow_mut())
    }

    /// Reads the file of this name, which `path` leads to.
    pub fn open<R>(
        &self,
        name: &str,
        path: Element<'_>,
        read: impl FnOnce(Element<'_>) -> Option<R>,
    ) -> Option<R> {
        let file = self.root.file(name, &path.place(), 0, &mut self.faults.borrow_mut()).ok()?;
        self.parse(file, read)
    }

    /// An image's path from the root. Nothing outside the root is looked at.
    pub fn image(&self, path: Element<'_>) -> String {
        let Some(written) = from_root(path) else { return String::new() };
        let inside = self.root.name(&written, &path.place(), &mut self.faults.borrow().sibling());
        let is_there = inside.as_ref().is_some_and(|name| self.root.has_file(name));
        let name = inside.unwrap_or(written);
        if !is_there && self.missing_images.borrow_mut().insert(name.clone()) {
            let message = format!("the image {} is not in the content root", quoted(&name));
            self.warning(
                Fault::new(Code::MissingFile, path.place(), message)
                    .help("the level compiles without it"),
            );
        }
        name
    }

    /// The number of cells in a grid, if there is room for them.
    pub fn take_cells(&self, [width, height]: [usize; 2], grid: Element<'_>) -> Option<usize> {
        let (gauge, count) = (self.root.gauge, width.saturating_mul(height));
        let total = self.cells.get().saturating_add(count);
        if !gauge.admits(Limit::Cells, total) {
            let what = format!("with these {width} by {height}, the file has {total} cells");
            self.error(Fault::over(Limit::Cells, gauge, grid.place(), what));
            return None;
        }
        self.cells.set(total);
        Some(count)
    }
}

/// An editor's paths start from the folder of the file that holds them.
fn from_root(path: Element<'_>) -> Option<String> {
    let (written, holder) = (path.text()?, &path.source.name);
    let is_absolute = written.starts_with(['/', '\\']) || written.contains(':');
    let folder = holder.rfind('/').filter(|_| !is_absolute).map_or("", |slash| &holder[..=slash]);
    Some(format!("{folder}{written}"))
}
