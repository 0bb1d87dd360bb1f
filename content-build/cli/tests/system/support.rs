//! A temporary folder, in which the tests run the `precast` command.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const WORKSHOP: &str = "tests/fixtures/workshop";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Folder(TempDir);

impl Folder {
    /// A folder whose `content` is a copy of a content root of this repository.
    pub fn with(root: &str) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("my game é").tempdir().unwrap());
        folder.add(root, "content");
        folder
    }

    pub fn add(&self, root: &str, name: &str) {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
        let from = repository.join(root);
        for file in files_in(&from) {
            let to = self.path(name).join(file.strip_prefix(&from).unwrap());
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::write(to, fs::read(file).unwrap()).unwrap();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = String::from_utf8(self.read(name)).unwrap();
        assert!(text.contains(old), "{name} has no {old}");
        fs::write(self.path(name), text.replacen(old, new, 1)).unwrap();
    }

    /// The names in one of its folders, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = self.path(name).read_dir().into_iter().flatten();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_precast"));
        command.args(line.split(' ')).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// What the command prints as JSON. It must end with this status.
    #[track_caller]
    pub fn ends(&self, status: i32, line: &str) -> Value {
        let output = self.command(line).args(["--format", "json"]).output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert_eq!(output.status.code(), Some(status), "{line}: {stdout}{stderr}");
        serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("{line}: {stdout}{stderr}"))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Value {
        self.ends(0, line)
    }

    /// Builds `content` to `game.pack`, and gives its bytes.
    #[track_caller]
    pub fn build(&self) -> Vec<u8> {
        self.run("build content -o game.pack");
        self.read("game.pack")
    }

    pub fn start(&self, line: &str) -> Running {
        let mut command = self.command(line);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Running { child, lines }
    }
}

/// Every file in a folder and below it, but for hidden ones and what Cargo has built.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap());
    let shown = entries.filter(|entry| {
        entry.file_name() != "target" && !entry.file_name().to_string_lossy().starts_with('.')
    });
    let paths = shown.map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// A command that runs until this is dropped.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    /// Waits for a line of standard error that has these words.
    #[track_caller]
    pub fn says(&self, words: &str) {
        let mut said = String::new();
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            if line.contains(words) {
                return;
            }
            said += &line;
        }
        panic!("it did not say `{words}`, but: {said}");
    }

    /// Waits until something is so. The command must not end first.
    #[track_caller]
    pub fn until(&mut self, mut is_so: impl FnMut() -> bool) {
        wait_until(|| {
            let ended = self.child.try_wait().unwrap();
            assert_eq!(ended, None, "{}", String::from_iter(self.lines.iter()));
            is_so()
        });
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "it took too long");
        std::thread::sleep(Duration::from_millis(10));
    }
}
