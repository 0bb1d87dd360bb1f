//! Decides what each of a save's spans is now: the one that content has in its place, or else its copy.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::{Place, Walk};
use crate::catalog::Catalog;
use crate::convert::{Basis, Convert, Flaw, INVALID};
use crate::model::{Form, Shape, TEXT_POOL};
use crate::save::format::{Origin, Owner, SavedCopy, SavedSpan, numbered};
use crate::save::migration::Change;
use crate::save::names::Lookup;
use crate::save::{SaveError, SaveLoader, Saved};
use crate::schema::plain::{Entity, LevelId, Span};
use crate::schema::value::{MAX_DEPTH, Value};

type Found<'a> = (Span, &'a Form);

/// What content has where a save's span was.
#[derive(Clone, Copy)]
enum Lead<'a> {
    None,
    Sure(Found<'a>),
    /// It was in an item with no id. This indexes `Spans::candidates`.
    Among(usize),
}

/// What each item of a list has in one place. One of them stands for a span only if it holds the same.
#[derive(Default)]
struct Candidates<'a> {
    by_path: BTreeMap<String, Found<'a>>,
    by_items: BTreeMap<&'a [u8], Found<'a>>,
}

pub(in crate::save) struct Spans<'a> {
    /// For each of the save's spans.
    leads: Vec<Lead<'a>>,
    candidates: Vec<Candidates<'a>>,
    /// What each has become that is not sure, by its number and its pool.
    settled: BTreeMap<(u32, usize), Span>,
    /// The same for the defaults of new fields, by their addresses.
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
            leads: vec![Lead::None; save.blob.spans.len()],
            candidates: Vec::new(),
            settled: BTreeMap::new(),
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
                Origin::Copy { slot, .. } => {
                    spans.next_slot = spans.next_slot.max(slot.saturating_add(1))
                }
            }
        }
        for (owner, [paths, routes]) in &owners {
            let is_wanted =
                |place: &Place| leads_on(paths, &place.path) || leads_on(routes, &place.route);
            let mut note = |place: &Place, span, form| {
                spans.note(paths.get(&*place.path), None, (span, form), catalog);
                let path = (!Place::is_sure(&place.route)).then_some(&place.path);
                spans.note(routes.get(&*place.route), path, (span, form), catalog);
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

    /// `unsure` is the path of something that is only a candidate.
    fn note(
        &mut self,
        wanted: Option<&Vec<usize>>,
        unsure: Option<&String>,
        found: Found<'a>,
        catalog: &'a Catalog,
    ) {
        let Some(wanted) = wanted else { return };
        let Some(path) = unsure else {
            return wanted.iter().for_each(|&index| self.leads[index] = Lead::Sure(found));
        };
        let group = match self.leads[wanted[0]] {
            Lead::Among(group) => group,
            _ => {
                let group = self.candidates.len();
                self.candidates.push(Candidates::default());
                wanted.iter().for_each(|&index| self.leads[index] = Lead::Among(group));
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

/// What a span holds.
#[derive(Default)]
struct Contents<'a> {
    items: Vec<u8>,
    /// For a map, the key of each item.
    keys: Vec<&'a str>,
    /// The level that its links lead into.
    level: Option<LevelId>,
}

impl Contents<'_> {
    fn text(text: &str) -> Self {
        Self { items: text.into(), ..Self::default() }
    }
}

fn pool_of(form: &Form) -> usize {
    form.pool().unwrap_or(TEXT_POOL)
}

impl<'a> SaveLoader<'a> {
    /// The span with this number, for a field that had the form `old` and has the form `new`.
    pub(in crate::save) fn span(
        &mut self,
        number: u32,
        old: &Form,
        new: &Form,
    ) -> Result<Span, Flaw> {
        let saved = numbered(&self.save.blob.spans, number).ok_or(INVALID)?;
        if let Lead::Sure((span, form)) = self.spans.leads[number as usize - 1]
            && self.fits(form, new)
        {
            self.note_followed(saved);
            return Ok(span);
        }
        let place = self.place_of_copy(saved, new);
        let key = (number, place.map_or(pool_of(new), |(pool, _)| pool));
        let known = self.spans.settled.get(&key).copied();
        let span = known.map_or_else(|| self.settle(number, [old, new], place), Ok)?;
        self.spans.settled.insert(key, span);
        if matches!(saved.origin, Origin::Content { .. }) && self.catalog.slot_of(span).is_some() {
            self.note(Change::KeptCopy(number));
        }
        Ok(span)
    }

    /// The pool and slot of a copy that the saved world had already. Both are hashed, so it gets them again if the
    /// pool still holds the same type, though play may have assigned it to a field that has another pool.
    fn place_of_copy(&self, saved: &SavedSpan, new: &Form) -> Option<(usize, u32)> {
        let Origin::Copy { pool, slot } = saved.origin else { return None };
        let had = pool as usize;
        let own = pool_of(new);
        let native = |pool: usize| self.catalog.model().pools().get(pool)?.native;
        // A map's keys lie in the pool after its values.
        let mut pools = 0..=usize::from(matches!(new, Form::Map { .. }));
        let is_alike = pools.all(|next| {
            native(own + next).is_some_and(|ty| native(had.saturating_add(next)) == Some(ty))
        });
        Some((if is_alike && !matches!(new, Form::Text(_)) { had } else { own }, slot))
    }

    /// What a span that is not sure becomes: a candidate that holds the same, or else its copy.
    fn settle(
        &mut self,
        number: u32,
        [old, new]: [&Form; 2],
        place: Option<(usize, u32)>,
    ) -> Result<Span, Flaw> {
        let saved = &self.save.blob.spans[number as usize - 1];
        let lead = self.spans.leads[number as usize - 1];
        let name = || self.save.span_name(number).unwrap_or_default();
        let copy =
            saved.copy.as_ref().ok_or_else(|| format!("the content no longer has `{}`", name()))?;
        let contents = self.convert_copy(copy, old, new)?;
        let same = self.find_same(lead, saved, new, &contents);
        same.map_or_else(|| self.keep(new, place, &contents), Ok)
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

    /// Whether a field of the form `new` can point to what content has.
    fn fits(&self, found: &Form, new: &Form) -> bool {
        let items = |form| {
            let pool = &self.catalog.model().pools()[pool_of(form)];
            (pool.native, pool.item.size)
        };
        std::mem::discriminant(found) == std::mem::discriminant(new) && items(found) == items(new)
    }

    /// A copy as the game's types have it now.
    fn convert_copy(
        &mut self,
        copy: &'a SavedCopy,
        old: &Form,
        new: &Form,
    ) -> Result<Contents<'a>, Flaw> {
        if let Form::Text(_) = new {
            let text = str::from_utf8(&copy.items).map_err(|_| INVALID)?;
            return Ok(Contents::text(text));
        }
        let old_item = &self.save.model.pools()[pool_of(old)].item;
        let from = copy.items.chunks_exact(old_item.size);
        let is_whole = from.remainder().is_empty()
            && match new {
                Form::Boxed { .. } => from.len() == 1,
                Form::Map { .. } => from.len() == copy.keys.len(),
                _ => true,
            };
        if !is_whole {
            return Err(INVALID.into());
        }
        let item = &self.catalog.model().pools()[pool_of(new)].item;
        let mut items = Vec::new();
        let mut keys = Vec::new();
        let level = self.within_copy(|this| {
            for (index, from) in from.enumerate() {
                let start = items.len();
                items.resize(start + item.size, 0);
                let to = &mut items[start..];
                if let Form::Boxed { .. } = new {
                    return this.convert(old_item, from, item, to, Basis::Nothing);
                }
                let converted = this.convert_or_drop(old_item, from, item, to);
                match converted.map_err(|flaw| flaw.under(format_args!("[{index}]")))? {
                    true => keys.extend(copy.keys.get(index).map(String::as_str)),
                    false => items.truncate(start),
                }
            }
            Ok(())
        })?;
        Ok(Contents { items, keys, level })
    }

    /// Writes the items of a copy, which no recipe will complete.
    fn within_copy(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Flaw>,
    ) -> Result<Option<LevelId>, Flaw> {
        if self.spans.open.len() >= MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        let takes_zeros = std::mem::take(&mut self.takes_zeros);
        self.spans.open.push(None);
        let written = write(self);
        self.takes_zeros = takes_zeros;
        let level = self.spans.open.pop().flatten();
        written.map(|()| level)
    }

    /// A link in a copy, which is stored as a far link is.
    pub(in crate::save) fn shared_link(&mut self, level: u32, object: u32) -> Entity {
        let Some((level, ordinal)) = self.lookup.object(level, object) else { return Entity::NONE };
        self.spans.open.last_mut().into_iter().for_each(|open| *open = Some(level));
        Entity::authored(ordinal)
    }

    /// The candidate that holds the same as a copy. The one at the same path comes first.
    fn find_same(
        &self,
        lead: Lead<'a>,
        saved: &SavedSpan,
        new: &Form,
        Contents { items, keys, .. }: &Contents<'_>,
    ) -> Option<Span> {
        let (Lead::Among(group), Origin::Content { path, .. }) = (lead, &saved.origin) else {
            return None;
        };
        let Candidates { by_path, by_items } = &self.spans.candidates[group];
        let item = &self.catalog.model().pools()[pool_of(new)].item;
        let is_same = |&&(span, form): &&Found<'_>| {
            let its_keys = self.catalog.entries(span, item).map(|(key, _)| key);
            self.fits(form, new)
                && self.catalog.items(span) == items
                && (keys.is_empty() || its_keys.eq(keys.iter().copied()))
        };
        by_path
            .get(path)
            .into_iter()
            .chain(by_items.get(&**items))
            .find(is_same)
            .map(|found| found.0)
    }

    /// Adds a copy to the catalog.
    fn keep(
        &mut self,
        form: &Form,
        place: Option<(usize, u32)>,
        Contents { items, keys, level }: &Contents<'_>,
    ) -> Result<Span, Flaw> {
        if items.is_empty() {
            return Ok(Span::default());
        }
        let (pool, slot) =
            place.map_or_else(|| self.new_slot().map(|slot| (pool_of(form), slot)), Ok)?;
        let put = |this: &Self, at, items: &[u8]| {
            let kept = this.catalog.keep_copy(at, items, *level);
            kept.map_err(|error| error.to_string())?.ok_or(Flaw::from(INVALID))
        };
        if let Form::Map { .. } = form {
            let mut spans = Vec::new();
            for key in keys {
                let text = Form::Text(Default::default());
                spans.push(self.keep(&text, None, &Contents::text(key))?);
            }
            put(self, (pool + 1, slot), bytemuck::cast_slice(&spans))?;
        }
        put(self, (pool, slot), items)
    }

    fn new_slot(&mut self) -> Result<u32, Flaw> {
        let slot = self.spans.next_slot;
        self.spans.next_slot = slot.checked_add(1).ok_or(INVALID)?;
        Ok(slot)
    }

    /// The default of a new field, which no pack holds.
    pub(in crate::save) fn keep_default(
        &mut self,
        value: &Value,
        form: &Form,
        to: &mut [u8],
    ) -> Result<(), Flaw> {
        let span = match self.spans.defaults.get(&std::ptr::from_ref(value)) {
            Some(&span) => span,
            None => self.encode_default(value, form)?,
        };
        self.spans.defaults.insert(value, span);
        span.write(to);
        Ok(())
    }

    fn encode_default(&mut self, value: &Value, form: &Form) -> Result<Span, Flaw> {
        let (keys, values): (Vec<&str>, Vec<&Value>) = match (form, value) {
            (Form::Text(_), Value::Text(text)) => {
                return self.keep(form, None, &Contents::text(text));
            }
            (Form::Boxed { .. }, _) => (Vec::new(), vec![value]),
            (Form::List { .. }, Value::List(items)) => (Vec::new(), items.iter().collect()),
            (Form::Map { .. }, Value::Object(members)) => {
                let members = members.iter().map(|(key, value)| (key.as_str(), value));
                BTreeMap::from_iter(members).into_iter().unzip()
            }
            _ => return Err(INVALID.into()),
        };
        let item: &'a Shape = &self.catalog.model().pools()[pool_of(form)].item;
        let mut items = vec![0; values.len() * item.size];
        self.within_copy(|this| {
            let mut pairs = values.iter().zip(items.chunks_exact_mut(item.size));
            pairs.try_for_each(|(value, to)| this.encode(value, item, to))
        })?;
        self.keep(form, None, &Contents { items, keys, level: None })
    }
}
