//! Reads `precast.json`.

use precast_core::model::Floats;
use precast_core::schema::Range;

use super::listing::{Files, Finder, Listing};
use crate::decode::floats;
use crate::diagnostics::{Code, Fault, Faults, Limit, Limits, Place, nearest_help, quoted};
use crate::import::NamedFile;
use crate::source::conventions::{LevelNaming, PROJECT_FILE};
use crate::source::{Document, JsonType, Node, Reader, Root, parse_integer};

/// The keys of `precast.json`, in canonical order. The first three are required, but a layer has
/// `extends` in place of `schema`.
pub(crate) const KEYS: [&str; 13] = [
    "version",
    "id",
    "schema",
    "extends",
    "start",
    "levels",
    "level_root",
    "tiled_project",
    "pixels_per_unit",
    "assets",
    "definitions",
    "renames",
    "limits",
];

pub(crate) struct Project<'a> {
    pub document: &'a Document,
    pub id: String,
    pub schema: Option<NamedFile>,
    pub extends: Option<Node<'a>>,
    pub start: Option<Node<'a>>,
    pub pixels_per_unit: Option<f64>,
    pub levels: Files,
    pub level_root: Option<String>,
    pub tiled_project: Option<NamedFile>,
    /// The asset manifest. It is `Some(None)` when its path has a fault.
    pub assets: Option<Option<NamedFile>>,
    /// Each table's key in the project, and its files.
    pub definitions: Vec<(Node<'a>, Files)>,
    pub renames: Option<Node<'a>>,
    /// Whether a top-level key had a fault, in which case any list above may be incomplete.
    pub has_bad_keys: bool,
}

impl<'a> Project<'a> {
    pub fn read(document: &'a Document, root: &Root<'_>, faults: &mut Faults) -> Option<Self> {
        let mut reader = Reader::new(&document.source, faults);
        let top = reader
            .expect(document.root(), JsonType::Object, "an object")
            .filter(|&top| reader.version(top, "project"))?;
        let mark = reader.faults.mark();
        let [
            _,
            id,
            schema,
            extends,
            start,
            levels,
            level_root,
            tiled_project,
            pixels,
            assets,
            definitions,
            renames,
            _,
        ] = reader.top_fields(top, KEYS, if top.get("extends").is_some() { 2 } else { 3 });
        let has_bad_keys = reader.faults.mark() != mark
            || definitions.is_some_and(|tables| tables.json_type() != JsonType::Object);

        if let Some(schema) = schema.filter(|_| extends.is_some()) {
            let message = "a layer has no schema of its own";
            let help = "remove it; the base pack holds the schema";
            reader.error(schema.key().span(), Code::UnknownField, message, help);
        }
        limits(top, &mut reader);
        let pixels_per_unit =
            pixels.and_then(|node| pixels_per_unit(node, &mut reader)).map(f64::from);

        let mut finder = Finder { reader, root, special: vec![PROJECT_FILE.to_owned()] };
        let schema = schema.and_then(|node| finder.single(node));
        let assets = assets.map(|node| finder.single(node));
        let tiled_project = tiled_project.and_then(|node| finder.single(node));
        let level_root = level_root.and_then(|node| finder.folder(node));
        let tables = definitions.map(|node| finder.reader.entries(node)).unwrap_or_default();
        Some(Self {
            id: id.and_then(|id| finder.reader.key(id)).unwrap_or_default().into_owned(),
            levels: levels.map(|list| finder.files(list, Listing::Levels)).unwrap_or_default(),
            definitions: tables
                .into_iter()
                .map(|(_, list)| (list.key(), finder.files(list, Listing::Definitions)))
                .collect(),
            document,
            schema,
            extends,
            start,
            level_root,
            tiled_project,
            pixels_per_unit,
            assets,
            renames,
            has_bad_keys,
        })
    }

    /// Where faults of the whole project are reported: at `extends`, or else the start of the file.
    pub fn place(&self) -> Place {
        self.document.source.place(self.extends.map(Node::span).unwrap_or_default())
    }

    /// How the levels of a listed file get their ids.
    pub fn naming(&self, file: &str) -> LevelNaming {
        let prefix = self.levels.prefixes.get(file).cloned().unwrap_or_default();
        LevelNaming { root: self.level_root.clone(), prefix }
    }
}

/// Reads the limits that a project sets. A layer may come from anyone, so it may set none.
pub(crate) fn limits(top: Node<'_>, reader: &mut Reader<'_>) -> Limits {
    let mut limits = Limits::default();
    let names = || Limit::ALL.iter().map(|limit| limit.name());
    let Some(written) = top.get("limits") else { return limits };
    if top.get("extends").is_some() {
        let help = "whoever compiles it can, with `--limit`";
        reader.error(written.key().span(), Code::UnknownField, "a layer sets no limits", help);
        return limits;
    }
    for (name, node) in reader.entries(written) {
        let Some(&limit) = Limit::ALL.iter().find(|limit| limit.name() == name) else {
            reader.report(node.key().span(), |place| {
                Fault::new(Code::UnknownField, place, format!("unknown limit {}", quoted(&name)))
                    .help(nearest_help(&name, names()))
            });
            continue;
        };
        let Some(node) = reader.expect(node, JsonType::Number, "an integer") else { continue };
        let value = parse_integer(node.raw()).ok().and_then(|value| usize::try_from(value).ok());
        match value.filter(|value| (1..=limit.most()).contains(value)) {
            Some(value) => limits = limits.with(limit, value),
            None => {
                let message = format!("this limit is an integer from 1 to {}", limit.most());
                reader.error(node.span(), Code::OutOfRange, &message, "");
            }
        }
    }
    limits
}

pub(super) fn pixels_per_unit(node: Node<'_>, reader: &mut Reader<'_>) -> Option<f32> {
    let positive = Floats::new(1, 32, &Range { above: Some(0.into()), ..Range::default() });

    floats(reader, &positive, node).map(|[pixels, ..]| pixels as f32)
}
