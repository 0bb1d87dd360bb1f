//! The lists that a level gives its entities.

use super::list_pool::room_for;
use crate::catalog::Level;
use crate::schema::plain::Span;

impl<'a> Level<'a> {
    /// The ordinal of each entity that it gives a list of this component, and the bytes of the items.
    pub(crate) fn lists(self, component: usize) -> impl Iterator<Item = (usize, &'a [u8])> {
        self.columns(component).flat_map(move |(group, column)| {
            let spans = column.rows.chunks_exact(size_of::<Span>()).map(Span::read);
            let lists = spans.map(move |span| self.catalog().items(span));
            group.ordinals.iter().map(|ordinal| ordinal.to_native() as usize).zip(lists)
        })
    }

    /// The room that those lists take in a pool.
    pub(crate) fn list_room(self, component: usize) -> usize {
        let size = self.catalog().model().components()[component].value_record().size;
        let rooms = self.lists(component).map(|(_, items)| room_for(items.len() / size));
        rooms.fold(0, usize::saturating_add)
    }
}
