//! Checks values against their shapes.

use std::fmt;
use std::ops::Range;

use rkyv::vec::ArchivedVec;

use super::targets::Targets;
use super::words::{Bound, WordBounds};
use super::{Check, WORST_COST, holds, require};
use crate::catalog::Catalog;
use crate::catalog::read::keys_of;
use crate::catalog::tables::small_text;
use crate::fault::OutOfMemory;
use crate::memory::try_vec;
use crate::model::{Field, Form, RecordShape, Shape, TEXT_POOL, unsigned};
use crate::pack::blobs::ArchivedColumn;
use crate::schema::plain::{Entity, Span};
use crate::schema::value::MAX_DEPTH;

const PADDING: &str = "its padding is not zero";

/// A bad value, and where it is.
pub(super) struct Flaw<'a> {
    record: &'a RecordShape,
    field: &'a Field,
    row: usize,
    cause: &'static str,
}

impl fmt::Display for Flaw<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}.{}` in row {}: {}",
            self.record.name.id, self.field.name.id, self.row, self.cause
        )
    }
}

/// Verifies the values of one blob.
pub(super) struct Verifier<'a> {
    catalog: &'a Catalog,
    source: usize,
    pools: &'a [ArchivedVec<u8>],
    targets: Option<Targets>,
    /// For each pool, the items that some span has covered. Each is covered exactly once, which
    /// verifies them all and rules out cycles.
    claimed: Vec<Vec<bool>>,
    /// Text is never shared, so this bounds the work that overlapping spans could cause.
    text_left: usize,
}

impl<'a> Verifier<'a> {
    pub fn new(
        catalog: &'a Catalog,
        source: usize,
        pools: &'a [ArchivedVec<u8>],
        targets: Option<Targets>,
    ) -> Result<Self, OutOfMemory> {
        let mut claimed = try_vec(pools.len())?;
        for (index, (bytes, pool)) in pools.iter().zip(catalog.model.pools()).enumerate() {
            let items = if index == TEXT_POOL { 0 } else { bytes.len() / pool.item.size };
            let mut flags = try_vec(items)?;
            flags.resize(items, false);
            claimed.push(flags);
        }
        let text_left = pools.get(TEXT_POOL).map_or(0, |text| text.len());
        Ok(Self { catalog, source, pools, targets, claimed, text_left })
    }

    pub fn pools_fit(&self) -> Check {
        let model = &self.catalog.model;
        let mut pools = self.pools.iter().zip(model.pools());
        let fit =
            pools.all(|(bytes, pool)| holds(bytes, bytes.len() / pool.item.size, pool.item.size));
        require(fit && self.pools.len() == model.stored_pools(), "its lists have the wrong size")
    }

    pub fn all_claimed(&self) -> Check {
        require(
            self.claimed.iter().flatten().all(|&claimed| claimed),
            "it has items that no list holds",
        )
    }

    /// The work of checking one of `rows` rows, with its share of the pools if it has lists or text.
    pub fn row_cost(&self, record: &RecordShape, rows: usize) -> usize {
        let mut cost = 0;
        for field in &record.fields {
            leaves(self.catalog, &field.shape, field.offset, &mut |shape, _| {
                cost += shape.size
                    * if self.word_bounds(shape).next().is_some() { 1 } else { WORST_COST };
            });
        }
        let has_spans = |form: &Form| form.pool().is_some() || matches!(form, Form::Text(_));
        let pools =
            self.pools.iter().filter(|_| self.catalog.model.record_can_hold(record, has_spans));
        cost + (pools.map(|pool| pool.len()).sum::<usize>() / rows.max(1))
            .saturating_mul(WORST_COST)
    }

    pub fn component(
        &mut self,
        column: &ArchivedColumn,
        rows: Range<usize>,
    ) -> Result<(), Flaw<'a>> {
        let component = &self.catalog.model.components()[column.component()];
        let record = &component.record;
        let Some(inherits) = component
            .inherits
            .as_ref()
            .filter(|_| column.inherited[rows.clone()].iter().any(|&mask| mask != 0))
        else {
            return self.column(record, &column.rows, rows);
        };
        for row in rows {
            let bytes = &column.rows[row * record.size..][..record.size];
            if let Some((field, _)) = gaps(record).find(|(_, gap)| !is_zero(&bytes[gap.clone()])) {
                return Err(Flaw { record, field, row, cause: PADDING });
            }
            let named = inherits.definition(record, bytes).is_some();
            for (index, (field, offset)) in record.fields.iter().zip(&inherits.offsets).enumerate()
            {
                let bytes = &bytes[field.range()];
                let checked = if column.is_inherited(row, index) {
                    require(
                        is_zero(bytes) && offset.is_some() && (named || self.catalog.draft),
                        "it cannot be inherited",
                    )
                } else {
                    self.value(&field.shape, bytes, 0)
                };
                checked.map_err(|cause| Flaw { record, field, row, cause })?;
            }
        }
        Ok(())
    }

    /// Checks all 32-bit fields in one sweep without branches, then the rest a field at a time.
    pub fn column(
        &mut self,
        record: &'a RecordShape,
        column: &[u8],
        rows: Range<usize>,
    ) -> Result<(), Flaw<'a>> {
        let catalog = self.catalog;
        let bytes = &column[rows.start * record.size..rows.end * record.size];
        let swept = WordBounds::new(record.size).is_some_and(|mut bounds| {
            for field in &record.fields {
                leaves(catalog, &field.shape, field.offset, &mut |shape, offset| {
                    self.word_bounds(shape)
                        .enumerate()
                        .for_each(|(word, bound)| bounds.set(offset / 4 + word, bound));
                });
            }
            bounds.hold_for(bytes)
        });
        for (field, gap) in gaps(record) {
            let mut result = Ok(());
            let mut end = field.offset;
            let padding_of_rows = |gap: Range<usize>| {
                let mut rows = rows.clone().zip(bytes.chunks_exact(record.size));
                let found =
                    (!gap.is_empty()).then(|| rows.find(|row| !is_zero(&row.1[gap.clone()])));
                found
                    .flatten()
                    .map_or(Ok(()), |(row, _)| Err(Flaw { record, field, row, cause: PADDING }))
            };
            leaves(catalog, &field.shape, field.offset, &mut |shape, offset| {
                if result.is_ok() {
                    result =
                        padding_of_rows(std::mem::replace(&mut end, offset + shape.size)..offset);
                }
                let values =
                    bytes.chunks_exact(record.size).map(|row| &row[offset..][..shape.size]);
                if result.is_ok() && !(swept && self.sweep_suffices(shape, values.clone())) {
                    let flaw = |row, cause| Flaw { record, field, row, cause };
                    result = rows.clone().zip(values).try_for_each(|(row, bytes)| {
                        self.value(shape, bytes, 0).map_err(|cause| flaw(row, cause))
                    });
                }
            });
            result?;
            padding_of_rows(end..gap.end)?;
        }
        Ok(())
    }

    /// The bounds of each 32-bit word of a value, if it is made of such words.
    fn word_bounds(&self, shape: &Shape) -> impl Iterator<Item = Bound> + use<> {
        let (first, rest, words) = match &shape.form {
            Form::Floats(floats) if floats.width == 4 => {
                let bound = Bound::floats(floats.min as f32, floats.max as f32);
                (bound, bound, floats.lanes)
            }
            Form::Integer(integer) if shape.size == 4 => {
                (Bound::integers(integer.min, integer.max), Bound::ANY, 1)
            }
            Form::Entity { .. } => {
                let generation = Entity::FIRST_GENERATION.into();
                (Bound::below(self.count(&shape.form)), Bound::integers(generation, generation), 2)
            }
            Form::Asset { kind: None } | Form::Level | Form::Definition { .. } => {
                (Bound::below(self.count(&shape.form)), Bound::ANY, 1)
            }
            _ => (Bound::ANY, Bound::ANY, 0),
        };
        std::iter::once(first).chain(std::iter::repeat(rest)).take(words)
    }

    fn sweep_suffices<'b>(
        &self,
        shape: &Shape,
        values: impl Iterator<Item = &'b [u8]> + Clone,
    ) -> bool {
        match (&shape.form, &self.targets) {
            (Form::Entity { requires }, Some(targets)) => {
                let ordinals = values.map(|link| unsigned(&link[..4]) as usize);
                requires.iter().all(|&component| targets.all_have(ordinals.clone(), component))
            }
            _ => self.word_bounds(shape).next().is_some(),
        }
    }

    /// How many things a reference of this form can name.
    fn count(&self, form: &Form) -> usize {
        let index = self.catalog.archive.index();
        match form {
            Form::Entity { .. } => self.targets.as_ref().map_or(0, |targets| targets.count),
            Form::Asset { .. } => index.assets.len(),
            Form::Definition { table } => index.tables[*table].rows.to_native() as usize,
            _ => index.levels.len(),
        }
    }

    fn value(&mut self, shape: &'a Shape, bytes: &[u8], depth: usize) -> Check {
        if self.catalog.draft && is_zero(bytes) {
            return Ok(());
        }
        require(depth <= MAX_DEPTH, "it nests too deeply")?;
        let model = &*self.catalog.model;
        let in_range = |holds| require(holds, "it is out of range");
        let names_something = |verifier: &Self| {
            require(
                (unsigned(&bytes[..4]) as usize) < verifier.count(&shape.form),
                "it refers to something that is missing",
            )
        };
        match &shape.form {
            Form::Boolean => in_range(bytes[0] <= 1),
            Form::Integer(integer) => {
                in_range((integer.min..=integer.max).contains(&integer.read(bytes)))
            }
            Form::Floats(floats) => in_range(
                bytes.chunks_exact(floats.width).all(|lane| floats.allows(floats.read(lane))),
            ),
            Form::Uuid => Ok(()),
            Form::Enum(choices) => in_range((unsigned(bytes) as usize) < choices.len()),
            Form::Text(limits) => {
                in_range(limits.length.allows(self.text(Span::read(bytes))?.chars().count()))
            }
            Form::SmallText(limits) => {
                in_range(
                    small_text(bytes)
                        .is_some_and(|text| limits.length.allows(text.chars().count())),
                )?;
                padding(&bytes[1 + usize::from(bytes[0])..])
            }
            // The target of a far link lies in another blob, and is checked when it is followed.
            Form::Level
            | Form::FarEntity { .. }
            | Form::Definition { .. }
            | Form::Asset { kind: None } => names_something(self),
            Form::Asset { kind: Some(kind) } => {
                names_something(self)?;
                let found = &self.catalog.archive.index().assets[unsigned(bytes) as usize].kind;
                require(found.is_empty() || found == kind, "its asset is of another kind")
            }
            Form::Entity { requires } => {
                names_something(self)?;
                let has = |&component| {
                    self.targets.as_ref().is_some_and(|targets| {
                        targets.all_have([unsigned(&bytes[..4]) as usize].into_iter(), component)
                    })
                };
                in_range(unsigned(&bytes[4..]) == u64::from(Entity::FIRST_GENERATION))?;
                require(
                    self.catalog.draft || requires.iter().all(has),
                    "its target lacks a required component",
                )
            }
            Form::Record(record) => self.record(&model.records()[*record], bytes, depth),
            Form::Union(union) => {
                let union = &model.unions()[*union];
                let variant =
                    union.variants.get(usize::from(bytes[0])).ok_or("its variant is unknown")?;
                let variant = &model.records()[*variant];
                padding(&bytes[1..union.align])?;
                padding(&bytes[union.align + variant.size..])?;
                self.record(variant, &bytes[union.align..], depth)
            }
            Form::Optional(inner) => match bytes[inner.size] {
                1 => {
                    padding(&bytes[inner.size + 1..])?;
                    self.value(inner, &bytes[..inner.size], depth)
                }
                _ => require(is_zero(bytes), "it is neither present nor absent"),
            },
            Form::Array { item, .. } => self.items(item, bytes, depth + 1),
            Form::SmallList { item, count, .. } => {
                let len = usize::from(bytes[0]);
                let (used, spare) = bytes[shape.align..]
                    .split_at_checked(len * item.size)
                    .ok_or("it is too long")?;
                in_range(count.allows(len))?;
                padding(&bytes[1..shape.align])?;
                padding(spare)?;
                self.items(item, used, depth + 1)
            }
            Form::Boxed { pool } => {
                in_range(Span::read(bytes).len == 1)?;
                let item = self.claim(*pool, Span::read(bytes))?;
                self.items(&model.pools()[*pool].item, item, depth)
            }
            Form::List { pool, count, .. } | Form::Map { pool, count } => {
                let span = Span::read(bytes);
                in_range(count.allows(span.len as usize))?;
                if matches!(shape.form, Form::Map { .. }) && span.len > 0 {
                    self.keys(pool + 1, keys_of(span))?;
                }
                let items = self.claim(*pool, span)?;
                self.items(&model.pools()[*pool].item, items, depth + 1)
            }
        }
    }

    fn record(&mut self, record: &'a RecordShape, bytes: &[u8], depth: usize) -> Check {
        gaps(record).try_for_each(|(field, gap)| {
            padding(&bytes[gap])?;
            self.value(&field.shape, &bytes[field.range()], depth + 1)
        })
    }

    fn items(&mut self, item: &'a Shape, bytes: &[u8], depth: usize) -> Check {
        bytes.chunks_exact(item.size).try_for_each(|bytes| self.value(item, bytes, depth))
    }

    fn keys(&mut self, pool: usize, span: Span) -> Check {
        let mut previous = None;
        for key in self.claim(pool, span)?.chunks_exact(size_of::<Span>()) {
            let key = Some(self.text(Span::read(key))?);
            require(std::mem::replace(&mut previous, key) < key, "its keys are out of order")?;
        }
        Ok(())
    }

    /// A span's bytes, if it lies in `pool` of this blob.
    fn locate(&self, pool: usize, span: Span) -> Result<&'a [u8], &'static str> {
        if span.len == 0 {
            // As with padding, a save would not keep the rest.
            require(span == Span::default(), "it is empty, and not all zeros")?;
            return Ok(&[]);
        }
        let model = &self.catalog.model;
        let here =
            u64::from(span.source) == (self.source as u64) << model.pool_bits() | pool as u64;
        let bytes = span
            .bytes(model.pools()[pool].item.size)
            .and_then(|range| self.pools.get(pool)?.get(range));
        bytes.filter(|_| here).ok_or("it points outside its blob")
    }

    fn text(&mut self, span: Span) -> Result<&'a str, &'static str> {
        let bytes = self.locate(TEXT_POOL, span)?;
        self.text_left =
            self.text_left.checked_sub(bytes.len()).ok_or("its text overlaps other text")?;
        str::from_utf8(bytes).map_err(|_| "its text is not UTF-8")
    }

    fn claim(&mut self, pool: usize, span: Span) -> Result<&'a [u8], &'static str> {
        let bytes = self.locate(pool, span)?;
        let flags = &mut self.claimed[pool][span.start as usize..][..span.len as usize];
        require(!flags.contains(&true), "its items belong to another list")?;
        flags.fill(true);
        Ok(bytes)
    }
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// The state hash covers padding and a save does not keep it, so only zero survives both.
fn padding(bytes: &[u8]) -> Check {
    require(is_zero(bytes), PADDING)
}

/// Each field, and the padding that follows it.
fn gaps(record: &RecordShape) -> impl Iterator<Item = (&Field, Range<usize>)> {
    let ends = record.fields.iter().skip(1).map(|next| next.offset).chain([record.size]);
    record.fields.iter().zip(ends).map(|(field, end)| (field, field.range().end..end))
}

/// Visits, in order, the parts of a value that lie at fixed offsets and are not records or arrays.
fn leaves<'a>(
    catalog: &'a Catalog,
    shape: &'a Shape,
    offset: usize,
    visit: &mut impl FnMut(&'a Shape, usize),
) {
    match &shape.form {
        Form::Record(record) => {
            let fields = &catalog.model.records()[*record].fields;
            fields
                .iter()
                .for_each(|field| leaves(catalog, &field.shape, offset + field.offset, visit));
        }
        Form::Array { item, length } => {
            (0..*length).for_each(|at| leaves(catalog, item, offset + at * item.size, visit))
        }
        _ => visit(shape, offset),
    }
}
