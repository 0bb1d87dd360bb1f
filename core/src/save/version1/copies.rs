//! Gives the spans that lie in restored records the copies that version 1 did not keep.
//!
//! On other content, a restored record keeps only its names, so its text and lists must come from copies. The
//! record's pack is in the save, and they are taken from there. Its values are not verified, so nothing is trusted.

use std::collections::BTreeMap;

use crate::catalog::search;
use crate::fault::OutOfMemory;
use crate::model::{
    Contents, Items, Leaf, Model, RecordView, Reference, SpanSort, SpanType, Target, View, Writer,
};
use crate::pack::PackError;
use crate::pack::StoredPools;
use crate::pack::blobs::{ArchivedGroup, ArchivedLevelBlob};
use crate::save::format::{Origin, Owner, SaveBlob, SavedCopy, SavedSpan};
use crate::save::names::open_pack;
use crate::schema::plain::Span;

/// A span that cannot be copied gets no copy, so a load on other content fails and names it. A damaged pack is
/// reported by the load.
pub(in crate::save) fn add_copies(blob: &mut SaveBlob, model: &Model) -> Result<(), OutOfMemory> {
    let mut in_level = BTreeMap::<u32, Vec<usize>>::new();
    for (index, span) in blob.spans.iter().enumerate() {
        if let Origin::Content { owner: Owner::Object { level, .. }, .. } = span.origin {
            in_level.entry(level).or_default().push(index);
        }
    }
    // A pack is opened once, even if a forged save has many levels that name it.
    let levels =
        (1..).zip(&blob.levels).filter_map(|(number, level)| Some((level.restored?, number)));
    for (at, number) in BTreeMap::from_iter(levels) {
        let Some(saved) = blob.restored_packs.get(at as usize) else { continue };
        let Some(wanted) = in_level.remove(&number) else { continue };
        let pack = match open_pack(&saved.pack) {
            Ok(pack) => pack,
            Err(PackError::OutOfMemory(error)) => return Err(error),
            Err(_) => continue,
        };
        let Some(Ok(level)) = pack.index().levels.first().map(|_| pack.level(0)) else { continue };
        let level = RestoredLevel::new(model, level, number);
        level.add_copies(&mut blob.spans, wanted, saved.pack.len());
    }
    Ok(())
}

struct RestoredLevel<'a> {
    model: &'a Model,
    blob: &'a ArchivedLevelBlob,
    /// Its number in the save.
    number: u32,
    /// The groups and rows of each entity, by its ordinal.
    rows: BTreeMap<u32, Vec<(&'a ArchivedGroup, usize)>>,
}

impl<'a> RestoredLevel<'a> {
    fn new(model: &'a Model, blob: &'a ArchivedLevelBlob, number: u32) -> Self {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        let groups = blob.groups.iter().chain(blob.sparse.iter());
        for group in groups.filter(|group| !group.columns.is_empty()) {
            for (row, ordinal) in group.ordinals.iter().enumerate() {
                rows.entry(ordinal.into()).or_default().push((group, row));
            }
        }
        Self { model, blob, number, rows }
    }

    /// `wanted` indexes `spans`. The spans of a sound pack never overlap, so its size bounds their copies.
    fn add_copies(&self, spans: &mut Vec<SavedSpan>, wanted: Vec<usize>, pack_size: usize) {
        // A map's key is copied with the map, and once more if the save points to it.
        let mut bytes_left = 2 * pack_size;
        let found = |index: usize| Some((index, self.find(&spans[index].origin)?));
        let mut pending = Vec::from_iter(wanted.into_iter().filter_map(found));
        let mut indices =
            BTreeMap::from_iter(pending.iter().map(|(index, it)| (it.span(), *index)));
        while let Some((index, reference)) = pending.pop() {
            let Origin::Content { owner, .. } = spans[index].origin else { continue };
            let copy = self.copy(reference, &mut bytes_left, |inner| {
                *indices.entry(inner.span()).or_insert_with(|| {
                    // Only a copy leads to it, so it is never looked up by path.
                    let origin =
                        Origin::Content { owner, path: String::new(), route: String::new() };
                    pending.push((spans.len(), inner));
                    spans.push(SavedSpan { origin, copy: None });
                    spans.len() - 1
                })
            });
            spans[index].copy = copy;
        }
    }

    /// `index_of` gives each span inside the copy its place among the save's.
    fn copy(
        &self,
        reference: Reference,
        bytes_left: &mut usize,
        mut index_of: impl FnMut(Reference) -> usize,
    ) -> Option<SavedCopy> {
        let mut take = |bytes: &[u8]| {
            *bytes_left = bytes_left.checked_sub(bytes.len())?;
            Some(bytes.to_vec())
        };
        let ty = reference.target.span()?;
        let span = reference.span();
        let mut items = take(self.bytes(ty, span)?)?;
        let keys = (0..span.len).take_while(|_| ty.sort == SpanSort::Map);
        let keys = keys.map(|at| String::from_utf8(take(self.key(ty, span, at as usize)?)?).ok());
        let keys = keys.collect::<Option<_>>()?;
        let mut name = |from: Reference, mut to: Writer<'_, '_>| {
            match from.target {
                Target::Entity => to.set_far_link(self.number, from.number()),
                Target::Span(_) if from.span().len == 0 => to.clear(),
                Target::Span(_) => to.set_number(index_of(from) as u32 + 1),
                // These are numbers in the old content, whose names the save does not have.
                Target::FarEntity | Target::Asset | Target::Level | Target::Definition { .. } => {
                    return Err(());
                }
            }
            Ok(())
        };
        for mut item in Writer::each(self.model, self.model.item(ty), &mut items) {
            item.try_rewrite(Leaf::REFERENCE, &mut name).ok()?;
        }
        Some(SavedCopy { items, keys })
    }

    fn bytes(&self, ty: SpanType, span: Span) -> Option<&'a [u8]> {
        StoredPools::new(self.model, &self.blob.pools)
            .get(ty.pool)
            .get(span.bytes(self.model.item(ty).size)?)
    }

    fn items(&self, ty: SpanType, span: Span) -> Option<Items<'a, 'a>> {
        Some(Items::new(self.model, self.model.item(ty), self.bytes(ty, span)?))
    }

    /// The key of a map's item.
    fn key(&self, map: SpanType, span: Span, index: usize) -> Option<&'a [u8]> {
        self.bytes(SpanType::TEXT, self.items(map.keys()?, span)?.nth(index)?.reference()?.span())
    }

    /// The span at the end of a path from one of the level's entities.
    fn find(&self, origin: &Origin) -> Option<Reference> {
        let Origin::Content { owner: Owner::Object { object, .. }, path, .. } = origin else {
            return None;
        };
        let rows = self.rows.get(object)?.iter();
        let columns = rows.flat_map(|&(group, row)| group.columns.iter().map(move |it| (it, row)));
        columns.take(self.model.components().len()).find_map(|(column, row)| {
            let record = &self.model.components().get(column.component())?.record;
            let rest = path.strip_prefix('.')?.strip_prefix(&record.name.id)?;
            column.rows.get(row.checked_mul(record.size)?..)?.get(..record.size)?;
            let (mut value, mut rest) = field(column.record(self.model, row), rest)?;
            while !rest.is_empty() {
                (value, rest) = self.step(value, rest)?;
            }
            value.required()?.reference()
        })
    }

    /// Takes the first step of a path.
    fn step<'p>(&self, value: View<'a, 'a>, path: &'p str) -> Option<(View<'a, 'a>, &'p str)> {
        match value.required()?.contents() {
            Contents::Record(fields) | Contents::Variant(_, fields) => field(fields, path),
            Contents::Items(items) => item(items, path),
            Contents::Reference(reference) => {
                let ty = reference.target.span()?;
                let span = reference.span();
                let mut items = self.items(ty, span)?;
                match ty.sort {
                    SpanSort::Text => None,
                    SpanSort::Boxed => field(items.next()?.fields()?, path),
                    SpanSort::List => item(items, path),
                    SpanSort::Map => {
                        let (key, rest) = map_key(path)?;
                        let compare = |at| self.key(ty, span, at).cmp(&Some(key.as_bytes()));
                        Some((items.clone().nth(search(items.len(), None, compare)?)?, rest))
                    }
                }
            }
            Contents::Scalar(_) | Contents::Optional(_) | Contents::Invalid => None,
        }
    }
}

/// Takes a step such as `.words`. An id may have dots in it, so the longest that fits is meant.
fn field<'a, 'p>(fields: RecordView<'a, 'a>, path: &'p str) -> Option<(View<'a, 'a>, &'p str)> {
    let path = path.strip_prefix('.')?;
    let steps =
        fields.iter().filter_map(|(field, it)| Some((it, path.strip_prefix(&field.name.id)?)));
    let steps = steps.filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']));
    steps.min_by_key(|(_, rest)| rest.len())
}

/// Takes a step such as `[2]`.
fn item<'a, 'p>(mut items: Items<'a, 'a>, path: &'p str) -> Option<(View<'a, 'a>, &'p str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    Some((items.nth(index.parse().ok()?)?, rest))
}

/// Reads a step such as `["key"]`, in which a quote is doubled.
fn map_key(path: &str) -> Option<(String, &str)> {
    let (first, mut rest) = path.strip_prefix("[\"")?.split_once('"')?;
    let mut key = first.to_owned();
    while let Some(more) = rest.strip_prefix('"') {
        let part;
        (part, rest) = more.split_once('"')?;
        key.extend(["\"", part]);
    }
    Some((key, rest.strip_prefix(']')?))
}
