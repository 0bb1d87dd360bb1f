//! The level form.

mod entities;
mod geometry;
mod grids;
mod roster;

use foldhash::HashSet;
use precast_core::model::Integer;
use precast_core::pack::Sealed;
use precast_core::pack::blobs::{Data, LevelBlob, NONE, Names, NamesBlob};

pub(crate) use entities::{Key, further_components, named_as_kind};
pub(crate) use roster::kind_names;

use super::seal;
use crate::decode::{Blob, Decoder, Doubts, NameSet, Noun, Scope, integer, text_order};
use crate::diagnostics::{Code, Fault, Faults, Place, nearest_help, quoted};
use crate::limits::Limit;
use crate::source::{Document, Node, Reader, Sort, Span, Unusable};

/// The root, and the arrays in it, are open; each entity and box is read when its turn comes.
pub(crate) const OUTLINE_LEVELS: usize = 2;

/// The first six are required.
const KEYS: [&str; 9] =
    ["version", "id", "seed", "settings", "collision", "entities", "mode", "preload", "grids"];

pub(crate) struct Decoded {
    /// The level, and its ids.
    pub blobs: Option<(Sealed, Sealed)>,
    /// Where each entity is written, in id order.
    pub entities: Vec<Span>,
    /// For each entity, the component that its `properties` fill.
    pub named: Vec<Option<u32>>,
    /// The entity and component of each value that is faulty, or leads to a faulty definition.
    pub faulty: HashSet<(usize, usize)>,
    pub clean: bool,
}

/// The levels that can be decoded, in id order.
pub(crate) fn outline<'a>(
    documents: &'a [Result<Document, Unusable>],
    incomplete: bool,
    faults: &mut Faults,
) -> (NameSet, Vec<&'a Document>) {
    let (mut levels, mut ids, mut doubts) = (Vec::new(), Names::default(), Doubts::default());
    if incomplete {
        doubts.add_file(&Unusable(None));
    }
    for document in documents {
        let Ok(document) = document.as_ref().inspect_err(|unusable| doubts.add_file(unusable))
        else {
            continue;
        };
        let mut reader = Reader::new(&document.source, faults);
        let root = reader
            .expect(document.root(), Sort::Object, "a level, as an object")
            .filter(|&root| reader.version(root, "level"));
        let id = root.and_then(|root| root.get("id")?.string());
        if id.is_none() {
            doubts.add_file(&Unusable(Some(document.source.clone())));
        }
        if root.is_some() {
            ids.push(&id.unwrap_or_default());
            levels.push(document);
        }
    }
    let order = text_order(&ids);
    let names =
        NameSet::new(&ids, &order, doubts, Noun::LevelId, |index| id_place(levels[index]), faults);
    (names, order.iter().map(|&index| levels[index as usize]).collect())
}

fn id_place(document: &Document) -> Place {
    document.source.place(document.root().get("id").unwrap_or(document.root()).span())
}

/// `faulty_rows` tells, for each table, the definitions that rules must not read.
pub(crate) fn decode(
    document: &Document,
    ordinal: usize,
    scope: &Scope<'_>,
    faulty_rows: &[&[bool]],
    faults: &mut Faults,
) -> Decoded {
    let (mark, mut reader) = (faults.mark(), Reader::new(&document.source, faults));
    let [_, id, seed, settings, collision, entities, mode, preload, grids] =
        reader.top_fields(document.root(), KEYS, 6);
    id.and_then(|id| reader.slug(id));
    let any_seed = Integer { signed: false, min: 0, max: u64::MAX.into() };
    let mut level = LevelBlob {
        seed: seed
            .and_then(|seed| integer(&mut reader, &any_seed, size_of::<u64>(), seed))
            .unwrap_or(0) as u64,
        mode: mode.and_then(|mode| read_mode(mode, scope, &mut reader)).unwrap_or(NONE),
        settings: Data(bytemuck::bytes_of(&geometry::settings(settings, &mut reader)).to_vec()),
        grids: grids::read(grids, &mut reader),
        ..LevelBlob::default()
    };
    let entities =
        entities.and_then(|node| within(node, Limit::Entities, "entities", scope, &mut reader));
    let (roster, spans) = roster::read(entities, scope, &mut reader);
    let collision =
        collision.and_then(|node| within(node, Limit::Boxes, "boxes", scope, &mut reader));
    let (boxes, box_ids) = geometry::boxes(collision, &roster.ids, &spans, &mut reader);
    level.boxes = Data(bytemuck::cast_slice(&boxes).to_vec());

    let mut blob = Blob::new(scope, scope.tables.len() + ordinal);
    let mut decoder = Decoder::new(reader, scope, Some(&roster), &mut blob);
    level.preload = preload.map(|list| read_preload(list, &mut decoder)).unwrap_or_default();
    let faulty = entities::decode(&spans, &roster, faulty_rows, &mut decoder, &mut level);
    (level.entities, level.links) = (spans.len() as u32, blob.links);

    let named: Vec<_> = roster
        .makeups
        .iter()
        .map(|makeup| named_as_kind(scope.model, makeup.kind).map(|component| component as u32))
        .collect();
    let named = roster.makeup_of.iter().map(|&makeup| named[makeup as usize]).collect();
    let (what, place) = ("this level", id_place(document));
    let blobs = blob.finish(scope, what, &place, faults).and_then(|pools| {
        let names = seal(
            Sealed::new(&NamesBlob { entities: roster.ids.names, boxes: box_ids }),
            what,
            &place,
            faults,
        )?;
        Some((seal(Sealed::new(&LevelBlob { pools, ..level }), what, &place, faults)?, names))
    });
    Decoded {
        blobs,
        entities: spans,
        named,
        clean: faults.mark() == mark && faulty.is_empty(),
        faulty,
    }
}

/// An array that is no longer than its limit.
fn within<'n>(
    node: Node<'n>,
    limit: Limit,
    noun: &str,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> Option<Node<'n>> {
    let count = reader.expect(node, Sort::Array, "an array")?.items().len();
    if scope.gauge.admits(limit, count) {
        return Some(node);
    }
    reader.refuse(node.key().span(), |place| {
        Fault::over(limit, scope.gauge, place, format_args!("this level has {count} {noun}"))
    })
}

fn read_mode(node: Node<'_>, scope: &Scope<'_>, reader: &mut Reader<'_>) -> Option<u32> {
    let (name, modes) = (reader.string(node, "a mode, as a string")?, &scope.model.schema().modes);
    modes.iter().position(|mode| *mode == name).map(|mode| mode as u32).or_else(|| {
        reader.refuse(node.span(), |place| {
            let help = if modes.is_empty() {
                "this game has no modes".into()
            } else {
                nearest_help(&name, modes.iter().map(String::as_str))
            };
            Fault::new(Code::UnknownReference, place, format!("unknown mode {}", quoted(&name)))
                .help(help)
        })
    })
}

fn read_preload(list: Node<'_>, decoder: &mut Decoder<'_>) -> Vec<u32> {
    let assets: Vec<_> = decoder
        .reader
        .items(list)
        .filter_map(|item| Some((decoder.asset(None, item)?, item.span())))
        .collect();
    decoder.reader.unique(assets.iter().copied());
    let mut assets: Vec<_> = assets.into_iter().map(|(asset, _)| asset).collect();
    assets.sort_unstable();
    assets
}
