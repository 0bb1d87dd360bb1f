//! Decides what each of a save's spans is now: the one that content has in its place, or else its copy.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::{Place, Walk};
use crate::catalog::Catalog;
use crate::convert::{Basis, ConvertError, Converter, INVALID, SpanItems, encode_items};
use crate::model::{Items, SpanSort, SpanType, Writer};
use crate::save::format::{Origin, Owner, SavedCopy, SavedSpan, numbered};
use crate::save::migration::Change;
use crate::save::names::Lookup;
use crate::save::{SaveError, SaveLoader, Saved};
use crate::schema::plain::{Entity, LevelId, Span};
use crate::schema::value::{MAX_DEPTH, Value};

type Found = (Span, SpanType);

/// What content has where a save's span was.
#[derive(Clone, Copy)]
enum Match {
    None,
    Sure(Found),
    /// It was in a list's item that has no id, so any item may be it. This indexes `Spans::candidates`.
    Among(usize),
}

/// The spans in the same field of each item of a list. One replaces a saved span only if its contents are equal.
#[derive(Default)]
struct Candidates<'a> {
    by_path: BTreeMap<String, Found>,
    by_items: BTreeMap<&'a [u8], Found>,
}

pub(in crate::save) struct Spans<'a> {
    /// For each of the save's spans.
    matches: Vec<Match>,
    candidates: Vec<Candidates<'a>>,
    /// What each span without a sure match has become, by its number and its pool.
    resolved: BTreeMap<(u32, usize), Span>,
    /// Where the default of each new field has been stored, by its address.
    defaults: BTreeMap<*const Value, Span>,
    next_slot: u32,
    /// For each copy that is being converted, from the outermost, the level that its links lead into.
    open: Vec<Option<LevelId>>,
}

/// The spans of one definition or entity, by their paths or their routes.
type Wanted<'s> = BTreeMap<&'s str, Vec<usize>>;

fn leads_on(wanted: &Wanted<'_>, start: &str) -> bool {
    let next = wanted.range::<str, _>((Bound::Included(start), Bound::Unbounded)).next();
    next.is_some_and(|(name, _)| name.starts_with(start))
}

impl<'a> Spans<'a> {
    pub fn new(save: &Saved, catalog: &'a Catalog, lookup: &Lookup) -> Result<Self, SaveError> {
        let mut spans = Self {
            matches: vec![Match::None; save.blob.spans.len()],
            candidates: Vec::new(),
            resolved: BTreeMap::new(),
            defaults: BTreeMap::new(),
            next_slot: 0,
            open: Vec::new(),
        };
        let mut owners = BTreeMap::<_, [Wanted<'_>; 2]>::new();
        for (index, SavedSpan { origin, copy }) in save.blob.spans.iter().enumerate() {
            match origin {
                Origin::Content { owner, path, route } => {
                    let [paths, routes] = owners.entry(*owner).or_default();
                    let is_exact = copy.is_none() || save.content_hash() == catalog.content_hash();
                    let (wanted, name) = match is_exact {
                        true => (paths, path),
                        false => (routes, if route.is_empty() { path } else { route }),
                    };
                    wanted.entry(name).or_default().push(index);
                }
                &Origin::Copy { pool, slot } if Catalog::default_at((pool, slot), 0).is_some() => {}
                Origin::Copy { slot, .. } => {
                    spans.next_slot = spans.next_slot.max(slot.saturating_add(1))
                }
            }
        }
        for (owner, [paths, routes]) in &owners {
            let is_wanted =
                |place: &Place| leads_on(paths, &place.path) || leads_on(routes, &place.route);
            let mut note = |place: &Place, span, ty| {
                spans.note_match(paths.get(&*place.path), None, (span, ty), catalog);
                let path = (!Place::is_sure(&place.route)).then_some(&place.path);
                spans.note_match(routes.get(&*place.route), path, (span, ty), catalog);
            };
            let mut walk = Walk::search(catalog, &is_wanted, &mut note);
            match *owner {
                Owner::Definition { key } => {
                    let Some(Some(found)) = numbered(&lookup.keys, key) else { continue };
                    walk.definition(found.table, found.row);
                }
                Owner::Object { level, object } => {
                    let Some((level, ordinal)) = lookup.object(level, object) else { continue };
                    walk.object(catalog.verified_level(level)?, ordinal);
                }
            }
        }
        Ok(spans)
    }

    /// Notes what content has for the `wanted` spans. `unsure` is its path, if it is only a candidate.
    fn note_match(
        &mut self,
        wanted: Option<&Vec<usize>>,
        unsure: Option<&String>,
        found: Found,
        catalog: &'a Catalog,
    ) {
        let Some(wanted) = wanted else { return };
        let Some(path) = unsure else {
            return wanted.iter().for_each(|&index| self.matches[index] = Match::Sure(found));
        };
        let group = match self.matches[wanted[0]] {
            Match::Among(group) => group,
            _ => {
                let group = self.candidates.len();
                self.candidates.push(Candidates::default());
                wanted.iter().for_each(|&index| self.matches[index] = Match::Among(group));
                group
            }
        };
        self.candidates[group].by_path.insert(path.clone(), found);
        self.candidates[group].by_items.entry(catalog.items(found.0)).or_insert(found);
    }

    /// Whether the value in hand is an item of a copy.
    pub fn is_in_copy(&self) -> bool {
        !self.open.is_empty()
    }
}

impl<'a> SaveLoader<'a> {
    /// The span with this number, for a field that had the type `old` and has the type `new`.
    pub(in crate::save) fn span(
        &mut self,
        number: u32,
        old: SpanType,
        new: SpanType,
    ) -> Result<Span, ConvertError> {
        let saved = numbered(&self.save.blob.spans, number).ok_or(INVALID)?;
        if let Match::Sure((span, ty)) = self.spans.matches[number as usize - 1]
            && self.has_same_items(ty, new)
        {
            self.note_followed(saved);
            return Ok(span);
        }
        let place = self.place_of_copy(saved, new);
        let key = (number, place.map_or(new.pool, |(pool, _)| pool));
        let known = self.spans.resolved.get(&key).copied();
        let span = known.map_or_else(|| self.resolve_unmatched(number, [old, new], place), Ok)?;
        self.spans.resolved.insert(key, span);
        if matches!(saved.origin, Origin::Content { .. }) && self.catalog.slot_of(span).is_some() {
            self.note(Change::KeptCopy(number));
        }
        Ok(span)
    }

    /// The pool and slot to put a copy in, if the saved world had it as a copy already. The state hash covers both, so
    /// the saved pool is used again if it still holds the same type, even if this field's own pool is another.
    fn place_of_copy(&self, saved: &SavedSpan, new: SpanType) -> Option<(usize, u32)> {
        let Origin::Copy { pool, slot } = saved.origin else { return None };
        Catalog::default_at((pool, slot), 0).is_none().then_some(())?;
        let had = pool as usize;
        let own = new.pool;
        let native = |pool: usize| self.catalog.model().pools().get(pool)?.native;
        // A map's keys lie in the pool after its values.
        let mut pools = 0..=usize::from(new.keys().is_some());
        let is_alike = pools.all(|next| {
            native(own + next).is_some_and(|ty| native(had.saturating_add(next)) == Some(ty))
        });
        Some((if is_alike && new != SpanType::TEXT { had } else { own }, slot))
    }

    /// What a span with no sure match becomes: a candidate that holds the same, or else its copy.
    fn resolve_unmatched(
        &mut self,
        number: u32,
        [old, new]: [SpanType; 2],
        place: Option<(usize, u32)>,
    ) -> Result<Span, ConvertError> {
        let saved = &self.save.blob.spans[number as usize - 1];
        let matched = self.spans.matches[number as usize - 1];
        let name = || self.save.span_name(number).unwrap_or_default();
        let copy =
            saved.copy.as_ref().ok_or_else(|| format!("the content no longer has `{}`", name()))?;
        let (items, level) = self.convert_copy(copy, old, new)?;
        let same = self.find_same(matched, saved, new, &items);
        same.map_or_else(|| self.keep(new, place, &items, level), Ok)
    }

    fn note_followed(&mut self, saved: &SavedSpan) {
        let Origin::Content { owner, path, .. } = &saved.origin else { return };
        if let Owner::Definition { key } = *owner {
            self.note_key(key);
        }
        let has_index = path.split('[').skip(1).any(|step| !step.starts_with('"'));
        if saved.copy.is_none() && has_index && self.has_other_content() {
            self.note(Change::ByPosition);
        }
    }

    /// Whether a field of the type `new` can point to what content has.
    fn has_same_items(&self, found: SpanType, new: SpanType) -> bool {
        let items = |ty: SpanType| {
            let pool = &self.catalog.model().pools()[ty.pool];
            (ty.sort, pool.native, pool.item.size)
        };
        items(found) == items(new)
    }

    /// A copy as the game's types have it now, and the level that its links lead into.
    fn convert_copy(
        &mut self,
        copy: &'a SavedCopy,
        old: SpanType,
        new: SpanType,
    ) -> Result<(SpanItems<'a>, Option<LevelId>), ConvertError> {
        let old_item = self.save.model.item(old);
        let from = Items::new(&self.save.model, old_item, &copy.items);
        let is_whole = match new.sort {
            SpanSort::Text => {
                let text = str::from_utf8(&copy.items).map_err(|_| INVALID)?;
                return Ok((SpanItems::text(text), None));
            }
            SpanSort::Boxed => from.len() == 1,
            SpanSort::List => true,
            SpanSort::Map => from.len() == copy.keys.len(),
        };
        if !is_whole || !copy.items.len().is_multiple_of(old_item.size) {
            return Err(INVALID.into());
        }
        let model = self.catalog.model();
        let item = model.item(new);
        self.within_copy(|this| {
            let mut items = SpanItems::default();
            for (index, from) in from.enumerate() {
                let start = items.bytes.len();
                items.bytes.resize(start + item.size, 0);
                let to = Writer::new(model, item, &mut items.bytes[start..]);
                if new.sort == SpanSort::Boxed {
                    this.convert(from, to, Basis::Nothing)?;
                    break;
                }
                let converted = this.convert_or_drop(from, to);
                match converted.map_err(|error| error.under(format_args!("[{index}]")))? {
                    true => items.keys.extend(copy.keys.get(index).map(String::as_str)),
                    false => items.bytes.truncate(start),
                }
            }
            Ok(items)
        })
    }

    /// Writes the items of a copy, which no recipe will complete. Also gives the level that their links lead into.
    fn within_copy<T>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<T, ConvertError>,
    ) -> Result<(T, Option<LevelId>), ConvertError> {
        if self.spans.open.len() >= MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        let allows_zeros = std::mem::take(&mut self.allows_zeros);
        self.spans.open.push(None);
        let written = write(self);
        self.allows_zeros = allows_zeros;
        let level = self.spans.open.pop().flatten();
        Ok((written?, level))
    }

    /// A link in a copy, which is stored as a far link is.
    pub(in crate::save) fn shared_link(&mut self, level: u32, object: u32) -> Entity {
        let Some((level, ordinal)) = self.lookup.object(level, object) else { return Entity::NONE };
        self.spans.open.last_mut().into_iter().for_each(|open| *open = Some(level));
        Entity::authored(ordinal)
    }

    /// The default or the candidate that holds the same as a copy. The one at the same path comes first.
    fn find_same(
        &self,
        matched: Match,
        saved: &SavedSpan,
        new: SpanType,
        items: &SpanItems<'_>,
    ) -> Option<Span> {
        let is_same = |&&(span, ty): &&Found| {
            self.has_same_items(ty, new)
                && self.catalog.items(span) == items.bytes
                && self.catalog.keys(new, span).eq(items.keys.iter().copied())
        };
        if let Origin::Copy { pool, slot } = saved.origin {
            let len = items.bytes.len() / self.catalog.model().item(new).size;
            let span = Catalog::default_at((pool, slot), len)?;
            let (pool, _) = self.catalog.span(span)?;
            return is_same(&&(span, SpanType { pool, ..new })).then_some(span);
        }
        let (Match::Among(group), Origin::Content { path, .. }) = (matched, &saved.origin) else {
            return None;
        };
        let Candidates { by_path, by_items } = &self.spans.candidates[group];
        let mut candidates = by_path.get(path).into_iter().chain(by_items.get(&*items.bytes));
        candidates.find(is_same).map(|found| found.0)
    }

    /// Adds a copy to the catalog, in a new slot unless it has a `place`.
    fn keep(
        &mut self,
        ty: SpanType,
        place: Option<(usize, u32)>,
        items: &SpanItems<'_>,
        level: Option<LevelId>,
    ) -> Result<Span, ConvertError> {
        if items.bytes.is_empty() {
            return Ok(Span::default());
        }
        let (pool, slot) = place.map_or_else(|| self.new_slot().map(|slot| (ty.pool, slot)), Ok)?;
        let catalog = self.catalog;
        let put = |ty: SpanType, bytes: &[u8]| {
            let kept = catalog.keep_copy((ty.pool, slot), bytes, level);
            kept.map_err(|error| error.to_string())?.ok_or(ConvertError::from(INVALID))
        };
        let ty = SpanType { pool, ..ty };
        if let Some(list) = ty.keys() {
            let keep_key =
                |key: &&str| self.keep(SpanType::TEXT, None, &SpanItems::text(key), None);
            let keys = items.keys.iter().map(keep_key);
            put(list, bytemuck::cast_slice(&keys.collect::<Result<Vec<_>, _>>()?))?;
        }
        put(ty, &items.bytes)
    }

    fn new_slot(&mut self) -> Result<u32, ConvertError> {
        let slot = self.spans.next_slot;
        self.spans.next_slot = slot.checked_add(1).ok_or(INVALID)?;
        Ok(slot)
    }

    /// Adds the default of a new field to the catalog, since no pack holds it.
    pub(in crate::save) fn keep_default(
        &mut self,
        value: &Value,
        ty: SpanType,
    ) -> Result<Span, ConvertError> {
        if let Some(&span) = self.spans.defaults.get(&std::ptr::from_ref(value)) {
            return Ok(span);
        }
        let (items, _) =
            self.within_copy(|this| encode_items(this, value, ty, |_, len| Ok(vec![0; len])))?;
        let span = self.keep(ty, None, &items, None)?;
        self.spans.defaults.insert(value, span);
        Ok(span)
    }
}
