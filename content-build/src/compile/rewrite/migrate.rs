//! `precast migrate`: gives every level and object a UUID, once, and rewrites levels as World
//! record 2.

use std::io;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::manifest;
use super::manifest::{Entry, Manifest};
use super::world_record::{CompiledLevel, Object};
use crate::compile::assembled::Assembled;
use crate::compile::inputs::Inputs;
use crate::compile::level;
use crate::compile::level::LevelFormat;
use crate::diagnostics::{Code, Fault, Faults, Place, Span, quoted};
use crate::import::parse_level;
use crate::source::conventions::LEVEL_DEPTH;
use crate::source::{Rewrite, unreadable};

/// The bytes of the manifest, if there is one yet.
pub(crate) fn read_manifest(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let named = |error| unreadable(path, error);
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(file) if !file.is_file() => Err(named(io::Error::other("it is not a file"))),
        _ => std::fs::read(path).map(Some).map_err(named),
    }
}

/// A path with its links resolved, as far as it exists.
fn real_path(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve = |start: &Path| {
        let rest = whole.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.components().chain(rest.components()).collect())
    };
    whole.ancestors().find_map(resolve).unwrap_or_else(|| whole.clone())
}

/// The files to write, in the order to write them. The manifest is first, so that whenever a level has
/// a UUID the manifest has it too, and an interrupted run is finished by the next with the same UUIDs.
pub(crate) fn plan(
    inputs: &Inputs<'_>,
    assembled: &Assembled<'_>,
    (path, bytes): (&Path, Option<Vec<u8>>),
    faults: &mut Faults,
) -> Option<Vec<Rewrite>> {
    // The manifest may lie outside the content root, and is then named by its whole path.
    let whole = real_path(path);
    let inside = whole.strip_prefix(inputs.root.path("")).ok();
    let name = match inside {
        Some(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        None => dunce::simplified(&whole).to_string_lossy().into_owned(),
    };
    let gauge = inputs.root.gauge;
    if let Some(pattern) = inside.and_then(|_| inputs.root.pattern_for(&name)) {
        let message = format!("this pattern would read the manifest {} as content", quoted(&name));
        faults.error(|| {
            Fault::new(Code::ManifestMismatch, pattern, message)
                .help("keep the manifest in another folder")
        });
    }
    let existing = bytes.map(|bytes| parse_level(&name, bytes, manifest::DEPTH, gauge, faults));
    let existing = existing.transpose().ok()?;
    let mut manifest =
        existing.as_ref().map(|document| Manifest::read(document, faults)).unwrap_or_default();
    if faults.has_errors() {
        return None;
    }
    let given = manifest.places.len();
    // A level of a custom format, or one that is imported from an editor, is never rewritten.
    let records =
        (assembled.scope.first_level()..).zip(assembled.compiled_levels(&inputs.schema.model));
    let records = records.filter(|(_, it)| {
        it.outline.format != LevelFormat::Custom && it.outline.document.tile_data.is_none()
    });
    let mut levels =
        Vec::from_iter(records.map(|(ordinal, record)| (ordinal, record.objects(), record)));
    // Every existing UUID enters the manifest before any new one is generated.
    levels.iter().for_each(|(_, objects, record)| adopt(record, objects, &mut manifest, faults));

    let mut rewrites = Vec::new();
    for (ordinal, objects, record) in
        levels.iter_mut().filter(|_| !faults.has_errors()).collect::<Vec<_>>()
    {
        let name = &record.outline.document.source.name;
        let was_whole = record.outline.format == LevelFormat::Record2
            && record.outline.uuid.is_some()
            && objects.iter().all(|object| object.uuid.is_some())
            && !has_loose_links(record);
        let document = assign(name, objects, &mut manifest);
        if !was_whole {
            let text = record.text(Some(document), objects);
            verify(&text, *ordinal, record, assembled, faults);
            rewrites.push(Rewrite { name: name.clone(), path: inputs.root.path(name), text });
        }
    }
    if existing.is_none() || manifest.places.len() > given {
        rewrites.insert(0, Rewrite { name, path: path.into(), text: manifest.text() });
    }
    (!faults.has_errors()).then_some(rewrites)
}

/// Whether a link of a World record 2 names its target by label.
fn has_loose_links(record: &CompiledLevel<'_>) -> bool {
    let text = &record.outline.document.source.text;
    let is_uuid = |start: usize| {
        text.get(start + 1..start + 1 + uuid::fmt::Hyphenated::LENGTH)
            .is_some_and(|link| link.parse::<Uuid>().is_ok())
    };
    !record.decoded.link_spans.iter().all(|&(start, _)| is_uuid(start as usize))
}

/// Checks a World record 2 against the manifest, and adds the UUIDs that an editor has given.
fn adopt(
    record: &CompiledLevel<'_>,
    objects: &[Object],
    manifest: &mut Manifest,
    faults: &mut Faults,
) {
    let source = &record.outline.document.source;
    let root = record.outline.document.root();
    if record.outline.format != LevelFormat::Record2 {
        return;
    }
    // A record that has no UUID yet may have objects that do.
    let listed = manifest.documents.get(&source.name).map(|entry| entry.document);
    let uuid = record.outline.uuid.or(listed).unwrap_or_else(|| manifest.mint());
    let is_minted = record.outline.uuid.or(listed).is_none();
    let node = root.get("document").unwrap_or(root);
    let Manifest { documents, places } = manifest;
    let mut disagree = |span: Span, message: String, help: &str, given: &Option<Place>| {
        let fault = Fault::new(Code::ManifestMismatch, source.place(span), message).help(help);
        faults.error(|| match given {
            Some(given) => fault.related(given.clone(), "it is given here"),
            None => fault,
        });
    };
    const RESTORE: &str = "a UUID never changes; restore whichever file was edited";
    if let Some(given) = places.get(&uuid).filter(|_| listed.is_none() && !is_minted) {
        let message =
            format!("the manifest has this level's UUID, and not under {}", quoted(&source.name));
        let help = "if the file was moved, change its `path` in the manifest";
        return disagree(node.span(), message, help, given);
    }
    let entry = documents.entry(source.name.clone()).or_insert_with(|| {
        places.insert(uuid, Some(source.place(node.span())));
        Entry { document: uuid, objects: Default::default() }
    });
    if entry.document != uuid {
        let message = format!("the manifest gives this level the UUID `{}`", entry.document);
        return disagree(node.span(), message, RESTORE, &places[&entry.document]);
    }
    let own = foldhash::HashSet::from_iter(entry.objects.values().copied());
    let in_use =
        foldhash::HashSet::from_iter(objects.iter().filter_map(|object| Some(object.uuid?.0)));
    for object in objects {
        match (object.uuid, entry.objects.get(&object.label)) {
            (Some((uuid, span)), Some(given)) if uuid != *given => {
                let message =
                    format!("the manifest gives {} the UUID `{given}`", quoted(&object.label));
                let help = "if this is another object than the one that had the label, give it another label; otherwise restore whichever file was edited";
                disagree(span, message, help, &places[given]);
            }
            (None, Some(given)) if in_use.contains(given) => {
                let message = format!(
                    "the label {} once named another object, which has kept its UUID",
                    quoted(&object.label)
                );
                let help = "give the new object another label";
                disagree(object.span(), message, help, &places[given]);
            }
            // The manifest knows this UUID under an earlier label, which is allowed.
            (Some((uuid, _)), _) if own.contains(&uuid) => {}
            (Some((uuid, span)), _) => match places.get(&uuid) {
                Some(given) => disagree(
                    span,
                    format!("the UUID `{uuid}` belongs to something else"),
                    "remove it from the copy, write the links to it as labels, and run `migrate` again",
                    given,
                ),
                None => {
                    places.insert(uuid, Some(source.place(span)));
                    entry.objects.insert(object.label.clone(), uuid);
                }
            },
            (None, _) => {}
        }
    }
}

/// Gives a UUID to the level and each of its objects that lacks one: the manifest's, or else a new one.
fn assign(path: &str, objects: &mut [Object], manifest: &mut Manifest) -> Uuid {
    let known = manifest.documents.remove(path);
    let mut entry =
        known.unwrap_or_else(|| Entry { document: manifest.mint(), objects: Default::default() });
    for object in objects.iter_mut().filter(|object| object.uuid.is_none()) {
        let uuid = entry.objects.entry(object.label.clone()).or_insert_with(|| manifest.mint());
        object.uuid = Some((*uuid, Span::default()));
    }
    manifest.documents.entry(path.into()).or_insert(entry).document
}

/// Compiles the rewritten text, and reports a fault unless it gives exactly the level that the old
/// text did.
fn verify(
    text: &str,
    ordinal: usize,
    record: &CompiledLevel<'_>,
    assembled: &Assembled<'_>,
    faults: &mut Faults,
) {
    let scope = &assembled.scope;
    let source = &record.outline.document.source;
    let mut own = faults.fork();

    let document = parse_level(&source.name, text.into(), LEVEL_DEPTH, scope.gauge, &mut own);
    let checksum = document.ok().map(|document| {
        let (outline, entity_index) = level::outline(&document, scope, &mut own);
        level::decode(&outline, &entity_index, ordinal, scope, &Default::default(), &mut own)
            .checksum
    });
    let start = source.place(record.outline.document.root().span().first_byte());
    if own.has_errors() {
        faults.merge(
            own.moved_to(&start).prefixed("as a World record 2, this level would be refused"),
        );
    } else if checksum != Some(record.decoded.checksum) {
        faults.error(|| {
            let message = "as a World record 2, this level would not be the same";
            Fault::new(Code::InvalidSchema, start, message).help(
                "in a record, an entity with a `settings` or `collision` component is no entity",
            )
        });
    }
}
