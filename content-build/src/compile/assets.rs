//! The asset manifest, and the files that it names.

use std::collections::{BTreeMap, BTreeSet};

use precast_core::catalog::Catalog;
use precast_core::model::Model;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{AssetEntry, NONE, Names};

use super::parallel::in_parallel;
use super::project::pixels_per_unit;
use super::schema::LoadedSchema;
use crate::decode::{NameSet, Noun, UnreadNames, text_order};
use crate::diagnostics::{Code, Expansion, Fault, Faults, Place, quoted};
use crate::import::NamedFile;
use crate::source::{Document, JsonType, Node, Reader, Root, UnusableFile};

/// The keys of a manifest entry, in canonical order.
pub(crate) const KEYS: [&str; 5] = ["file", "kind", "optional", "placeholder", "pixels_per_unit"];

/// Every asset, in key order. For a layer, only `keys` has the base's too.
pub(crate) struct Assets {
    pub keys: NameSet,
    pub entries: Vec<AssetEntry>,
    pub files: Vec<Option<Sealed>>,
    /// The key of the first asset in each file, by the file's name.
    pub names: BTreeMap<String, String>,
}

struct Declared<'a> {
    entry: AssetEntry,
    place: Place,
    /// Whether the entry's fields had no faults.
    sound: bool,
    file: Option<NamedFile>,
    placeholder: Option<Node<'a>>,
}

impl Declared<'_> {
    fn new(key: &str, kind: &str, place: Place) -> Self {
        let entry = AssetEntry {
            key: key.into(),
            kind: kind.into(),
            blob: NONE,
            optional: false,
            placeholder: NONE,
            pixels_per_unit: 0.0,
        };
        Self { entry, place, sound: true, file: None, placeholder: None }
    }
}

pub(crate) fn read(
    manifest: Option<&Result<Document, UnusableFile>>,
    schema: &LoadedSchema,
    base: Option<&Catalog>,
    root: &Root<'_>,
    expansion: &Expansion,
    faults: &mut Faults,
) -> Assets {
    let mut declared =
        base.map_or_else(|| from_host(&schema.model, &schema.document), |_| Vec::new());
    let mut unread = UnreadNames::default();
    match manifest {
        Some(Ok(document)) => {
            let mut reader = Reader::new(&document.source, faults);
            let listed =
                reader.entries(document.root()).into_iter().filter(|(key, _)| key != "$schema");
            declared.extend(listed.map(|(_, node)| declare(node, &mut reader, root)));
            if document.root().json_type() != JsonType::Object {
                unread.add_words(&document.source.text);
            }
        }
        Some(Err(unusable)) => unread.add_file(unusable),
        None => {}
    }
    let own = BTreeSet::from_iter(declared.iter().map(|asset| asset.entry.key.clone()));
    // A layer's placeholders may be the base's assets.
    for asset in
        base.into_iter().flat_map(Catalog::assets).filter(|asset| !own.contains(asset.key()))
    {
        let place = schema.document.source.place(Default::default());
        let mut known = Declared::new(asset.key(), asset.kind(), place);
        known.entry.optional = asset.is_optional();
        declared.push(known);
    }
    let mut authored = Names::default();
    declared.iter().for_each(|asset| authored.push(&asset.entry.key));
    let place = |index: usize| declared[index].place.clone();
    let keys =
        NameSet::new(&authored, &text_order(&authored), unread, Noun::AssetKey, place, faults);
    declared.sort_by(|a, b| a.entry.key.cmp(&b.entry.key));

    let files = load_all(&declared, root, expansion, faults);
    if let Some(Ok(document)) = manifest {
        for index in 0..declared.len() {
            let placeholder =
                placeholder(&declared, index, &keys, &mut Reader::new(&document.source, faults));
            declared[index].entry.placeholder = placeholder.unwrap_or(NONE);
        }
    }
    let names = declared
        .iter()
        .rev()
        .filter_map(|asset| Some((asset.file.as_ref()?.name.clone(), asset.entry.key.clone())))
        .collect();
    let all = declared.into_iter().map(|asset| asset.entry).zip(files);
    let (entries, files) = all.filter(|(entry, _)| own.contains(&entry.key)).unzip();
    Assets { keys, names, entries, files }
}

/// The assets that the schema says the host provides, which have no file.
fn from_host<'a>(model: &Model, document: &Document) -> Vec<Declared<'a>> {
    let root = document.root();
    let declare = |asset: &precast_core::schema::HostAsset| {
        let mut ids = root.items_at("assets").filter_map(|asset| asset.get("id"));
        let id = ids.find(|id| id.string().as_deref() == Some(&asset.name.id)).unwrap_or(root);
        Declared::new(&asset.name.id, &asset.kind, document.source.place(id.span()))
    };
    model.schema().assets.iter().map(declare).collect()
}

fn declare<'a>(node: Node<'a>, reader: &mut Reader<'_>, root: &Root<'_>) -> Declared<'a> {
    let key = reader.key(node.key()).unwrap_or_default();
    let mark = reader.faults.mark();
    let [file, kind, optional, placeholder, pixels] = match node.json_type() {
        JsonType::Object => reader.fields(node, KEYS, 1),
        _ => [reader.expect(node, JsonType::String, "a path or an object"), None, None, None, None],
    };
    let kind = kind.and_then(|kind| reader.string(kind, "a string")).unwrap_or_default();
    let mut asset = Declared::new(&key, &kind, reader.source.place(node.key().span()));
    asset.placeholder = placeholder;
    // After a fault that may have hidden `optional`, the asset counts as optional, so that no
    // further fault follows from the guess.
    asset.entry.optional = optional
        .and_then(|optional| reader.boolean(optional))
        .unwrap_or(reader.faults.mark() != mark);
    asset.sound = reader.faults.mark() == mark;
    asset.entry.pixels_per_unit =
        pixels.and_then(|node| pixels_per_unit(node, reader)).unwrap_or(0.0);
    asset.file = file.and_then(|file| {
        let written = reader.string(file, "a path, as a string")?;
        let place = reader.source.place(file.span());
        Some(NamedFile { name: root.name(&written, &place, reader.faults)?, place })
    });
    asset
}

/// Reads each asset's file. A file that several keys name is stored once for each, so its copies
/// count as expansion.
fn load_all(
    declared: &[Declared<'_>],
    root: &Root<'_>,
    expansion: &Expansion,
    faults: &mut Faults,
) -> Vec<Option<Sealed>> {
    let mut seen = BTreeMap::new();
    let first_uses = Vec::from_iter(declared.iter().enumerate().map(|(index, asset)| {
        let file = asset.file.as_ref().map(|file| root.identity(&file.name));
        file.map_or(index, |file| *seen.entry(file).or_insert(index))
    }));
    let mut files = in_parallel(declared, root.gauge, faults, |index, asset, faults| {
        if first_uses[index] == index { load(asset, root, faults) } else { None }
    });
    expansion.add_source(files.iter().flatten().map(Sealed::size).sum());
    for (index, asset) in declared.iter().enumerate().filter(|&(at, _)| first_uses[at] != at) {
        expansion.spend(files[first_uses[index]].as_ref().map_or(0, Sealed::size));
        if expansion.check(root.gauge, "one more key for this file", &asset.place, faults) {
            files[index] = load(asset, root, faults);
        }
    }
    files
}

fn load(asset: &Declared<'_>, root: &Root<'_>, faults: &mut Faults) -> Option<Sealed> {
    let NamedFile { name, place } = asset.file.as_ref()?;
    let missing = || root.not_found(Code::MissingAsset, name, place.clone());
    match root.read(name) {
        Ok(Some(bytes)) => return Some(Sealed::raw(bytes)),
        Ok(None) if asset.entry.optional => faults.warning(missing),
        Ok(None) => faults.error(missing),
        Err(fault) => faults.error(|| *fault),
    }
    None
}

fn placeholder(
    declared: &[Declared<'_>],
    index: usize,
    keys: &NameSet,
    reader: &mut Reader<'_>,
) -> Option<u32> {
    let own = &declared[index].entry;
    let node = declared[index].placeholder?;
    let key = reader.string(node, "an asset's key, as a string")?;
    let Some(found) = keys.find(&key) else {
        return reader.refuse(node.span(), |place| {
            Fault::new(Code::MissingAsset, place, format!("unknown asset {}", quoted(&key)))
                .help(keys.help(&key).unwrap_or_default())
        });
    };
    let other = &declared[found as usize].entry;
    let (message, help) = if !own.optional {
        let help = "add `\"optional\": true`, or remove the placeholder";
        ("only an optional asset has a placeholder", help)
    } else if other.optional && declared[found as usize].sound {
        ("this placeholder is optional itself", "name an asset that is always there")
    } else if !own.kind.is_empty() && !other.kind.is_empty() && own.kind != other.kind {
        ("this placeholder is of another kind", "name an asset of the same kind")
    } else {
        return Some(found);
    };
    reader.fail(node.span(), Code::IncompatibleReference, message, help)
}
