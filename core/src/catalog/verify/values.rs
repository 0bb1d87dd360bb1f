//! Checks values against their shapes.

use super::targets::LinkTargets;
use super::{Check, require};
use crate::catalog::Catalog;
use crate::catalog::read::keys_of;
use crate::fault::OutOfMemory;
use crate::memory::{try_collect, try_vec};
use crate::model::{
    Contents, Items, OUT_OF_RANGE, Reference, Shape, SpanSort, SpanType, TEXT_POOL, Target, View,
    is_zero,
};
use crate::pack::StoredPools;
use crate::schema::plain::{Entity, Span};
use crate::schema::value::MAX_DEPTH;

/// Verifies the values of one blob.
pub(super) struct Verifier<'a> {
    pub catalog: &'a Catalog,
    /// The blob's place among the tables and levels.
    source: usize,
    pools: StoredPools<'a>,
    /// The size of all the pools.
    pub pool_bytes: usize,
    /// `None` for a table, which holds no links.
    pub targets: Option<LinkTargets>,
    /// For each of `pools`, the items that some span has covered. Each is covered exactly once, which
    /// verifies them all and rules out cycles.
    claimed: Vec<Vec<bool>>,
    /// Text is never shared, so this bounds the work that overlapping spans could cause.
    text_left: usize,
}

impl<'a> Verifier<'a> {
    /// The pools must fit the model.
    pub fn new(
        catalog: &'a Catalog,
        source: usize,
        pools: StoredPools<'a>,
        targets: Option<LinkTargets>,
    ) -> Result<Self, OutOfMemory> {
        let mut claimed = try_vec(pools.iter().len())?;
        for (pool, bytes) in pools.iter() {
            let size = catalog.model.pools()[pool].item.size;
            let items = if pool == TEXT_POOL { 0 } else { bytes.len() / size };
            claimed.push(try_collect(std::iter::repeat_n(false, items))?);
        }
        let text_left = pools.get(TEXT_POOL).len();
        let pool_bytes = pools.iter().map(|(_, bytes)| bytes.len()).sum();
        Ok(Self { catalog, source, pools, pool_bytes, targets, claimed, text_left })
    }

    pub fn all_claimed(&self) -> Check {
        let is_all_claimed = self.claimed.iter().flatten().all(|&claimed| claimed);
        require(is_all_claimed, "it has items that no list holds")
    }

    /// How many things a reference can name by its number.
    pub fn count(&self, target: Target) -> usize {
        let index = self.catalog.archive.index();
        match target {
            Target::Entity => self.targets.as_ref().map_or(0, |targets| targets.count),
            Target::Asset => index.assets.len(),
            Target::Level | Target::FarEntity => index.levels.len(),
            Target::Definition { table } => index.tables[table].rows.to_native() as usize,
            Target::Span(_) => 0,
        }
    }

    pub fn value(&mut self, value: View<'a, '_>, depth: usize) -> Check {
        if self.catalog.draft && is_zero(value.bytes()) {
            return Ok(());
        }
        require(depth <= MAX_DEPTH, "it nests too deeply")?;
        match value.contents() {
            Contents::Scalar(scalar) => scalar.verify(value.bytes()),
            Contents::Reference(reference) => self.reference(value.shape, reference, depth),
            Contents::Record(fields) | Contents::Variant(_, fields) => {
                value.verify_layout()?;
                fields.iter().try_for_each(|(_, value)| self.value(value, depth + 1))
            }
            Contents::Items(mut items) => {
                require(value.shape.allows_len(items.len()), OUT_OF_RANGE)?;
                value.verify_layout()?;
                items.try_for_each(|item| self.value(item, depth + 1))
            }
            Contents::Optional(Some(inner)) => {
                value.verify_layout().and_then(|()| self.value(inner, depth))
            }
            Contents::Optional(None) | Contents::Invalid => value.verify_layout(),
        }
    }

    fn reference(&mut self, shape: &Shape, reference: Reference, depth: usize) -> Check {
        let index = reference.index();
        let exists =
            require(index < self.count(reference.target), "it refers to something that is missing");
        match reference.target {
            Target::Span(ty) => self.span(shape, ty, reference.span(), depth),
            // The entity of a far link lies in another blob, and is checked when the link is followed.
            Target::Level | Target::FarEntity | Target::Definition { .. } => exists,
            Target::Asset => {
                exists?;
                let found = &self.catalog.archive.index().assets[index].kind;
                let is_right =
                    shape.asset_kind().is_none_or(|kind| found.is_empty() || found == kind);
                require(is_right, "its asset is of another kind")
            }
            Target::Entity => {
                exists?;
                require(reference.entity().generation == Entity::FIRST_GENERATION, OUT_OF_RANGE)?;
                let targets = self.targets.as_ref();
                let has = |&component| {
                    targets.is_some_and(|it| it.all_have([index].into_iter(), component))
                };
                let has_all = self.catalog.draft || shape.required_components().iter().all(has);
                require(has_all, "its target lacks a required component")
            }
        }
    }

    fn span(&mut self, shape: &Shape, ty: SpanType, span: Span, depth: usize) -> Check {
        if ty.sort == SpanSort::Text {
            return require(shape.allows_len(self.text(span)?.chars().count()), OUT_OF_RANGE);
        }
        require(shape.allows_len(span.len as usize), OUT_OF_RANGE)?;
        if let Some(keys) = ty.keys().filter(|_| span.len > 0) {
            self.keys(keys, keys_of(span))?;
        }
        // A boxed record counts as a level when its fields are checked.
        let depth = depth + usize::from(ty.sort != SpanSort::Boxed);
        self.claim(ty, span)?.try_for_each(|item| self.value(item, depth))
    }

    fn keys(&mut self, ty: SpanType, span: Span) -> Check {
        let mut previous = None;
        for key in self.claim(ty, span)?.filter_map(View::reference) {
            let key = Some(self.text(key.span())?);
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
        let range = span.bytes(model.pools()[pool].item.size);
        let bytes = range.and_then(|range| self.pools.get(pool).get(range));
        bytes.filter(|_| here).ok_or("it points outside its blob")
    }

    fn text(&mut self, span: Span) -> Result<&'a str, &'static str> {
        let bytes = self.locate(TEXT_POOL, span)?;
        self.text_left =
            self.text_left.checked_sub(bytes.len()).ok_or("its text overlaps other text")?;
        str::from_utf8(bytes).map_err(|_| "its text is not UTF-8")
    }

    /// Marks a span's items as belonging to it, and gives them.
    fn claim(&mut self, ty: SpanType, span: Span) -> Result<Items<'a, 'a>, &'static str> {
        let model = &*self.catalog.model;
        let bytes = self.locate(ty.pool, span)?;
        if let Some(at) = self.pools.position(ty.pool) {
            let flags = &mut self.claimed[at][span.start as usize..][..span.len as usize];
            require(!flags.contains(&true), "its items belong to another list")?;
            flags.fill(true);
        }
        Ok(Items::new(model, model.item(ty), bytes))
    }
}
