//! Finds each level's id before any level is outlined, and checks that ids and UUIDs are unique.

use precast_core::model::Model;
use precast_core::pack::blobs::Names;
use precast_core::schema::is_key;
use uuid::Uuid;

use super::format::LevelFormat;
use super::outline::LevelOutline;
use super::{custom, role_objects};
use crate::decode::{NameSet, Noun, UnreadNames, text_order};
use crate::diagnostics::{Code, Fault, Faults, Place, Span, quoted};
use crate::source::{Document, JsonType, Reader, UnusableFile};

/// The ids and documents of the levels that can be decoded, in id order. Those that are `cached` have no document.
/// `incomplete` says that a fault may have hidden some files.
pub(crate) fn collect_ids<'a>(
    documents: impl Iterator<Item = &'a Result<Document, UnusableFile>>,
    cached: Vec<&str>,
    incomplete: bool,
    model: &Model,
    faults: &mut Faults,
) -> (NameSet, Vec<Option<&'a Document>>) {
    let mut levels = Vec::new();
    let mut ids = Names::default();
    let mut unread = UnreadNames::default();
    if incomplete {
        unread.add_file(&UnusableFile(None));
    }
    for document in documents {
        let Ok(document) = document.as_ref().inspect_err(|unusable| unread.add_file(unusable))
        else {
            continue;
        };
        let mut reader = Reader::new(&document.source, faults);
        let id = is_readable(document, model, &mut reader)
            .then(|| level_id(document, model, &mut reader));
        if id.as_ref().is_none_or(|(id, _)| id.is_empty()) {
            unread.add_file(&UnusableFile(Some(document.source.clone())));
        }
        if let Some((id, span)) = id {
            ids.push(&id);
            levels.push((document, span));
        }
    }
    cached.iter().for_each(|id| ids.push(id));
    let order = text_order(&ids);
    let place =
        |index: usize| levels.get(index).map_or(Place::of_file(""), |it| it.0.source.place(it.1));
    let names = NameSet::new(&ids, &order, unread, Noun::LevelId, place, faults);
    (names, order.iter().map(|&index| Some(levels.get(index as usize)?.0)).collect())
}

/// Whether a level is an object of a version that this build reads.
pub(crate) fn is_readable(document: &Document, model: &Model, reader: &mut Reader<'_>) -> bool {
    let format = LevelFormat::of(document, model);
    let (what, newest) =
        if format == LevelFormat::Level { ("level", 1) } else { ("World record", 2) };
    let root = reader.expect(document.root(), JsonType::Object, "a level, as an object");
    root.is_some_and(|root| {
        format == LevelFormat::Custom || reader.version_up_to(root, what, newest)
    })
}

/// A level's id, or `""`, and where that is written.
pub(crate) fn level_id(
    document: &Document,
    model: &Model,
    reader: &mut Reader<'_>,
) -> (String, Span) {
    let root = document.root();
    let format = LevelFormat::of(document, model);
    if matches!(format, LevelFormat::Level | LevelFormat::Custom) {
        let node = match format {
            LevelFormat::Custom => custom::id(document, model),
            _ => root.get("id"),
        };
        let id = node.and_then(|node| node.string()).unwrap_or_default();
        return (id.into(), node.unwrap_or(root).span());
    }
    let (id, span) = role_objects::level_id(document, model);
    if span.start == root.span().start && !is_key(&id) {
        let message = format!(
            "this level takes its id from its file's name, and {} is not a valid id",
            quoted(&id)
        );
        let help = "start the name with 1 to 64 letters, digits, `_`, `:` and `-`, or give the level an object with its settings";
        reader.error(span, Code::InvalidId, &message, help);
    }
    (id, span)
}

/// Reports each level that has the UUID of an earlier one. `cached` has those of the levels with no outline, or zeros.
pub(crate) fn check_documents<'a>(
    cached: impl Iterator<Item = [u8; 16]>,
    outlines: impl Iterator<Item = &'a LevelOutline<'a>>,
    faults: &mut Faults,
) {
    let cached = cached
        .map(Uuid::from_bytes)
        .filter(|uuid| !uuid.is_nil())
        .map(|uuid| (uuid, Place::of_file("")));
    let outlined =
        outlines.filter_map(|it| Some((it.uuid?, it.document.source.place(it.uuid_span))));
    let mut seen = std::collections::BTreeMap::new();
    for (uuid, place) in cached.chain(outlined) {
        if let Some(other) = seen.insert(uuid, place.clone()) {
            faults.error(|| {
                Fault::new(Code::DuplicateId, place, format!("two levels have the UUID `{uuid}`"))
                    .help("give the copy another")
                    .related(other, "it is also used here")
            });
        }
    }
}
