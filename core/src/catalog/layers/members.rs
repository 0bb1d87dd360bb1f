//! Applies a patch to the members of one field, at any depth.

use std::collections::BTreeMap;

use super::carry::{Carrier, zeros};
use crate::convert::{Basis, Convert, Flaw, INVALID, namesake};
use crate::model::{Form, RecordShape, Shape, TEXT_POOL};
use crate::pack::blobs::{ArchivedChange as Change, ArchivedMember};
use crate::schema::Count;
use crate::schema::plain::Span;
use crate::schema::value::MAX_DEPTH;

/// One thing that a patch did inside a field.
pub(super) struct MemberWrite {
    /// From the field down, by the ids of the game's schema.
    pub path: Vec<String>,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// It wrote the value, and all that is in it.
    Set,
    /// It put a record or a map in place of none, or of another variant. The members that it gave follow.
    Start,
    /// It added a key to a map. What it gave for that key follows.
    AddKey,
}

const NOTHING_BENEATH: &str = "it gives only part of a value that is no longer there";

/// Changes the value in `to`, whose spans are the carrier's. `members` are those of a `Merge`.
pub(super) fn apply<'a>(
    carrier: &mut Carrier<'a>,
    members: &'a [ArchivedMember],
    (old, from): (&'a Shape, &[u8]),
    to: (&'a Shape, &mut [u8]),
) -> Result<Vec<MemberWrite>, Flaw> {
    let given = *siblings(members)?.first().ok_or(INVALID)?;
    let mut merger = Merger { carrier, path: Vec::new(), writes: Vec::new() };
    merger.value(given, (old, from), to, false)?;
    Ok(merger.writes)
}

/// A member that a patch gives.
#[derive(Clone, Copy)]
struct Given<'a> {
    name: &'a str,
    change: Change,
    inside: &'a [ArchivedMember],
}

/// The outermost of some members that are in pre-order.
fn siblings(mut members: &[ArchivedMember]) -> Result<Vec<Given<'_>>, Flaw> {
    let mut found = Vec::new();
    while let [first, rest @ ..] = members {
        let inside;
        (inside, members) =
            rest.split_at_checked(first.inside.to_native() as usize).ok_or(INVALID)?;
        found.push(Given { name: &first.name, change: first.change, inside });
    }
    Ok(found)
}

/// In each method, `is_new` says that no pack beneath has the value, and `to` is zeros.
struct Merger<'a, 'c> {
    carrier: &'c mut Carrier<'a>,
    path: Vec<String>,
    writes: Vec<MemberWrite>,
}

impl<'a> Merger<'a, '_> {
    fn note(&mut self, effect: Effect) {
        self.writes.push(MemberWrite { path: self.path.clone(), effect });
    }

    fn member(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Self) -> Result<(), Flaw>,
    ) -> Result<(), Flaw> {
        if self.path.len() >= MAX_DEPTH {
            return Err("it nests too deeply".into());
        }
        self.path.push(name.into());
        work(self).map_err(|flaw| flaw.under(format_args!(".{name}")))?;
        self.path.pop();
        Ok(())
    }

    fn value(
        &mut self,
        given: Given<'a>,
        (old, from): (&'a Shape, &[u8]),
        (new, to): (&'a Shape, &mut [u8]),
        is_new: bool,
    ) -> Result<(), Flaw> {
        if given.change == Change::Replace {
            self.note(Effect::Set);
            to.fill(0);
            return self.carrier.convert(old, from, new, to, Basis::Nothing);
        }
        let old_model = self.carrier.old_model();
        let model = &**self.carrier.catalog().model();
        match (&old.form, &new.form) {
            (Form::Optional(inner), _) => {
                self.value(given, (inner, &from[..inner.size]), (new, to), is_new)
            }
            (_, Form::Optional(inner)) => {
                let was_none = std::mem::replace(&mut to[inner.size], 1) == 0;
                if was_none && !is_new {
                    self.note(Effect::Start);
                }
                self.value(given, (old, from), (inner, &mut to[..inner.size]), was_none)
            }
            (&Form::Boxed { pool: old_pool }, &Form::Boxed { pool }) => {
                let old = &old_model.pools()[old_pool].item;
                let new = &model.pools()[pool].item;
                let from = self.carrier.take(old_pool, Span::read(from))?;
                let mut item = match is_new {
                    true => zeros(1, new.size)?,
                    false => self.carrier.kept(pool, Span::read(to))?.to_vec(),
                };
                if from.len() != old.size || item.len() != new.size {
                    return Err(INVALID.into());
                }
                self.value(given, (old, from), (new, &mut item), is_new)?;
                self.carrier.keep(pool, &item).map(|span| span.write(to))
            }
            (&Form::Record(old), &Form::Record(new)) => {
                let old = &old_model.records()[old];
                self.record(given, (old, from), (&model.records()[new], to), is_new)
            }
            (&Form::Union(old), &Form::Union(new)) => {
                let old = &old_model.unions()[old];
                let new = &model.unions()[new];
                let variant = old.variants.get(usize::from(from[0])).ok_or(INVALID)?;
                let variant = &old_model.records()[*variant];
                let id = &variant.name.id;
                let mut variants = new.variants.iter().map(|&at| &model.records()[at]).enumerate();
                let (tag, successor) = variants
                    .find(|(_, known)| known.name.answers_to(id))
                    .ok_or_else(|| format!("it no longer has the variant `{id}`"))?;
                let switches = !is_new && usize::from(to[0]) != tag;
                if switches {
                    self.note(Effect::Start);
                    to.fill(0);
                }
                to[0] = tag as u8;
                let to = (successor, &mut to[new.align..]);
                self.record(given, (variant, &from[old.align..]), to, is_new || switches)
            }
            (Form::Map { .. }, Form::Map { .. }) if is_new && given.change == Change::Merge => {
                Err(NOTHING_BENEATH.into())
            }
            (&Form::Map { pool: old_pool, .. }, &Form::Map { pool, count }) => {
                self.map(given, (old_pool, Span::read(from)), pool, count, to)
            }
            _ => Err("its type has changed".into()),
        }
    }

    fn record(
        &mut self,
        given: Given<'a>,
        (old, from): (&'a RecordShape, &[u8]),
        (new, to): (&'a RecordShape, &mut [u8]),
        is_new: bool,
    ) -> Result<(), Flaw> {
        let mut members =
            BTreeMap::from_iter(siblings(given.inside)?.into_iter().map(|it| (it.name, it)));
        for (index, field) in new.fields.iter().enumerate() {
            let to = &mut to[field.range()];
            let known = namesake(old, field, index).map(|at| &old.fields[at]);
            let member = known.and_then(|known| members.remove(known.name.id.as_str()));
            if member.is_none() && !is_new {
                continue;
            } else if member.is_none() && known.is_some() && given.change == Change::Merge {
                return Err(NOTHING_BENEATH.into());
            }
            self.member(&field.name.id, |merger| {
                let Some(known) = known else {
                    return merger.carrier.fill(field, to, Basis::Nothing);
                };
                let old = &known.shape;
                let new = &field.shape;
                let from = &from[known.range()];
                match member {
                    Some(member) => merger.value(member, (old, from), (new, to), is_new),
                    None => merger.carrier.convert(old, from, new, to, Basis::Nothing),
                }
            })?;
        }
        match members.keys().find(|&id| !new.retired.iter().any(|retired| retired == id)) {
            Some(id) => Err(format!("it no longer has the field `{id}`").into()),
            None => Ok(()),
        }
    }

    /// The patch's map has a value for each member that is given, in the same order.
    fn map(
        &mut self,
        given: Given<'a>,
        (old_pool, span): (usize, Span),
        pool: usize,
        count: Count,
        to: &mut [u8],
    ) -> Result<(), Flaw> {
        let old = &self.carrier.old_model().pools()[old_pool].item;
        let new = &self.carrier.catalog().model().pools()[pool].item;
        let members = siblings(given.inside)?;
        let values = self.carrier.take(old_pool, span)?.chunks_exact(old.size);
        if values.len() != members.len() {
            return Err(INVALID.into());
        }

        let mut entries = BTreeMap::new();
        let keys = self.carrier.kept(pool + 1, Span::read(to))?.chunks_exact(size_of::<Span>());
        let items = self.carrier.kept(pool, Span::read(to))?.chunks_exact(new.size);
        for (key, item) in keys.map(Span::read).zip(items) {
            entries.insert(self.carrier.kept(TEXT_POOL, key)?.to_vec(), (key, item.to_vec()));
        }
        for (member, from) in members.into_iter().zip(values) {
            let name = member.name.as_bytes();
            let is_new = !entries.contains_key(name);
            let (key, mut item) = match entries.remove(name) {
                Some(entry) => entry,
                None => (self.carrier.keep(TEXT_POOL, name)?, zeros(1, new.size)?),
            };
            self.member(member.name, |merger| {
                if is_new {
                    merger.note(Effect::AddKey);
                }
                merger.value(member, (old, from), (new, &mut item), is_new)
            })?;
            entries.insert(name.to_vec(), (key, item));
        }
        if !count.allows(entries.len()) {
            return Err(format!("the schema does not allow it {} keys", entries.len()).into());
        }

        let (keys, items): (Vec<Span>, Vec<_>) = entries.into_values().unzip();
        self.carrier.keep(pool + 1, bytemuck::cast_slice(&keys))?;
        self.carrier.keep(pool, &items.concat()).map(|span| span.write(to))
    }
}
