//! The result of the verbs that write text files.

use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use precast_build::{Report, Rewrite, printable, replace_file};
use serde::Serialize;

use super::console::Console;

/// A text file to write.
pub(crate) struct OutputFile {
    path: PathBuf,
    /// The path as the user would write it, for the list of written files.
    shown: PathBuf,
    text: String,
}

impl OutputFile {
    /// A file at a path that the user gave.
    pub fn at(path: PathBuf, text: String) -> Self {
        Self { shown: path.clone(), path, text }
    }

    /// A file of the content root at `root`.
    pub fn in_root(root: &Path, Rewrite { name, path, text, .. }: Rewrite) -> Self {
        Self { path, shown: root.join(name.replace('/', MAIN_SEPARATOR_STR)), text }
    }

    /// Its path as shown, if a file with other text is there.
    pub fn would_replace(&self) -> Option<&Path> {
        std::fs::read(&self.path)
            .is_ok_and(|bytes| bytes != self.text.as_bytes())
            .then_some(&self.shown)
    }
}

/// The names of the files that a verb has changed.
pub(crate) struct Written(Vec<String>);

impl Written {
    /// Writes each file whose text differs from what is on disk.
    pub fn write(files: impl IntoIterator<Item = OutputFile>) -> io::Result<Self> {
        let mut written = Self(Vec::new());
        files.into_iter().try_for_each(|file| written.add(file)).map(|()| written)
    }

    pub fn add(&mut self, OutputFile { path, shown, text }: OutputFile) -> io::Result<()> {
        if replace_file(&path, text.as_bytes())? {
            self.0.push(shown.to_string_lossy().into_owned());
        }
        Ok(())
    }

    /// Prints the names. JSON output has the report too.
    pub fn print(self, report: Report, console: Console) -> io::Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            report: Report,
            written: &'a [String],
        }
        console.print(&Json { report, written: &self.0 }, |out| match &self.0[..] {
            [] => writeln!(out, "nothing to change"),
            names => names.iter().try_for_each(|name| writeln!(out, "wrote {}", printable(name))),
        })
    }
}
