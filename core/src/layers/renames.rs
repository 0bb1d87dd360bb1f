//! Finds what a schema may have renamed without saying so. A layer's values would then give way to defaults.

use std::collections::{BTreeMap, BTreeSet};

use crate::convert::{ConvertError, Likeness, predecessor};
use crate::model::{Field, Model, RecordShape, Shape, Structure, Target};

/// Each field of a layer's schema that is gone, by its address, and the new field that could be it.
#[derive(Default)]
pub(super) struct UndeclaredRenames(BTreeMap<usize, String>);

impl UndeclaredRenames {
    /// `tables` has the successor of each table of `old`.
    pub fn between(old: &Model, new: &Model, tables: &[Option<usize>]) -> Self {
        let mut walk =
            Walk { likeness: Likeness::new(old, new), open: Vec::new(), found: Self::default() };
        if old.fingerprint() == new.fingerprint() {
            return walk.found;
        }
        for (own, table) in old.tables().iter().zip(tables) {
            walk.open.extend(table.map(|table| (&own.record, &new.tables()[table].record)));
        }
        for own in old.components() {
            let successor = new.component_successor(&own.record.name.id);
            walk.open.extend(successor.map(|at| (&own.record, &new.components()[at].record)));
        }
        let mut seen = BTreeSet::new();
        while let Some((old, new)) = walk.open.pop() {
            if seen.insert([address(old), address(new)]) {
                walk.record(old, new);
            }
        }
        walk.found
    }

    /// Refuses to drop the value of a field that may only have been renamed.
    pub fn may_drop(&self, field: &Field) -> Result<(), ConvertError> {
        match self.0.get(&address(field)) {
            Some(new) => Err(undeclared(&field.name.id, new)),
            None => Ok(()),
        }
    }

    /// As `may_drop`, for each field of a record.
    pub fn may_drop_any(&self, record: &RecordShape) -> Result<(), ConvertError> {
        record.fields.iter().try_for_each(|field| self.may_drop(field))
    }
}

/// As [`UndeclaredRenames::may_drop`], for a component of `old` that has no successor.
pub(super) fn may_drop_component(
    gone: &RecordShape,
    old: &Model,
    new: &Model,
) -> Result<(), ConvertError> {
    if new.schema().has_retired("component", &gone.name.id) {
        return Ok(());
    }
    let is_new = |came: &&RecordShape| {
        [&came.name.id].into_iter().chain(&came.name.was).all(|id| old.component(id).is_none())
    };
    let mut likeness = Likeness::new(old, new);
    let authored = new.components().iter().filter(|it| !it.runtime).map(|it| &it.record);
    match authored.filter(is_new).find(|came| likeness.record_may_be(gone, came)) {
        Some(came) => Err(undeclared(&gone.name.id, &came.name.id)),
        None => Ok(()),
    }
}

fn undeclared(old: &str, new: &str) -> ConvertError {
    format!(
        "`{old}` is gone, and `{new}` is new and could be it; the game must give that \
         `was: \"{old}\"` or list `{old}` as `retired`, or the layer must be built again"
    )
    .into()
}

/// A key for a field or a record. It is only ever looked up, so no result depends on it.
fn address<T>(thing: &T) -> usize {
    std::ptr::from_ref(thing).addr()
}

struct Walk<'a> {
    likeness: Likeness<'a>,
    /// Old records and their successors, which have yet to be compared.
    open: Vec<(&'a RecordShape, &'a RecordShape)>,
    found: UndeclaredRenames,
}

impl<'a> Walk<'a> {
    fn record(&mut self, old: &'a RecordShape, new: &'a RecordShape) {
        let mut is_kept = vec![false; old.fields.len()];
        let mut added = Vec::new();
        for (index, field) in new.fields.iter().enumerate() {
            match predecessor(old, field, index) {
                Some(at) => {
                    is_kept[at] = true;
                    self.shape(&old.fields[at].shape, &field.shape);
                }
                None => added.push(field),
            }
        }
        for (gone, is_kept) in old.fields.iter().zip(is_kept) {
            if !is_kept
                && !new.has_retired(&gone.name.id)
                && let Some(came) =
                    added.iter().find(|came| self.likeness.may_be(&gone.shape, &came.shape))
            {
                self.found.0.insert(address(gone), came.name.id.clone());
            }
        }
    }

    fn shape(&mut self, old: &'a Shape, new: &'a Shape) {
        let before = self.likeness.old;
        let now = self.likeness.new;
        match (innermost(before, old), innermost(now, new)) {
            (Structure::Record(old), Structure::Record(new)) => {
                self.open.push((&before.records()[old], &now.records()[new]));
            }
            (Structure::Union(old), Structure::Union(new)) => {
                let pair =
                    |old: &'a RecordShape| Some((old, now.variant_successor(new, &old.name.id)?.1));
                self.open.extend(before.variants(old).filter_map(pair));
            }
            // No other pair has fields in common.
            (_, _) => {}
        }
    }
}

/// What a value holds, through any containers.
fn innermost<'a>(model: &'a Model, shape: &'a Shape) -> Structure<'a> {
    match shape.structure() {
        Structure::Optional(inner) => innermost(model, inner),
        Structure::Sequence(sequence) => innermost(model, sequence.item),
        Structure::Reference(Target::Span(ty)) => innermost(model, model.item(ty)),
        leaf @ (Structure::Scalar(_)
        | Structure::Reference(_)
        | Structure::Record(_)
        | Structure::Union(_)) => leaf,
    }
}
