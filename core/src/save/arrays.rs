//! Buffers and live grids in a save: writing, loading, showing and comparing them.

use super::export::Exporter;
use super::format::{SavedCells, SavedItems, SavedValue};
use super::{SaveError, SaveLoader, Saved};
use crate::model::Leaf;
use crate::schema::value::Value;
use crate::storage::Paged;
use crate::values::{AnyValue, StateType};

impl<'a> SaveLoader<'a> {
    /// The id of a saved buffer that the game still has, and that may have items for each of this many cells.
    pub fn buffer_over(&self, cells: u64) -> Option<&'a str> {
        let mut buffers =
            self.save.buffers().filter(|it| self.model().type_successor(&it.id).is_some());
        let is_over = |len: u64| len > 0 && len.is_multiple_of(cells);
        buffers.find(|it| is_over(self.save.buffer_len(it) as u64)).map(|it| &*it.id)
    }

    /// Replaces a buffer's items. A new field that has no default is as in `initial`, and so is an item that goes with
    /// a definition that is gone.
    pub fn buffer(
        &mut self,
        (ty, initial): (&StateType, AnyValue<&[u8]>),
        items: &mut Paged,
        saved: &SavedValue,
    ) -> Result<(), SaveError> {
        let size = self.save.model.named(&saved.id).map_or(1, |old| old.size.max(1));
        let len = saved.bytes.len() / size;
        let count = items.values().count();
        if len != count {
            let cause = format_args!("it had {len} items, and the level now gives it {count}");
            return Err(SaveError::incompatible(format_args!("the buffer `{}`", saved.id), cause));
        }
        // A map is mostly runs of one value, and each run is converted once.
        let mut olds = saved.bytes.chunks_exact(size).peekable();
        let mut start = 0;
        while let Some(old) = olds.next() {
            let end = start + 1 + std::iter::from_fn(|| olds.next_if_eq(&old)).count();
            let value = self.converted(ty, (&saved.id, old), Some(initial))?;
            items.fill(start..end, value.as_ref().map_or(initial, AnyValue::as_ref));
            start = end;
        }
        Ok(())
    }
}

impl Exporter<'_> {
    /// Each run of equal items, under the range of their indices.
    pub(super) fn buffer(&self, saved: &SavedValue) -> Value {
        let mut items = self.save.items_of(saved).enumerate().peekable();
        let runs = std::iter::from_fn(|| {
            let (start, bytes) = items.next()?;
            let more = std::iter::from_fn(|| items.next_if(|(_, next)| *next == bytes)).count();
            let indices = if more == 0 {
                start.to_string()
            } else {
                format!("{start}..{}", start + 1 + more)
            };
            Some((indices, self.value(&saved.id, bytes)))
        });
        Value::object(runs)
    }
}

impl SavedCells {
    /// Each changed cell, under its column and row.
    pub(super) fn to_value(&self) -> Value {
        Value::object(self.changed.iter().map(|&[x, y, value]| (format!("{x},{y}"), value.into())))
    }
}

impl Saved {
    fn items_of<'a>(&self, saved: &'a SavedValue) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        saved.bytes.chunks_exact(self.model.named(&saved.id).map_or(1, |shape| shape.size.max(1)))
    }

    fn buffers(&self) -> impl Iterator<Item = &SavedValue> {
        let fields = self.sections.iter().flatten().flat_map(|section| &section.fields);
        fields.filter_map(|it| {
            if let SavedItems::Buffer(saved) = &it.items { Some(saved) } else { None }
        })
    }

    /// The path to the first item of a buffer in which two saves differ, and that item in each.
    pub(super) fn buffer_difference(&self, other: &Self) -> Option<(String, [Value; 2])> {
        let exporters = [self, other].map(Exporter::new);
        self.buffers().find_map(|ours| {
            let id = &ours.id;
            let theirs = other.buffers().find(|theirs| theirs.id == *id)?;
            // Each save numbers its references in its own way.
            let bytes_tell = !self.model.named(id)?.can_hold(Leaf::REFERENCE);
            let pairs = self.items_of(ours).zip(other.items_of(theirs)).enumerate();
            pairs.filter(|(_, (a, b))| !bytes_tell || a != b).find_map(|(at, (a, b))| {
                let values = [exporters[0].value(id, a), exporters[1].value(id, b)];
                (values[0] != values[1]).then(|| (format!("sections.buffers.{id}[{at}]"), values))
            })
        })
    }

    /// How many items a buffer has.
    pub(super) fn buffer_len(&self, saved: &SavedValue) -> usize {
        self.items_of(saved).count()
    }
}
