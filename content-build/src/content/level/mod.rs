//! Levels, in each of their forms.
//!
//! `outline` learns every level's id, `survey` its entities' names, and only then is any decoded, so
//! that a link can lead into any level.

mod entities;
mod first_pass;
pub(crate) mod fixtures;
mod form;
mod geometry;
mod grids;
mod header;
pub(crate) mod own;
mod record;
mod roster;
mod survey;
mod text_map;

pub(crate) use entities::further_components;
pub(crate) use first_pass::survey;
use foldhash::HashSet;
pub(crate) use form::{Form, Key};
pub(crate) use geometry::measures;
use precast_core::model::Model;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{Data, LevelBlob, NONE, Names, NamesBlob};
use precast_core::schema::is_key;
pub(crate) use survey::Survey;

use super::seal;
use crate::conventions::named_as_kind;
use crate::decode::{Blob, Decoder, Doubts, NameSet, Noun, Roster, Scope, text_order};
use crate::diagnostics::{Code, Fault, Faults, quoted};
use crate::limits::Limit;
use crate::source::{Document, Reader, Sort, Unusable};
use crate::text::{Place, Span};

pub(crate) struct Decoded {
    /// The level, and its ids.
    pub blobs: Option<(Sealed, Sealed)>,
    /// That of the first.
    pub checksum: u64,
    /// For each entity of the level form, the component that its `properties` fill.
    pub named: Vec<Option<u32>>,
    /// The entity and component of each value that is faulty, or leads to a faulty definition.
    pub faulty: HashSet<(usize, usize)>,
    /// Where each link starts and its target, if the scope asks for them.
    pub link_spans: Vec<(u32, u32)>,
    pub clean: bool,
}

/// The levels that can be decoded, in id order.
pub(crate) fn outline<'a>(
    documents: &'a [Result<Document, Unusable>],
    incomplete: bool,
    model: &Model,
    faults: &mut Faults,
) -> (NameSet, Vec<&'a Document>) {
    let mut levels = Vec::new();
    let mut ids = Names::default();
    let mut doubts = Doubts::default();
    if incomplete {
        doubts.add_file(&Unusable(None));
    }
    for document in documents {
        let Ok(document) = document.as_ref().inspect_err(|unusable| doubts.add_file(unusable))
        else {
            continue;
        };
        let mut reader = Reader::new(&document.source, faults);
        let id = is_readable(document, model, &mut reader)
            .then(|| level_id(document, model, &mut reader));
        if id.as_ref().is_none_or(|(id, _)| id.is_empty()) {
            doubts.add_file(&Unusable(Some(document.source.clone())));
        }
        if let Some((id, span)) = id {
            ids.push(&id);
            levels.push((document, span));
        }
    }
    let order = text_order(&ids);
    let place = |index: usize| levels[index].0.source.place(levels[index].1);
    let names = NameSet::new(&ids, &order, doubts, Noun::LevelId, place, faults);
    (names, order.iter().map(|&index| levels[index as usize].0).collect())
}

/// Whether it is an object of a version that this build reads.
pub(crate) fn is_readable(document: &Document, model: &Model, reader: &mut Reader<'_>) -> bool {
    let form = Form::of(document, model);
    let (what, newest) = if form == Form::Level { ("level", 1) } else { ("World record", 2) };
    let root = reader.expect(document.root(), Sort::Object, "a level, as an object");
    root.is_some_and(|root| form == Form::Own || reader.version_up_to(root, what, newest))
}

/// A level's id, or `""`, and where that is written.
pub(super) fn level_id(
    document: &Document,
    model: &Model,
    reader: &mut Reader<'_>,
) -> (String, Span) {
    let root = document.root();
    let form = Form::of(document, model);
    if matches!(form, Form::Level | Form::Own) {
        let id = if form == Form::Own { own::id(document, model) } else { root.get("id") };
        return (
            id.and_then(|id| id.string()).unwrap_or_default().into(),
            id.unwrap_or(root).span(),
        );
    }
    let (id, span) = fixtures::level_id(document, model);
    if span.start == root.span().start && !is_key(&id) {
        reader.report(span, |place| {
            Fault::new(Code::InvalidId, place, format!("this level takes its id from its file's name, and {} is not a valid id", quoted(&id)))
                .help("start the name with 1 to 64 letters, digits, `_`, `:` and `-`, or give the level an object with its settings")
        });
    }
    (id, span)
}

/// Reports each level that has the UUID of an earlier one.
pub(crate) fn check_documents(surveys: &[Survey<'_>], faults: &mut Faults) {
    let mut seen = std::collections::BTreeMap::<_, Place>::new();
    for survey in surveys {
        let Some(uuid) = survey.uuid else { continue };
        let place = survey.document.source.place(survey.uuid_span);
        if let Some(other) = seen.insert(uuid, place.clone()) {
            faults.error(|| {
                Fault::new(Code::DuplicateId, place, format!("two levels have the UUID `{uuid}`"))
                    .help("give the copy another")
                    .related(other, "it is also used here")
            });
        }
    }
}

/// `faulty_rows` tells, for each table, the definitions that rules must not read.
pub(crate) fn decode(
    survey: &Survey<'_>,
    roster: &Roster,
    ordinal: usize,
    scope: &Scope<'_>,
    faulty_rows: &[Vec<bool>],
    faults: &mut Faults,
) -> Decoded {
    let document = survey.document;
    let mark = faults.mark();
    let mut blob = Blob::new(scope, scope.tables.len() + ordinal);
    let mut decoder =
        Decoder::new(Reader::new(&document.source, faults), scope, Some(roster), &mut blob);
    let mut level =
        LevelBlob { mode: NONE, entities: survey.entities.len() as u32, ..LevelBlob::default() };
    let [_, id, seed, settings, collision, _, mode, preload, grids] = survey.fields;
    let (settings, boxes) = if survey.form == Form::Level {
        id.and_then(|id| decoder.reader.slug(id));
        header::read([seed, mode, preload, grids], &mut decoder, &mut level);
        let collision = collision.and_then(|list| {
            survey::within(list, Limit::Boxes, "boxes", scope, &mut decoder.reader)
        });
        (
            geometry::settings(settings, &mut decoder.reader),
            geometry::boxes(collision, roster, survey, &mut decoder.reader),
        )
    } else {
        fixtures::project(survey, roster, &mut decoder, &mut level)
    };
    if let Some(drawn) = &document.drawn {
        (level.grids, level.tilesets) = (drawn.grids.clone(), drawn.tilesets.clone());
    }
    let (boxes, box_ids) = boxes.sorted();
    level.settings = Data(bytemuck::bytes_of(&settings).to_vec());
    level.boxes = Data(bytemuck::cast_slice(&boxes).to_vec());
    let faulty = entities::decode(survey, roster, faulty_rows, &mut decoder, &mut level);
    if survey.form == Form::Own && faulty.is_empty() {
        own::check_id(document, scope.model, &mut decoder.reader);
    }
    level.links = blob.links;

    let named = roster
        .makeups
        .iter()
        .map(|makeup| named_as_kind(scope.model, makeup.kind).map(|component| component as u32));
    let named = Vec::from_iter(named);
    let link_spans = std::mem::take(&mut blob.link_spans);
    let what = "this level";
    let place = document.source.place(id.unwrap_or(document.root()).span());
    let blobs = blob.finish(scope, what, &place, faults).and_then(|pools| {
        let names = seal(Sealed::new(&names(survey, roster, box_ids)), what, &place, faults)?;
        Some((seal(Sealed::new(&LevelBlob { pools, ..level }), what, &place, faults)?, names))
    });
    Decoded {
        checksum: blobs.as_ref().map_or(0, |blobs| blobs.0.checksum()),
        blobs,
        named: roster.makeup_of.iter().map(|&makeup| named[makeup as usize]).collect(),
        clean: survey.clean && faults.mark() == mark && faulty.is_empty(),
        link_spans,
        faulty,
    }
}

fn names(survey: &Survey<'_>, roster: &Roster, boxes: Names) -> NamesBlob {
    let uuids = roster.uuids.as_deref().filter(|_| survey.uuid.is_some()).unwrap_or_default();
    let mut by_object = Vec::from_iter(
        uuids.iter().zip(0u32..).map(|(uuid, ordinal)| (uuid.as_u64_pair(), ordinal)),
    );
    by_object.sort_unstable();
    NamesBlob {
        entities: roster.ids.names.clone(),
        boxes,
        document: survey.uuid.unwrap_or_default().into_bytes(),
        objects: uuids.iter().map(|uuid| uuid.into_bytes()).collect(),
        by_object: by_object.into_iter().map(|(_, ordinal)| ordinal).collect(),
    }
}
