//! Reads the lists of files in `precast.json`, and finds what they match.

use std::collections::BTreeMap;

use crate::decode::choice;
use crate::diagnostics::{Code, Place, quoted};
use crate::import::{NamedFile, is_spreadsheet, is_workbook};
use crate::source::{JsonType, Node, Reader, Root};

/// The keys of an entry under `definitions`, in canonical order.
pub(crate) const ENTRY_KEYS: [&str; 4] = ["files", "at", "key", "sheet"];

/// What the keys of a file's records are.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Keyed {
    #[default]
    Inside,
    ByMember,
    ByFile,
}

/// Where in a file a table's records are.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Selection {
    /// A JSON pointer.
    pub at: Vec<String>,
    pub keyed: Keyed,
    pub sheet: Option<String>,
}

/// The files that one list of paths and patterns matches.
#[derive(Default)]
pub(crate) struct Files {
    /// Each file's name and where its records are, with the place that lists it.
    pub found: BTreeMap<(String, Selection), Place>,
    /// The prefix for the ids of a file's levels, by the file's name.
    pub prefixes: BTreeMap<String, String>,
    /// Whether a fault may have hidden some files.
    pub incomplete: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Listing {
    Levels,
    Definitions,
}

pub(super) struct Finder<'a> {
    pub reader: Reader<'a>,
    pub root: &'a Root<'a>,
    /// Files with a role of their own, which no wildcard matches.
    pub special: Vec<String>,
}

impl Finder<'_> {
    pub fn single(&mut self, node: Node<'_>) -> Option<NamedFile> {
        let written = self.reader.string(node, "a path, as a string")?;
        let place = self.reader.source.place(node.span());
        let name = self.root.name(&written, &place, self.reader.faults)?;
        self.special.push(name.clone());
        Some(NamedFile { name, place })
    }

    /// Reads `level_root`. The folder must exist, since a typo in its name would rename every
    /// level.
    pub fn folder(&mut self, node: Node<'_>) -> Option<String> {
        let written = self.reader.string(node, "a folder, as a string")?;
        let place = self.reader.source.place(node.span());
        let name = self.root.name(&written, &place, self.reader.faults)?;
        if !self.root.has_folder(&name) {
            let message = format!("there is no folder {}", quoted(&name));
            self.reader.error(node.span(), Code::MissingFile, &message, "");
        }
        Some(name)
    }

    pub fn files(&mut self, list: Node<'_>, listing: Listing) -> Files {
        let mut files = Files::default();
        let mark = self.reader.faults.mark();
        for item in self.reader.items(list) {
            let before = self.reader.faults.mark();
            let (pattern, options, prefix) = match (item.json_type(), listing) {
                (JsonType::Object, Listing::Definitions) => {
                    let [pattern, options @ ..] = self.reader.fields(item, ENTRY_KEYS, 1);
                    (pattern, options, None)
                }
                (JsonType::Object, Listing::Levels) => {
                    let [pattern, prefix] = self.reader.fields(item, ["files", "prefix"], 1);
                    (pattern, [None; 3], prefix.and_then(|prefix| self.reader.key(prefix)))
                }
                _ => (Some(item), [None; 3], None),
            };
            let selection = self.selection(options);
            let Some(pattern) = pattern.filter(|_| self.reader.faults.mark() == before) else {
                continue;
            };
            let Some(written) = self.reader.string(pattern, "a path or pattern, as a string")
            else {
                continue;
            };
            let place = self.reader.source.place(pattern.span());
            let names = self.root.find(&written, &place, self.reader.faults).into_iter().flatten();
            for name in Vec::from_iter(
                names.filter(|name| *name == written || !self.special.contains(name)),
            ) {
                if !self.suits(&name, options) {
                    break;
                }
                if let Some(prefix) = &prefix {
                    files.prefixes.entry(name.clone()).or_insert_with(|| prefix.to_string());
                }
                files.found.entry((name, selection.clone())).or_insert_with(|| place.clone());
            }
        }
        Files { incomplete: self.reader.faults.mark() != mark, ..files }
    }

    fn selection(&mut self, [at, key, sheet]: [Option<Node<'_>>; 3]) -> Selection {
        let keyed =
            key.and_then(|key| choice(&mut self.reader, ["member", "file"].into_iter(), key));
        Selection {
            at: at.and_then(|at| self.pointer(at)).unwrap_or_default(),
            keyed: keyed.map_or(Keyed::Inside, |at| [Keyed::ByMember, Keyed::ByFile][at]),
            sheet: sheet.and_then(|sheet| {
                Some(self.reader.string(sheet, "a sheet's name, as a string")?.into())
            }),
        }
    }

    /// Reports an option that means nothing for a file of this name.
    fn suits(&mut self, name: &str, [at, key, sheet]: [Option<Node<'_>>; 3]) -> bool {
        let for_json = at.or(key).filter(|_| is_spreadsheet(name)).map(|it| (it, "JSON"));
        let misfit = for_json.or(sheet.filter(|_| !is_workbook(name)).map(|it| (it, "a workbook")));
        let Some((option, sort)) = misfit else { return true };
        let message = format!("this is for {sort}, which {} is not", quoted(name));
        self.reader.error(
            option.key().span(),
            Code::UnknownField,
            &message,
            "list that file without it",
        );
        false
    }

    fn pointer(&mut self, node: Node<'_>) -> Option<Vec<String>> {
        let pointer = self.reader.string(node, "a JSON pointer, as a string")?;
        if !pointer.is_empty() && !pointer.starts_with('/') {
            let message = "a JSON pointer starts with `/`";
            let help = format!("write `/{pointer}`");
            return self.reader.fail(node.span(), Code::WrongType, message, &help);
        }
        let steps = pointer.split('/').skip(1);
        Some(steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
    }
}
