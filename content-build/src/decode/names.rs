//! Symbol tables: the names that references can use, with suggestions for those that are not found.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashSet;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use precast_core::pack::blobs::Names;
use rayon::slice::ParallelSliceMut;

use crate::diagnostics::{Code, Fault, Faults, Place, Span, nearest_help, quoted};
use crate::source::{UnusableFile, is_slug};

/// Above this many names, a suggestion looks only at likely ones, so that its cost is bounded.
const FEW: usize = 256;

/// Names that might be defined in content that could not be read. A reference to one is not
/// reported, since fixing the first fault may fix the reference too.
#[derive(Clone, Default)]
pub(crate) struct UnreadNames {
    /// Whether any name at all might be defined there.
    everything: bool,
    words: HashSet<Box<str>>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.:-".contains(c));
    words.map(|word| word.trim_start_matches(':')).filter(|word| (1..=64).contains(&word.len()))
}

impl UnreadNames {
    /// Adds each word of some unreadable text that could be a name.
    pub fn add_words(&mut self, text: &str) {
        for word in words(text) {
            self.everything |= self.words.len() >= 1 << 20;
            if self.everything {
                return;
            }
            if !self.words.contains(word) {
                self.words.insert(word.into());
            }
        }
    }

    pub fn add_file(&mut self, UnusableFile(source): &UnusableFile) {
        match source.as_ref().filter(|source| !source.text.trim().is_empty()) {
            Some(source) => {
                self.add_words(&source.text);
                // A file that is cut short may have lost its id, which is often its name.
                self.add_words(&source.name.replace('.', " "));
            }
            None => self.everything = true,
        }
    }

    pub fn may_include(&self, name: &str) -> bool {
        // A definition's key may be several words.
        let is_spelt =
            || !self.words.is_empty() && words(name).all(|word| self.words.contains(word));
        self.everything || self.words.contains(name) || is_spelt()
    }
}

/// What the names in a set identify, for the message about a duplicate.
#[derive(Clone, Copy)]
pub(crate) enum Noun {
    Id,
    /// The id or label of an object in a World record.
    Label,
    LevelId,
    Key,
    AssetKey,
}

impl Noun {
    fn word(self) -> &'static str {
        match self {
            Self::Id | Self::Label => "id",
            Self::LevelId => "level id",
            Self::Key => "key",
            Self::AssetKey => "asset key",
        }
    }

    fn is_slug(self) -> bool {
        matches!(self, Self::Id | Self::LevelId)
    }
}

/// An entry of the hash table. It holds the start of its name, so that finding a short name costs
/// one cache miss.
#[derive(Clone, Copy)]
struct Entry {
    head: [u8; HEAD],
    name: Span,
    ordinal: u32,
}

const HEAD: usize = 16;

/// The first bytes of a name, and then zeros.
#[inline]
fn head(name: &str) -> [u8; HEAD] {
    let mut bytes = [0; HEAD];
    let len = name.len().min(HEAD);
    bytes[..len].copy_from_slice(&name.as_bytes()[..len]);
    bytes
}

/// Numbered names, with a hash table to find a name's number. The table's order affects no result.
#[derive(Default)]
pub(crate) struct NameSet {
    pub names: Names,
    table: HashTable<Entry>,
    hasher: RandomState,
    pub unread: UnreadNames,
    /// Names that exist but cannot be referred to, and the help that says why.
    pub excluded: Vec<(Names, &'static str)>,
    /// For each name, whether `find` has returned it. It is empty until `take_used` starts the
    /// tracking.
    found: Vec<AtomicBool>,
}

/// The indexes of the names, sorted by name. Of equal names, the earlier stays first.
pub(crate) fn text_order(names: &Names) -> Vec<u32> {
    // Sorting by a prefix saves following a pointer for most comparisons.
    let prefix = |name: &str| {
        let head = u128::from_be_bytes(head(name));
        [(head >> 64) as u64, head as u64]
    };
    let mut keyed: Vec<_> =
        (0..names.ends.len()).map(|index| (prefix(names.get(index)), index as u32)).collect();
    let whole = |index: u32| (names.get(index as usize), index);
    keyed.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| whole(a.1).cmp(&whole(b.1))));
    keyed.into_iter().map(|(_, index)| index).collect()
}

impl NameSet {
    /// Numbers the `authored` names in `order`, and reports duplicates. `place` gives the place of
    /// the authored name with an index.
    pub fn new(
        authored: &Names,
        order: &[u32],
        unread: UnreadNames,
        noun: Noun,
        place: impl Fn(usize) -> Place,
        faults: &mut Faults,
    ) -> Self {
        let names = Names {
            text: String::with_capacity(authored.text.len()),
            ends: Vec::with_capacity(order.len()),
        };
        let mut set =
            Self { names, table: HashTable::with_capacity(order.len()), unread, ..Self::default() };
        let mut first = None;
        for &index in order {
            let name = authored.get(index as usize);
            set.names.push(name);
            // A valid id here is in lower case, so a reference may well use the corrected form of
            // an invalid one.
            if noun.is_slug() && !is_slug(name) {
                set.unread.add_words(&name.to_ascii_lowercase().replace([' ', '_'], "-"));
            }
            match first.filter(|&first| authored.get(first) == name) {
                // A missing id has already been reported.
                Some(_) if name.is_empty() => {}
                Some(first) => {
                    faults.error(|| duplicate(noun, name, place(index as usize), place(first)))
                }
                None => {
                    first = Some(index as usize);
                    set.enter_last();
                }
            }
        }
        set
    }

    /// Numbers distinct names in the order given. An empty name takes a number and cannot be found.
    pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>, unread: UnreadNames) -> Self {
        let mut set = Self { unread, ..Self::default() };
        for name in names {
            set.names.push(name.as_ref());
            if !name.as_ref().is_empty() {
                set.enter_last();
            }
        }
        set
    }

    #[inline]
    fn enter_last(&mut self) {
        let ordinal = self.len() - 1;
        let end = self.names.text.len();
        let name = Span::new(end - self.names.get(ordinal).len(), end);
        let entry = Entry { head: head(name.of(&self.names.text)), name, ordinal: ordinal as u32 };
        let hash = |entry: &Entry| self.hasher.hash_one(entry.name.of(&self.names.text));
        self.table.insert_unique(hash(&entry), entry, hash);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter()
    }

    /// The numbers of the names that `find` has returned since the last call. The first call starts
    /// the tracking.
    pub fn take_used(&mut self) -> Vec<u32> {
        let fresh = (0..self.len()).map(|_| AtomicBool::new(false)).collect();
        let found =
            std::mem::replace(&mut self.found, fresh).into_iter().map(AtomicBool::into_inner);
        found.zip(0..).filter_map(|(found, ordinal)| found.then_some(ordinal)).collect()
    }

    pub fn len(&self) -> usize {
        self.names.ends.len()
    }

    #[inline]
    fn ordinal(&self, name: &str) -> Option<u32> {
        let wanted = (head(name), name.len());
        let found = self.table.find(self.hasher.hash_one(name), |entry| {
            (entry.head, (entry.name.end - entry.name.start) as usize) == wanted
                && (name.len() <= HEAD || entry.name.of(&self.names.text) == name)
        });
        Some(found.filter(|_| !name.is_empty())?.ordinal)
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        let ordinal = self.ordinal(name)?;
        // Reading first keeps threads from fighting over the cache line.
        if let Some(flag) =
            self.found.get(ordinal as usize).filter(|flag| !flag.load(Ordering::Relaxed))
        {
            flag.store(true, Ordering::Relaxed);
        }
        Some(ordinal)
    }

    /// Help for a name that is not here, unless there are no names to offer.
    pub fn help(&self, name: &str) -> Option<String> {
        let mut excluded = self.excluded.iter();
        let why = excluded.find(|(names, _)| names.iter().any(|known| known == name));
        why.map(|(_, why)| (*why).into())
            .or_else(|| (self.len() > 0).then(|| self.suggestion(name)))
    }

    /// Notes names that exist but cannot be referred to, with the help that says why.
    pub fn exclude<'n>(&mut self, names: impl Iterator<Item = &'n str>, why: &'static str) {
        let mut excluded = Names::default();
        names.for_each(|name| excluded.push(name));
        self.excluded.push((excluded, why));
    }

    fn suggestion(&self, name: &str) -> String {
        let ordinals: Vec<_> =
            if self.len() <= FEW { (0..self.len()).collect() } else { self.likely(name) };
        let known = ordinals.into_iter().map(|ordinal| self.names.get(ordinal));
        nearest_help(name, known.filter(|known| !known.is_empty()))
    }

    /// The names one edit away, and those that would sort beside this one.
    fn likely(&self, name: &str) -> Vec<usize> {
        let ends = &self.names.ends;
        let at = ends.partition_point(|end| {
            self.names.get(ends.element_offset(end).unwrap_or_default()) < name
        });
        let mut likely: Vec<_> = (at.saturating_sub(16)..self.len().min(at + 16)).collect();
        let mut consider = |parts: &[&str]| {
            likely.extend(self.ordinal(&parts.concat()).map(|ordinal| ordinal as usize))
        };
        if name.is_ascii() && name.len() <= 65 {
            consider(&[&name.to_lowercase()]);
            for split in 0..=name.len() {
                let (head, tail) = name.split_at(split);
                let [first, second] = [0..1, 1..2].map(|range| tail.get(range).unwrap_or_default());
                let rest = &tail[first.len()..];
                consider(&[head, rest]);
                consider(&[head, second, first, &rest[second.len()..]]);
                for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-"
                    .split_inclusive(|_| true)
                {
                    consider(&[head, letter, tail]);
                    consider(&[head, letter, rest]);
                }
            }
        }
        likely
    }
}

pub(crate) fn duplicate(noun: Noun, name: &str, place: Place, first: Place) -> Fault {
    // The place of a level that takes its id from its file's name is the opening brace.
    let is_named_by_project =
        |place: &Place| place.source.origins.is_some() || place.span.of(&place.source.text) == "{";
    let has_no_own_id = is_named_by_project(&place) || is_named_by_project(&first);
    let message = format!("the {} {} is used twice", noun.word(), quoted(name));
    let help = match noun {
        Noun::LevelId if has_no_own_id => {
            "in precast.json, give the newer file a `prefix`, or have `level_root` name maps by their whole paths"
        }
        _ => "give one of them another",
    };
    Fault::new(Code::DuplicateId, place, message).help(help).related(first, "it is also used here")
}
