//! Tells when one of the files that a build has read changes.
//!
//! Files are polled, since network drives, WSL's Windows drives and containers' shared folders send no events.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// The files that a build tried to read, and the folders that it searched.
pub(crate) type Inputs = BTreeSet<PathBuf>;

/// How long files must be left alone before a build starts: enough for an editor to delete a file and write it
/// anew.
const QUIET: Duration = Duration::from_millis(150);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_secs(2);
/// The wait between two polls is this many times as long as a poll takes, so that a large project keeps no core
/// busy.
const INTERVAL_PER_POLL: u32 = 20;
/// The files that a build refuses if they are cut short, so that one can start without waiting for quiet.
const SELF_CLOSING: [&str; 7] = ["json", "tmx", "tmj", "ldtk", "ldtkl", "xlsx", "ods"];
/// FAT keeps times to 2 seconds, and no drive is coarser.
const COARSEST_TIME: Duration = Duration::from_secs(3);
/// Windows dates files by a clock that moves every 16 ms.
const CLOCK_STEP: Duration = Duration::from_millis(20);

#[derive(PartialEq)]
enum State {
    Missing,
    /// A folder's entries, without the hidden ones and Excel's lock files.
    Folder(BTreeSet<PathBuf>),
    File {
        len: u64,
        modified: Option<SystemTime>,
        /// Its number and, on Unix, when its inode last changed. A copy that keeps the file's time keeps neither.
        number: u64,
        changed: [i64; 2],
    },
}

struct Seen {
    state: State,
    /// A hash of the file's bytes, if its timestamp is too coarse to show another write.
    hash: Option<u64>,
}

/// The state of some files and folders at one moment.
pub(crate) struct FileStates(BTreeMap<PathBuf, Seen>);

impl FileStates {
    /// Records the inputs, and everything else in their folders, since the next build may read any of that.
    pub fn around(inputs: &Inputs) -> Self {
        let mut states = Self::of(inputs);
        let mut beside = Self::of(states.entries().filter(|entry| !inputs.contains(*entry)));
        states.0.append(&mut beside.0);
        states
    }

    fn entries(&self) -> impl Iterator<Item = &PathBuf> {
        let folders = self.0.values().filter_map(|seen| match &seen.state {
            State::Folder(entries) => Some(entries),
            _ => None,
        });
        folders.flatten()
    }

    fn of<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let poll = |path: &PathBuf| {
            let state = State::of(path);
            let hash = state.may_hide_a_write().then(|| hash(path));
            (path.clone(), Seen { state, hash })
        };
        Self(paths.into_iter().map(poll).collect())
    }

    /// Keeps only the states of `inputs`. Gives `None` if one of them was not recorded.
    pub fn narrowed(mut self, inputs: &Inputs) -> Option<Self> {
        self.0.retain(|path, _| inputs.contains(path));
        (self.0.len() == inputs.len()).then_some(self)
    }

    /// Waits until a file other than `output` has changed. Returns whether a build may be tried at once: files have only
    /// been rewritten, and none could pass for whole if it were cut short.
    pub fn wait(&mut self, output: &Path) -> bool {
        let is_self_closing = |path: &PathBuf| {
            path.is_file()
                && path.extension().is_some_and(|it| {
                    SELF_CLOSING.iter().any(|known| it.eq_ignore_ascii_case(known))
                })
        };
        loop {
            let started = Instant::now();
            let changed = self.changed(output);
            if !changed.is_empty() {
                return changed.iter().all(is_self_closing);
            }
            let interval = started.elapsed() * INTERVAL_PER_POLL;
            std::thread::sleep(interval.clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL));
        }
    }

    /// Waits until all the files but `output` have been left alone for a moment.
    pub fn wait_for_quiet(&self, output: &Path) {
        let inputs = Inputs::from_iter(self.0.keys().cloned());
        // Wait for new files too, which may be half-written inputs, but not for files that the build ignored, such as a log.
        let unread = BTreeSet::from_iter(self.entries().filter(|entry| !inputs.contains(*entry)));
        loop {
            let mut latest = Self::around(&inputs);
            latest.0.retain(|path, _| !unread.contains(path));
            std::thread::sleep(QUIET);
            if !latest.has_changed(output) {
                return;
            }
        }
    }

    fn has_changed(&mut self, output: &Path) -> bool {
        !self.changed(output).is_empty()
    }

    fn changed(&mut self, output: &Path) -> Vec<PathBuf> {
        let differs = |(path, seen): (&PathBuf, &mut Seen)| {
            let now = State::of(path);
            if let (State::Folder(old), State::Folder(new)) = (&seen.state, &now) {
                return old
                    .symmetric_difference(new)
                    .any(|entry| entry != output)
                    .then(|| path.clone());
            }
            let old_hash = seen.hash;
            seen.hash = old_hash.filter(|_| now.may_hide_a_write());
            (now != seen.state || old_hash.is_some_and(|old| old != hash(path)))
                .then(|| path.clone())
        };
        self.0.iter_mut().filter(|(path, _)| *path != output).filter_map(differs).collect()
    }
}

impl State {
    fn of(path: &Path) -> Self {
        let Ok(metadata) = path.metadata() else { return Self::Missing };
        if metadata.is_dir() {
            let entries = path.read_dir().into_iter().flatten().map_while(Result::ok);
            let shown = entries.filter(|it| {
                !matches!(it.file_name().as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..])
            });
            return Self::Folder(shown.map(|entry| entry.path()).collect());
        }
        // Opening a pipe to hash it would wait.
        if !metadata.is_file() {
            return Self::Missing;
        }
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            [metadata.ctime(), metadata.ctime_nsec()]
        };
        #[cfg(not(unix))]
        let changed = [0; 2];
        let number = precast_file::number(path, &metadata);
        Self::File { len: metadata.len(), modified: metadata.modified().ok(), number, changed }
    }

    /// Whether it is a file that was written so lately that another write could be given the same time.
    fn may_hide_a_write(&self) -> bool {
        let Self::File { modified: Some(time), .. } = self else { return false };
        time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < step_of(*time)
    }
}

/// The most that a drive which gave a file this time may round it by.
fn step_of(time: SystemTime) -> Duration {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    if since.is_ok_and(|since| since.subsec_nanos() == 0) { COARSEST_TIME } else { CLOCK_STEP }
}

fn hash(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Ok(mut file) = std::fs::File::open(path).map(BufReader::new) {
        while let Ok(bytes @ [_, ..]) = file.fill_buf() {
            hasher.write(bytes);
            let len = bytes.len();
            file.consume(len);
        }
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Whether `change` is noticed in a folder whose inputs are itself, `level` and the missing `later`.
    fn notices(change: impl FnOnce(&Path) -> std::io::Result<()>) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        ["level", "log"].iter().for_each(|name| fs::write(folder.join(name), "old").unwrap());
        // A file that has just been written would be compared by its bytes too.
        std::thread::sleep(CLOCK_STEP);
        let inputs = Inputs::from([folder.into(), folder.join("level"), folder.join("far/later")]);
        let mut states = FileStates::around(&inputs).narrowed(&inputs).unwrap();
        change(folder).unwrap();
        states.has_changed(&folder.join("output"))
    }

    #[test]
    fn only_a_change_that_a_build_could_read_is_noticed() {
        assert!(notices(|at| fs::write(at.join("level"), "longer")));
        assert!(notices(|at| fs::remove_file(at.join("level"))));
        assert!(notices(|at| fs::write(at.join("new"), "")));
        assert!(notices(|at| fs::create_dir(at.join("far"))));
        for name in ["log", ".swap", "~$units.xlsx", "output"] {
            assert!(!notices(|at| fs::write(at.join(name), "longer")), "{name}");
        }
    }

    #[test]
    fn another_file_of_the_same_length_and_time_is_noticed() {
        assert!(notices(|at| {
            fs::write(at.join(".copy"), "new")?;
            let copy = fs::File::options().write(true).open(at.join(".copy"))?;
            copy.set_modified(at.join("level").metadata()?.modified()?)?;
            fs::rename(at.join(".copy"), at.join("level"))
        }));
    }

    #[test]
    fn a_write_that_keeps_the_length_and_every_time_is_noticed_by_its_bytes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_owned();
        fs::write(&path, "old").unwrap();
        let old = hash(&path);
        let states = || {
            FileStates([(path.clone(), Seen { state: State::of(&path), hash: Some(old) })].into())
        };
        assert!(!states().has_changed(Path::new("")));
        fs::write(&path, "new").unwrap();
        assert!(states().has_changed(Path::new("")));
    }
}
