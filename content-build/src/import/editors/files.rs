//! Opens an editor's file as an element, and follows the paths in it to other files.

use super::context::{BuildContext, FileContext};
use super::element::Element;
use crate::diagnostics::{Code, Faults, quoted};
use crate::import::file::{File, NamedFile};
use crate::source::conventions::split_name;
use crate::source::{Document, xml};

/// What `read` makes of a file's top element, unless the file or any that it names has an error.
pub(in crate::import) fn read<R>(
    build: &BuildContext<'_>,
    file: File,
    faults: &mut Faults,
    read: impl FnOnce(Element<'_>) -> Option<R>,
) -> Option<R> {
    let context = FileContext::new(build, faults);
    let result = parse(&context, file, read).filter(|_| context.faults.borrow().mark() == 0);
    faults.merge(context.faults.into_inner());
    result
}

fn parse<R>(
    context: &FileContext<'_>,
    file: File,
    read: impl FnOnce(Element<'_>) -> Option<R>,
) -> Option<R> {
    let gauge = &context.gauge;
    match file {
        File::Json(Document { source, .. }) => {
            let whole =
                Document::well_formed(source, usize::MAX, gauge, &mut context.faults.borrow_mut())
                    .ok()?;
            read(Element::json(context, &whole.source, whole.root()))
        }
        File::Xml(source) => {
            let parsed = xml::parse(&source, gauge).map_err(|fault| context.error(*fault)).ok()?;
            read(Element::xml(context, &source, parsed.root_element()))
        }
    }
}

/// The methods for an element whose text is a path.
impl Element<'_> {
    /// The path from the content root. An editor's paths start from the folder of their own file.
    pub fn path_from_root(self) -> Option<String> {
        self.path_from(&self.source.name)
    }

    fn path_from(self, file: &str) -> Option<String> {
        let written = self.text()?;
        let folder = if is_absolute(&written) { "" } else { split_name(file).0 };
        Some(format!("{folder}{written}"))
    }

    /// The name of the file that the path leads to. A path that leaves the root is reported.
    pub fn file_name(self) -> Option<String> {
        let path = self.path_from_root()?;
        self.context.build.root.name(&path, &self.place(), &mut self.context.faults.borrow_mut())
    }

    /// What `read` makes of the file `name`, which the path leads to.
    pub fn open<R>(self, name: &str, read: impl FnOnce(Element<'_>) -> Option<R>) -> Option<R> {
        let context = self.context;
        let named = NamedFile { name: name.into(), place: self.place() };
        let file =
            File::read(context.build.root, &named, 0, &mut context.faults.borrow_mut()).ok()?;
        parse(context, file, read)
    }

    /// The path of an image from the root, with a warning if it is missing. Nothing outside the root
    /// is looked at.
    pub fn image_path(self) -> String {
        self.image_path_from(&self.source.name)
    }

    /// As `image_path`, for a path that starts from the folder of another file.
    pub fn image_path_from(self, file: &str) -> String {
        let Some(written) = self.path_from(file) else { return String::new() };
        let context = self.context;
        let root = context.build.root;
        let inside = root.name(&written, &self.place(), &mut context.faults.borrow().fork());
        let is_there =
            inside.as_ref().is_some_and(|name| root.has_file(name) || root.expects(name));
        let name = inside.unwrap_or(written);
        context.trace(|traced| _ = traced.files.insert((name.clone(), None)));
        if !is_there && context.missing_images.borrow_mut().insert(name.clone()) {
            let message = format!("the image {} is not in the content root", quoted(&name));
            self.warn(Code::MissingFile, message, "the level compiles without it");
        }
        name
    }

    /// The width and the height that the header of the image `name` gives. It warns if that is there, and is no PNG.
    pub fn png_size(self, name: &str) -> Option<[u32; 2]> {
        let root = self.context.build.root;
        root.has_file(name).then_some(())?;
        let bytes = root.bytes(name, &self.place(), &mut self.context.faults.borrow_mut())?;
        match bytes.strip_prefix(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").map(|rest| rest.as_chunks().0) {
            Some(&[width, height, ..]) => Some([width, height].map(u32::from_be_bytes)),
            _ => {
                let message =
                    format!("the size of {} is not given, so it is not drawn", quoted(name));
                self.warn(Code::MissingField, message, "use a PNG, or save the map as `.tmx`");
                None
            }
        }
    }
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
