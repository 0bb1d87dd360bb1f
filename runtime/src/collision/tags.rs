//! Gives each filter among the sleepers a tag, so that a search of their tree passes over what it cannot meet.

use super::body::Filter;

/// The filters that find no tag free share this one.
const SHARED: usize = 31;

#[derive(Default)]
pub(super) struct Tags {
    filters: [Filter; SHARED + 1],
    len: usize,
}

impl Tags {
    pub fn add(&mut self, filter: Filter) {
        let at = self.position(filter);
        self.len = self.len.max(at + 1);
        // A shared filter must meet whatever any of its members does.
        let shared = || self.filters[SHARED].union(filter).for_pairs();
        self.filters[at] = if at < SHARED { filter } else { shared() };
    }

    #[inline]
    fn position(&self, filter: Filter) -> usize {
        let own = &self.filters[..self.len.min(SHARED)];
        own.iter().position(|&it| it == filter).unwrap_or(own.len())
    }

    /// The tag of a filter that has been added.
    #[inline]
    pub fn of(&self, filter: Filter) -> u32 {
        1 << self.position(filter)
    }

    /// Whether a body with this filter may have the tag that `of` gives.
    pub fn covers(&self, filter: Filter) -> bool {
        let at = self.position(filter);
        at < self.len && self.filters[at].union(filter.for_pairs()) == self.filters[at]
    }

    /// The tags of the bodies that a filter can meet.
    #[inline]
    pub fn met_by(&self, filter: Filter) -> u32 {
        self.those(|it| it.meets(filter))
    }

    /// The tags of the bodies that are on one of these channels.
    #[inline]
    pub fn on(&self, mask: u32) -> u32 {
        self.those(|it| it.channels & mask != 0)
    }

    #[inline]
    fn those(&self, is_wanted: impl Fn(Filter) -> bool) -> u32 {
        let filters = self.filters[..self.len].iter().enumerate();
        filters.fold(0, |tags, (at, &filter)| tags | u32::from(is_wanted(filter)) << at)
    }
}
