//! What the reading of one project or map shares: its faults, its limits and the way to other files.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::element::Element;
use super::import::Import;
use crate::conventions::split_name;
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::limits::Limit;
use crate::source::{Document, File, Root, xml};
use crate::text::Place;

pub(super) struct Reading<'a> {
    pub import: &'a Import<'a>,
    root: &'a Root<'a>,
    pub faults: RefCell<Faults>,
    /// The bytes of the values that have been copied from classes, tiles and templates.
    inherited: Cell<usize>,
    missing_images: RefCell<BTreeSet<String>>,
}

impl<'a> Reading<'a> {
    pub fn new(import: &'a Import<'a>, faults: &Faults) -> Self {
        Self {
            import,
            root: import.root,
            faults: faults.sibling().into(),
            inherited: Cell::new(0),
            missing_images: RefCell::default(),
        }
    }

    /// What `read` makes of a file, unless it or any that it names has an error.
    pub fn read<R>(
        self,
        file: File,
        faults: &mut Faults,
        read: impl FnOnce(Element<'_>) -> Option<R>,
    ) -> Option<R> {
        let result = self.parse(file, read).filter(|_| self.faults.borrow().mark() == 0);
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
                read(Element::json(self, &whole.source, whole.root()))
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

    /// Counts the bytes of a value that is about to be inherited, since a small file can copy one many times.
    pub fn inherit(&self, bytes: usize, place: &Place) -> Option<()> {
        let gauge = self.root.gauge;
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

/// An editor's paths start from the folder of the file that holds them.
pub(super) fn from_root(path: Element<'_>) -> Option<String> {
    let written = path.text()?;
    let folder = if is_absolute(&written) { "" } else { split_name(&path.source.name).0 };
    Some(format!("{folder}{written}"))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.contains(':')
}

/// A path that the file `holder` gives, as the file `reader` would have to write it.
pub(super) fn rebased(path: &str, holder: &str, reader: &str) -> String {
    let from = split_name(holder).0;
    let to = split_name(reader).0;
    if from == to || path.is_empty() || is_absolute(path) {
        return path.into();
    }
    let mut parts = Vec::new();
    for part in from.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let folders = Vec::from_iter(to.split_terminator('/'));
    let shared = folders.iter().zip(&parts).take_while(|(a, b)| a == b).count();
    "../".repeat(folders.len() - shared) + &parts[shared..].join("/")
}
