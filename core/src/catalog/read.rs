//! Text, lists and maps, read in place. One from another revision reads as empty or as other
//! content, never as invalid memory.

use std::ops::Index;

use super::Catalog;
use crate::model::{Items, Leaf, Reference, SpanType, View};
use crate::schema::plain::{List, Map, Nested, Plain, Span, Text};

impl Index<Text> for Catalog {
    type Output = str;
    #[inline]
    fn index(&self, text: Text) -> &str {
        self.text(text.0)
    }
}

impl<T: Plain> Index<List<T>> for Catalog {
    type Output = [T];
    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        self.slice(list.0)
    }
}

impl<T: Plain> Index<Nested<T>> for Catalog {
    type Output = T;
    #[inline]
    #[track_caller]
    fn index(&self, nested: Nested<T>) -> &T {
        self.slice(nested.0).first().expect("this `Nested` does not come from this catalog")
    }
}

impl Catalog {
    /// A map's entries.
    pub fn map<T: Plain>(&self, map: Map<T>) -> MapView<'_, T> {
        MapView { catalog: self, keys: self.slice(keys_of(map.0)), values: self.slice(map.0) }
    }

    /// Visits each wanted reference in a valid value, and in its lists, maps and boxed records at any depth.
    #[doc(hidden)]
    pub fn follow(&self, value: View<'_, '_>, wanted: Leaf, visit: &mut dyn FnMut(Reference)) {
        let leads_on = wanted | Leaf::CONTAINER;
        value.leaves(leads_on, &mut |leaf| {
            let Some(reference) = leaf.reference() else { return };
            if leaf.shape.can_hold(wanted) {
                visit(reference);
            }
            if let Some(ty) = reference.target.span()
                && self.model.item(ty).can_hold(leads_on)
            {
                self.views(ty, reference.span()).for_each(|item| self.follow(item, wanted, visit));
            }
        });
    }

    /// The items of a span.
    pub(crate) fn views(&self, ty: SpanType, span: Span) -> Items<'_, '_> {
        Items::new(&self.model, self.model.item(ty), self.items(span))
    }

    /// The keys of a map, in order. Any other span has none.
    pub(crate) fn keys(&self, ty: SpanType, span: Span) -> impl Iterator<Item = &str> {
        let keys = ty.keys().into_iter().flat_map(move |list| self.views(list, keys_of(span)));
        keys.filter_map(|key| Some(self.text(key.reference()?.span())))
    }
}

/// A map's keys lie in the pool after its values.
pub(super) fn keys_of(values: Span) -> Span {
    Span { source: values.source.wrapping_add(1), ..values }
}

/// The entries of a [`Map`], in key order.
pub struct MapView<'a, T> {
    catalog: &'a Catalog,
    keys: &'a [Text],
    values: &'a [T],
}

impl<'a, T> MapView<'a, T> {
    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&'a T> {
        self.values.get(self.keys.binary_search_by(|&found| self.catalog[found].cmp(key)).ok()?)
    }

    /// Every key and value, lowest key first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a str, &'a T)> + use<'a, T> {
        let catalog = self.catalog;
        self.keys.iter().map(move |&key| &catalog[key]).zip(self.values)
    }
}
