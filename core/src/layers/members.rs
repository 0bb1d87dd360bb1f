//! Applies a patch to the members of a record, at any depth. A record over its base is applied in the same way.

use std::collections::{BTreeMap, BTreeSet};

use super::amounts;
use super::copier::{Copier, zeros};
use super::stack::{Effect, MemberWrite};
use crate::convert::{Basis, ConvertError, Converter, Encoder, INVALID, TYPE_CHANGED, predecessor};
use crate::model::{
    Contents, Items, RecordView, RecordWriter, Reference, Shape, SpanSort, SpanType, Structure,
    Target, View, Writer,
};
use crate::pack::changes::{ArchivedChange as Change, ArchivedMember};
use crate::schema::plain::Span;
use crate::schema::value::MAX_DEPTH;

const NOTHING_BENEATH: &str = "it gives only part of a value that is no longer there";
const NOTHING_TO_CHANGE: &str = "there is no value for it to change";

/// The paths of the values that an abstract record has left for its descendants to give.
#[derive(Clone, Default)]
pub(super) struct Missing(pub BTreeSet<Vec<String>>);

impl Missing {
    /// Forgets the value at `path` and all inside it.
    pub fn clear(&mut self, path: &[String]) {
        self.0.retain(|missing| !missing.starts_with(path));
    }
}

/// Says whether a later patch replaces the value at a path.
pub(super) type Overruled<'f> = &'f dyn Fn(&[String]) -> bool;

/// Changes the record in `to`, whose spans are the copier's. `members` lie in `from`. `is_new` says that `to` is zeros.
pub(super) fn apply<'a>(
    copier: &mut Copier<'a>,
    (members, from): (&'a [ArchivedMember], RecordView<'a, '_>),
    (to, missing): (RecordWriter<'a, '_>, &mut Missing),
    is_new: bool,
    is_overruled: Overruled<'_>,
) -> Result<Vec<MemberWrite>, ConvertError> {
    let given = Given { name: "", change: &Change::MergeOrAdd, inside: members };
    let mut merger = Merger { copier, missing, is_overruled, path: Vec::new(), writes: Vec::new() };
    merger.record(given, from, to, is_new)?;
    Ok(merger.writes)
}

/// A member that a patch gives.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub name: &'a str,
    pub change: &'a Change,
    pub inside: &'a [ArchivedMember],
}

/// Splits a tree of members, flattened with each before those inside it, into its outermost ones.
pub(super) fn siblings(mut members: &[ArchivedMember]) -> Result<Vec<Given<'_>>, ConvertError> {
    let mut found = Vec::new();
    while let [first, rest @ ..] = members {
        let inside;
        (inside, members) =
            rest.split_at_checked(first.inside.to_native() as usize).ok_or(INVALID)?;
        found.push(Given { name: &first.name, change: &first.change, inside });
    }
    Ok(found)
}

/// Whether some members replace the value at `path` whole.
pub(super) fn replace(members: &[ArchivedMember], path: &[String]) -> bool {
    let [first, rest @ ..] = path else { return false };
    let given = siblings(members).unwrap_or_default().into_iter().find(|it| it.name == first);
    given.is_some_and(|it| {
        matches!(it.change, Change::Replace | Change::Drop) || replace(it.inside, rest)
    })
}

/// In each method, `is_new` says that no pack beneath has the value, and `to` is zeros.
struct Merger<'a, 'c> {
    copier: &'c mut Copier<'a>,
    missing: &'c mut Missing,
    is_overruled: Overruled<'c>,
    path: Vec<String>,
    writes: Vec<MemberWrite>,
}

impl<'a> Merger<'a, '_> {
    fn note(&mut self, effect: Effect) {
        if matches!(effect, Effect::Set | Effect::Create) {
            self.missing.clear(&self.path);
        }
        self.writes.push(MemberWrite { path: self.path.clone(), effect });
    }

    fn member(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Self) -> Result<(), ConvertError>,
    ) -> Result<(), ConvertError> {
        if self.path.len() >= MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        let depth = self.path.len();
        self.path.push(name.into());
        if let Err(error) = work(self)
            // A mod that changes a base may well replace what a descendant can no longer make of it.
            && !(self.is_overruled)(&self.path[..=depth])
        {
            return Err(error.under(format_args!(".{name}")));
        }
        self.path.truncate(depth);
        Ok(())
    }

    fn value(
        &mut self,
        given: Given<'a>,
        from: View<'a, '_>,
        mut to: Writer<'a, '_>,
        is_new: bool,
    ) -> Result<(), ConvertError> {
        let is_new = is_new || self.missing.0.remove(&self.path);
        match given.change {
            Change::Replace => {
                self.note(Effect::Set);
                to.clear();
                return self.copier.convert(from, to, Basis::Nothing);
            }
            Change::Unset => {
                self.missing.0.extend(is_new.then(|| self.path.clone()));
                return Ok(());
            }
            Change::Scale { .. } | Change::Edit { .. }
                if is_new || to.view().required().is_none() =>
            {
                return Err(NOTHING_TO_CHANGE.into());
            }
            Change::Scale { times, add } => {
                self.note(Effect::Adjust);
                return amounts::scale(to.some(), times, add);
            }
            Change::Edit { drop, append } => {
                self.note(Effect::Adjust);
                return self.list(from.shape.required(), [drop, append], to.some());
            }
            Change::Drop => return Err(INVALID.into()),
            Change::Merge | Change::MergeOrAdd => {}
        }
        match (from.contents(), to.shape.structure()) {
            (Contents::Optional(Some(inner)), _) => self.value(given, inner, to, is_new),
            (Contents::Optional(None) | Contents::Invalid, _) => Err(INVALID.into()),
            (_, Structure::Optional(_)) => {
                let was_none = to.view().required().is_none();
                if was_none && !is_new {
                    self.note(Effect::Create);
                }
                self.value(given, from, to.some(), was_none)
            }
            (Contents::Record(from), Structure::Record(_)) => {
                self.record(given, from, to.fields(), is_new)
            }
            (Contents::Variant(_, from), Structure::Union(union)) => {
                let tag = self.copier.variant_tag(union, from.record)?;
                let switches = !is_new && to.view().tag() != tag;
                if switches {
                    self.note(Effect::Create);
                    to.clear();
                }
                self.record(given, from, to.variant(tag), is_new || switches)
            }
            (Contents::Reference(from), Structure::Reference(new @ Target::Span(ty)))
                if from.target.is_like(new) =>
            {
                match ty.sort {
                    SpanSort::Boxed => self.boxed(given, from, ty, to, is_new),
                    SpanSort::Map if is_new && matches!(given.change, Change::Merge) => {
                        Err(NOTHING_BENEATH.into())
                    }
                    SpanSort::Map => self.map(given, from, ty, to),
                    SpanSort::Text | SpanSort::List => Err(TYPE_CHANGED.into()),
                }
            }
            (
                Contents::Scalar(_)
                | Contents::Reference(_)
                | Contents::Record(_)
                | Contents::Variant(..)
                | Contents::Items(_),
                _,
            ) => Err(TYPE_CHANGED.into()),
        }
    }

    /// Drops items from a list and appends others. Both are items of `old`, end to end.
    fn list(
        &mut self,
        old: &'a Shape,
        [dropped, appended]: [&[u8]; 2],
        mut to: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        let model = self.copier.model();
        let old_model = self.copier.old_model();
        let (old_item, _) = old.list_item(old_model.pools()).ok_or(INVALID)?;
        let (item, is_unique) = to.shape.list_item(model.pools()).ok_or(TYPE_CHANGED)?;
        let mut converted = |bytes| {
            let from = Items::new(old_model, old_item, bytes);
            let mut items = zeros(from.len(), item.size)?;
            let mut pairs = from.zip(Writer::each(model, item, &mut items));
            pairs.try_for_each(|(from, to)| self.copier.convert(from, to, Basis::Nothing))?;
            drop(pairs);
            Ok::<_, ConvertError>(items)
        };
        let dropped = converted(dropped)?;
        let appended = converted(appended)?;
        let pooled = to.shape.target().and_then(Target::span);
        let before = match (pooled, to.view().contents()) {
            (Some(ty), _) => Items::new(model, item, self.copier.stored(ty, span_in(&to)?)?),
            (None, Contents::Items(items)) => items,
            (None, _) => return Err(INVALID.into()),
        };

        let identity = |item| self.copier.identity(item);
        let dropped = BTreeSet::from_iter(Items::new(model, item, &dropped).map(identity));
        let kept = before.filter(|&item| dropped.is_empty() || !dropped.contains(&identity(item)));
        // Two mods may both append one item to a list that can hold it only once.
        let mut seen = BTreeSet::new();
        let all = kept.chain(Items::new(model, item, &appended));
        let all = all.filter(|&item| !is_unique || seen.insert(identity(item)));
        let items = Vec::from_iter(all.map(View::bytes)).concat();
        let len = items.len() / item.size;
        if !to.shape.allows_len(len) || to.shape.sequence().is_some_and(|it| len > it.capacity) {
            return Err(format!("the schema does not allow it {len} items").into());
        }
        if let Some(ty) = pooled {
            return self.copier.store(ty, &items).map(|span| to.set_span(span));
        }
        to.clear();
        to.set_len(len);
        to.items().zip(items.chunks_exact(item.size)).for_each(|(mut to, item)| to.set_bytes(item));
        Ok(())
    }

    fn boxed(
        &mut self,
        given: Given<'a>,
        from: Reference,
        ty: SpanType,
        mut to: Writer<'a, '_>,
        is_new: bool,
    ) -> Result<(), ConvertError> {
        let model = self.copier.model();
        let shape = model.item(ty);
        let mut from = self.copier.read(from.target.span().ok_or(INVALID)?, from.span())?;
        let mut item = match is_new {
            true => zeros(1, shape.size)?,
            false => self.copier.stored(ty, span_in(&to)?)?.to_vec(),
        };
        let is_whole = from.len() == 1 && item.len() == shape.size;
        let from = from.next().filter(|_| is_whole).ok_or(INVALID)?;
        self.value(given, from, Writer::new(model, shape, &mut item), is_new)?;
        self.copier.store(ty, &item).map(|span| to.set_span(span))
    }

    fn record(
        &mut self,
        given: Given<'a>,
        from: RecordView<'a, '_>,
        mut to: RecordWriter<'a, '_>,
        is_new: bool,
    ) -> Result<(), ConvertError> {
        let (old, new) = (from.record, to.record);
        let mut members =
            BTreeMap::from_iter(siblings(given.inside)?.into_iter().map(|it| (it.name, it)));
        for (index, field) in new.fields.iter().enumerate() {
            let to = to.field(field);
            let known = predecessor(old, field, index).map(|at| &old.fields[at]);
            let member = known.and_then(|known| members.remove(known.name.id.as_str()));
            if member.is_none() && !is_new {
                continue;
            } else if member.is_none() && known.is_some() && matches!(given.change, Change::Merge) {
                return Err(NOTHING_BENEATH.into());
            }
            self.member(&field.name.id, |merger| match (known.map(|it| from.field(it)), member) {
                (None, _) => merger.copier.fill(field, to, Basis::Nothing),
                (Some(from), Some(member)) => merger.value(member, from, to, is_new),
                (Some(from), None) => merger.copier.convert(from, to, Basis::Nothing),
            })?;
        }
        match members.keys().find(|&id| !new.has_retired(id)) {
            Some(id) => Err(format!("it no longer has the field `{id}`").into()),
            None => Ok(()),
        }
    }

    /// The patch's map, `from`, has a value for each member that is not dropped, in the same order.
    fn map(
        &mut self,
        given: Given<'a>,
        from: Reference,
        ty: SpanType,
        mut to: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        let model = self.copier.model();
        let shape = model.item(ty);
        let key_list = ty.keys().ok_or(INVALID)?;
        let (dropped, members): (Vec<_>, Vec<_>) =
            siblings(given.inside)?.into_iter().partition(|it| matches!(it.change, Change::Drop));
        let values = self.copier.read(from.target.span().ok_or(INVALID)?, from.span())?;
        if values.len() != members.len() {
            return Err(INVALID.into());
        }

        let mut entries = BTreeMap::new();
        let keys = self.copier.stored(key_list, span_in(&to)?)?.chunks_exact(size_of::<Span>());
        let items = self.copier.stored(ty, span_in(&to)?)?.chunks_exact(shape.size);
        for (key, item) in keys.map(Span::read).zip(items) {
            entries.insert(self.copier.stored(SpanType::TEXT, key)?.to_vec(), (key, item.to_vec()));
        }
        for member in dropped {
            if entries.remove(member.name.as_bytes()).is_some() {
                self.member(member.name, |merger| {
                    merger.note(Effect::Set);
                    Ok(())
                })?;
            }
        }
        for (member, from) in members.into_iter().zip(values) {
            let name = member.name.as_bytes();
            let is_new = !entries.contains_key(name);
            let (key, mut item) = match entries.remove(name) {
                Some(entry) => entry,
                None => (self.copier.store(SpanType::TEXT, name)?, zeros(1, shape.size)?),
            };
            self.member(member.name, |merger| {
                if is_new {
                    merger.note(Effect::AddKey);
                }
                merger.value(member, from, Writer::new(model, shape, &mut item), is_new)
            })?;
            entries.insert(name.to_vec(), (key, item));
        }
        if !to.shape.allows_len(entries.len()) {
            return Err(format!("the schema does not allow it {} keys", entries.len()).into());
        }

        let (keys, items): (Vec<Span>, Vec<_>) = entries.into_values().unzip();
        self.copier.store(key_list, bytemuck::cast_slice(&keys))?;
        self.copier.store(ty, &items.concat()).map(|span| to.set_span(span))
    }
}

/// The span that a value holds so far.
fn span_in(value: &Writer<'_, '_>) -> Result<Span, ConvertError> {
    Ok(value.view().reference().ok_or(INVALID)?.span())
}
