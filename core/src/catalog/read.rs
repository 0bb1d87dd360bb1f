//! Text, lists and maps, read in place. One from another revision reads as empty or as other
//! content, never as invalid memory.

use std::ops::Index;

use super::Catalog;
use crate::model::{Form, Shape};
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

    /// Visits each reference in a valid value, and in its lists, maps and boxed records. It looks into those
    /// only if their items can hold a form that `leads` accepts, which must accept such containers too.
    #[doc(hidden)]
    pub fn follow(
        &self,
        shape: &Shape,
        mut bytes: &[u8],
        leads: fn(&Form) -> bool,
        visit: &mut dyn FnMut(&Form, &[u8]),
    ) {
        self.model.references(shape, &mut bytes, 0, &mut |shape, bytes, at| {
            let bytes = &bytes[at..][..shape.size];
            match shape.form.pool().map(|pool| &self.model.pools()[pool].item) {
                Some(item) if self.model.can_hold(item, leads) => {
                    let items = self.items(Span::read(bytes)).chunks_exact(item.size);
                    items.for_each(|bytes| self.follow(item, bytes, leads, visit));
                }
                Some(_) => {}
                None => visit(&shape.form, bytes),
            }
        });
    }

    /// The items of a list or array of any sort.
    pub(crate) fn sequence<'a: 'b, 'b>(
        &'a self,
        shape: &'a Shape,
        bytes: &'b [u8],
    ) -> Option<(&'a Shape, std::slice::ChunksExact<'b, u8>)> {
        let (item, bytes) = match &shape.form {
            Form::List { pool, .. } => {
                (&self.model.pools()[*pool].item, self.items(Span::read(bytes)))
            }
            Form::Array { item, .. } => (&**item, bytes),
            Form::SmallList { item, .. } => {
                (&**item, &bytes[shape.align..][..usize::from(bytes[0]) * item.size])
            }
            _ => return None,
        };
        Some((item, bytes.chunks_exact(item.size)))
    }

    /// The keys and values of a map.
    pub(crate) fn entries(
        &self,
        span: Span,
        item: &Shape,
    ) -> impl Iterator<Item = (&str, &[u8])> + use<'_> {
        let keys = self.items(keys_of(span)).chunks_exact(size_of::<Span>());
        keys.map(|key| self.text(Span::read(key))).zip(self.items(span).chunks_exact(item.size))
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
