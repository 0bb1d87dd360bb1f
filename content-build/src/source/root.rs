//! Finds and reads the files of a content root, and lets no path or link lead out of it.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use globset::{GlobBuilder, GlobMatcher};
use twox_hash::XxHash3_128;
use walkdir::WalkDir;

use super::conventions::{PROJECT_FILE, split_name};
use super::encoding::decode_text;
use super::spelling::Spellings;
use crate::diagnostics::{Code, Fault, Faults, Gauge, Limit, Place, Source, nearest, quoted};

pub(crate) const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// How Excel starts the name of the file that it keeps beside an open workbook.
const LOCK_FILE: &str = "~$";

/// The content root: the folder that holds `precast.json`. A file's "name" is its path from there,
/// with `/` between folders.
pub(crate) struct Root<'a> {
    folder: PathBuf,
    pub gauge: &'a Gauge,
    /// Every file that was asked for and every folder that was searched. A change to any of them
    /// can change the build.
    inputs: Mutex<BTreeSet<PathBuf>>,
    /// Each pattern that was searched for, and where it is written.
    patterns: Mutex<Vec<(GlobMatcher, Place)>>,
    spellings: Arc<Spellings>,
}

fn escapes(place: Place, what: &str) -> Fault {
    Fault::new(Code::PathEscapes, place, format!("{what} leads outside the content root"))
        .help("copy the file into the content folder")
}

/// A name or a pattern with its extension in another case, if that is plain letters and digits.
fn with_extension(name: &str, recase: fn(&str) -> String) -> String {
    match name.rsplit_once('.') {
        Some((stem, extension)) if extension.chars().all(char::is_alphanumeric) => {
            format!("{stem}.{}", recase(extension))
        }
        _ => name.into(),
    }
}

/// Whether a pattern finds a file, whatever the case of its extension.
fn matches(matcher: &GlobMatcher, name: &str) -> bool {
    let lower = with_extension(name, str::to_ascii_lowercase);
    let upper = with_extension(name, str::to_ascii_uppercase);
    !lower.ends_with(".schema.json")
        && [name, &lower, &upper].into_iter().any(|name| matcher.is_match(name))
}

impl<'a> Root<'a> {
    pub fn new(folder: &Path, gauge: &'a Gauge) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        Ok(Self::with(folder, gauge, Arc::default()))
    }

    fn with(folder: PathBuf, gauge: &'a Gauge, spellings: Arc<Spellings>) -> Self {
        Self { folder, gauge, inputs: Mutex::default(), patterns: Mutex::default(), spellings }
    }

    pub fn into_inputs(self) -> Vec<PathBuf> {
        self.inputs.into_inner().unwrap_or_default().into_iter().collect()
    }

    fn note(&self, path: &Path) {
        if let Ok(mut inputs) = self.inputs.lock() {
            inputs.insert(path.to_owned());
        }
    }

    /// Turns a path as written into a name, without `.` and `..`. A path that leads outside the
    /// root is reported.
    pub fn name(&self, written: &str, place: &Place, faults: &mut Faults) -> Option<String> {
        let mut parts = Vec::new();
        let inside = written.split(['/', '\\']).all(|part| match part {
            "" | "." => true,
            ".." => parts.pop().is_some(),
            _ => {
                parts.push(part);
                true
            }
        });
        // On Windows a drive's letter would replace the root, even if `./` or `a/../` had come before it.
        let has_drive = |path: &str| path.as_bytes().get(1) == Some(&b':');
        let absolute = written.starts_with(['/', '\\'])
            || has_drive(written)
            || parts.first().is_some_and(|first| has_drive(first));
        if absolute || !inside {
            faults.error(|| escapes(place.clone(), &format!("the path {}", quoted(written))));
            return None;
        }
        Some(parts.join("/"))
    }

    /// The files that a pattern matches, in name order, or `None` if a fault may have hidden some.
    /// Hidden files, lock files, `*.schema.json` files and Cargo's `target` folder never match a wildcard.
    pub fn find(&self, written: &str, place: &Place, faults: &mut Faults) -> Option<Vec<String>> {
        let pattern = self.name(written, place, faults)?;
        let Some(wildcard) =
            pattern.find(WILDCARDS).filter(|_| !self.folder.join(&pattern).is_file())
        else {
            return Some(vec![pattern]);
        };
        let glob = with_extension(&pattern, str::to_ascii_lowercase);
        let glob = GlobBuilder::new(&glob).literal_separator(true).build().inspect_err(|error| {
            faults.error(|| {
                let message = format!("this is not a valid pattern: {}", error.kind());
                Fault::new(Code::MissingFile, place.clone(), message)
            });
        });
        let matcher = glob.ok()?.compile_matcher();
        self.patterns.lock().ok()?.push((matcher.clone(), place.clone()));
        let (base, rest) =
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
        let mut names = Vec::new();
        let mark = faults.mark();
        self.note(&self.folder.join(base));

        let walk = WalkDir::new(self.folder.join(base)).max_depth(depth).follow_links(true);
        let mut walk = walk.sort_by_file_name().into_iter();
        let is_there = !self.is_misspelt(base);
        while is_there && let Some(entry) = walk.next() {
            let (path, level, is_folder) = match &entry {
                Ok(entry) => (entry.path(), entry.depth(), entry.file_type().is_dir()),
                Err(error) => (error.path().unwrap_or(&self.folder), error.depth(), false),
            };
            let parts = path.strip_prefix(&self.folder).unwrap_or(path).iter();
            let name = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            let skipped = level > 0
                && (name == "target"
                    || name
                        .rsplit('/')
                        .next()
                        .is_some_and(|last| last.starts_with('.') || last.starts_with(LOCK_FILE)));
            let outside = is_folder
                && level < depth
                && !skipped
                && self.resolve(path).is_ok_and(|real| real.is_none());
            let error = entry.as_ref().err().and_then(|error| error.io_error());
            let error = error.filter(|error| !skipped && error.kind() != io::ErrorKind::NotFound);
            if outside {
                faults.error(|| escapes(place.clone(), &format!("the link {}", quoted(&name))));
            } else if let Some(error) = error {
                faults.error(|| {
                    let message = format!("cannot search {}: {error}", quoted(&name));
                    Fault::new(Code::UnreadableFile, place.clone(), message)
                });
            } else if !is_folder && !skipped && matches(&matcher, &name) {
                names.push(name);
            }
            if is_folder && (skipped || outside) {
                walk.skip_current_dir();
            } else if is_folder && level < depth {
                self.note(path);
            }
        }
        if names.is_empty() && faults.mark() == mark {
            faults.warning(|| {
                let message = format!("no file matches {}", quoted(written));
                Fault::new(Code::MissingFile, place.clone(), message)
            });
        }
        (faults.mark() == mark).then_some(names)
    }

    /// The names of the files in one folder, in order. `folder` has its last `/`.
    pub fn list(&self, folder: &str) -> Vec<String> {
        self.note(&self.path(folder));
        let entries = self.real_path(folder).and_then(|real| real.read_dir().ok());
        let files = entries
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|entry| entry.file_name().into_string());
        let names =
            files.filter(|file| !file.starts_with('.')).map(|file| format!("{folder}{file}"));
        BTreeSet::from_iter(names).into_iter().filter(|name| self.has_file(name)).collect()
    }

    /// Where the project has a pattern that would match a file of this name.
    pub fn pattern_for(&self, name: &str) -> Option<Place> {
        let is_hidden = name.split('/').any(|part| part.starts_with('.'));
        let patterns = self.patterns.lock().ok().filter(|_| !is_hidden)?;
        patterns.iter().find(|(matcher, _)| matches(matcher, name)).map(|(_, place)| place.clone())
    }

    /// The files anywhere in the root whose file names `wanted` accepts, in name order. The folders
    /// are not recorded as inputs, or any file that a game wrote there would start a build.
    pub fn discover(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_skipped = name.starts_with('.') || (entry.depth() == 1 && name == "target");
            !(entry.file_type().is_dir() && is_skipped)
        };
        let walk = WalkDir::new(&self.folder).min_depth(1).sort_by_file_name();
        walk.into_iter()
            .filter_entry(is_searched)
            .flatten()
            .filter(|entry| entry.file_name().to_str().is_some_and(&wanted))
            .filter_map(|entry| self.name_of(entry.path()).ok())
            .filter(|name| self.has_file(name))
            .collect()
    }

    /// The real path, or `None` if it is outside the root.
    fn resolve(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        Ok(Some(path.canonicalize()?).filter(|real| real.starts_with(&self.folder)))
    }

    /// The real path of a name, if it exists and is inside the root.
    fn real_path(&self, name: &str) -> Option<PathBuf> {
        self.resolve(&self.path(name)).ok().flatten().filter(|_| !self.is_misspelt(name))
    }

    /// Whether this system finds something by a name that it does not have. That counts as missing, as on Linux.
    fn is_misspelt(&self, name: &str) -> bool {
        let folder = self.spellings.first_mismatch(&self.folder, name);
        let folder = folder.filter(|_| self.path(name).exists());
        // Correcting the name on disk changes only the folder.
        folder.inspect(|folder| self.note(folder)).is_some()
    }

    /// The path of a file that has been read.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The path of a file that may not exist yet, unless a link would lead a write to it outside.
    pub fn destination(&self, name: &str, place: &Place, faults: &mut Faults) -> Option<PathBuf> {
        let path = self.path(name);
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
        if self.resolve(existing).is_ok_and(|real| real.is_some()) {
            return Some(path);
        }
        faults.error(|| escapes(place.clone(), &format!("the path {}", quoted(name))));
        None
    }

    /// A file's bytes, or `None` if it does not exist. Its size is checked before it is read.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, Box<Fault>> {
        let path = self.folder.join(name);
        let place = Place::of_file(name);
        let unreadable = |error: io::Error| {
            let message = format!("cannot read {}: {error}", quoted(name));
            Fault::new(Code::UnreadableFile, place.clone(), message)
        };
        self.note(&path);
        let real = match self.resolve(&path) {
            Ok(Some(_)) if self.is_misspelt(name) => return Ok(None),
            Ok(real) => {
                real.ok_or_else(|| escapes(place.clone(), &format!("the link {}", quoted(name))))?
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(unreadable(error).into());
            }
            Err(_) => return Ok(None),
        };
        self.note(&real);
        // Opening a pipe would wait for ever.
        let metadata = real.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Ok(None);
        }
        let admit = |len: usize| {
            let over = || {
                let message = format!("this file has {len} bytes");
                Fault::over(Limit::FileBytes, self.gauge, place.clone(), message)
            };
            if self.gauge.admits(Limit::FileBytes, len) { Ok(len) } else { Err(Box::new(over())) }
        };
        let len = admit(metadata.len().try_into().unwrap_or(usize::MAX))?;
        let mut bytes = precast_core::memory::try_vec(len)
            .map_err(|_| unreadable(io::ErrorKind::OutOfMemory.into()))?;
        // The file may have grown since it was measured, so the read is bounded too.
        let most = self.gauge.limits.get(Limit::FileBytes) as u64 + 1;
        std::fs::File::open(real)
            .and_then(|file| file.take(most).read_to_end(&mut bytes))
            .map_err(unreadable)?;
        admit(bytes.len()).map(|_| Some(bytes))
    }

    /// A file's bytes, for a check that leaves the build's inputs and marks as they are.
    pub fn peek(&self, name: &str) -> Option<Vec<u8>> {
        let gauge = &Gauge::new(self.gauge.limits);
        Root::with(self.folder.clone(), gauge, self.spellings.clone()).read(name).ok()?
    }

    /// Records a file as an input, as `read` would.
    pub fn note_read(&self, name: &str) {
        [self.path(name), self.identity(name)].iter().for_each(|path| self.note(path));
    }

    /// A path that is the same for every name and link that leads to one file.
    pub fn identity(&self, name: &str) -> PathBuf {
        self.real_path(name).unwrap_or_else(|| self.path(name))
    }

    /// The fault of naming a file that does not exist, with the nearest that does.
    pub fn not_found(&self, code: Code, name: &str, place: Place) -> Fault {
        let (folder, file) = split_name(name);
        let listing = self.real_path(folder).and_then(|real| real.read_dir().ok());
        let entries = listing.into_iter().flatten().take(4096).flatten();
        let siblings = Vec::from_iter(entries.flat_map(|entry| entry.file_name().into_string()));
        let others = siblings.iter().filter(|&it| it != file && !it.starts_with(LOCK_FILE));
        let near = nearest(file, others.map(String::as_str));
        let is_folder = self.real_path(name).is_some_and(|real| real.is_dir());
        let recased = self.spellings.corrected(&self.folder, name);
        let recased = recased.filter(|other| other != name && self.has_file(other));
        let help = match (recased, near) {
            _ if is_folder && place.source.name == PROJECT_FILE => {
                format!("it is a folder; for the files in it, write `{name}/*.json`")
            }
            _ if is_folder => "it is a folder; name one file".into(),
            _ if name.contains(char::is_control) => {
                "a backslash starts an escape in JSON; use `/` between folders".into()
            }
            (Some(other), _) => format!("did you mean `{other}`? Case matters on every system"),
            (None, Some(near)) => format!("did you mean `{folder}{near}`?"),
            (None, None) => "that is its path from the folder that holds precast.json".into(),
        };
        Fault::new(code, place, format!("there is no file {}", quoted(name))).help(help)
    }

    /// Whether there is such a file in the root. It is not opened.
    pub fn has_file(&self, name: &str) -> bool {
        self.real_path(name).is_some_and(|real| real.is_file())
    }

    /// Whether there is such a folder, or a link to one.
    pub fn has_folder(&self, name: &str) -> bool {
        self.path(name).is_dir() && !self.is_misspelt(name)
    }

    /// As `has_file`, and records the file as an input, so that creating it starts a build.
    pub fn expects(&self, name: &str) -> bool {
        self.note(&self.path(name));
        self.has_file(name)
    }

    /// The name of a file that a command line gives, from the current folder or else from the root.
    pub fn name_of(&self, path: &Path) -> io::Result<String> {
        let refuse = |why: &dyn std::fmt::Display| {
            io::Error::other(format!("cannot use {}: {why}", path.display()))
        };
        let real = path
            .canonicalize()
            .or_else(|_| self.folder.join(path).canonicalize())
            .map_err(|error| refuse(&error))?;
        let inside = real
            .strip_prefix(&self.folder)
            .map_err(|_| refuse(&"it is outside the content root"))?;
        let parts = inside
            .iter()
            .map(|part| part.to_str().ok_or_else(|| refuse(&"its name is not Unicode")));
        let name = parts.collect::<io::Result<Vec<_>>>()?.join("/");
        // Not every system gives a real path its true case.
        Ok(self.spellings.corrected(&self.folder, &name).unwrap_or(name))
    }

    /// Reads a text file that `named_at` names.
    pub fn text(&self, name: &str, named_at: &Place, faults: &mut Faults) -> Option<Arc<Source>> {
        decode_text(name, self.bytes(name, named_at, faults)?, faults).ok()
    }

    /// Reads a file that `named_at` names, and reports it if it is missing.
    pub fn bytes(&self, name: &str, named_at: &Place, faults: &mut Faults) -> Option<Vec<u8>> {
        match self.read(name) {
            Ok(Some(bytes)) => {
                if let Some(trace) = faults.trace() {
                    faults.gauge(self.gauge).admits(Limit::FileBytes, bytes.len());
                    let hash = XxHash3_128::oneshot(&bytes);
                    let mut traced = trace.lock();
                    traced.files.insert((name.into(), Some(hash)));
                    traced.bytes_read += bytes.len();
                }
                return Some(bytes);
            }
            Ok(None) => faults.error(|| self.not_found(Code::MissingFile, name, named_at.clone())),
            Err(fault) => faults.error(|| *fault),
        }
        None
    }
}

/// An error in reading a file that a caller has named.
pub(crate) fn unreadable(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}

/// New contents for a file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rewrite {
    /// The file, from the content root.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// What it should hold.
    pub text: String,
}
