//! State that the save format has no field for.
//!
//! A part of a world that is newer than the format saves itself in an optional section, as named lists. Each list
//! says what its items are, so `dump` and `desync` can show a section without the code that wrote it.

use rkyv::api::high::to_bytes_in;
use rkyv::rancor::Failure;

use super::format::{SavedField, SavedFields, SavedItems, SavedList, Section};
use super::{SaveError, Saved};
use crate::fault::OutOfMemory;
use crate::memory::Region;
use crate::model::Model;
use crate::pack::BoundedBytes;

impl Saved {
    /// The fields of a section, if it has one of this name that holds fields.
    pub(super) fn fields_of(&self, name: &str) -> impl Iterator<Item = &SavedField> {
        let found = self.blob.sections.iter().position(|section| section.name == name);
        found.and_then(|at| self.sections[at].as_ref()).into_iter().flat_map(|it| &it.fields)
    }
}

impl SavedFields {
    /// The items of the field with this name.
    pub fn get(&self, name: &str) -> Option<&SavedItems> {
        self.fields.iter().find(|field| field.name == name).map(|field| &field.items)
    }

    pub(super) fn to_section(&self, name: &str) -> Result<Section, SaveError> {
        let bytes = to_bytes_in::<_, Failure>(self, BoundedBytes::default());
        let bytes = bytes.map_err(|_| SaveError::TooLarge)?.0;
        Ok(Section { name: name.into(), is_required: false, bytes })
    }

    /// `None` if the section holds something else, or a value that does not fit the save's model.
    pub(super) fn of_section(
        section: &Section,
        model: &Model,
    ) -> Result<Option<Self>, OutOfMemory> {
        let aligned = Region::copy_of(&section.bytes)?;
        let fits = |SavedField { name, items }: &SavedField| match items {
            SavedItems::Lists(lists) => SavedList::all_fit(lists, name, model),
            SavedItems::Reactions(reactions) => reactions.iter().all(|it| it.fits(model)),
            SavedItems::Values(values) => values.iter().all(|value| value.fits(model)),
            SavedItems::Buffer(items) => model
                .named(&items.id)
                .is_some_and(|shape| items.bytes.len().checked_rem(shape.size) == Some(0)),
            _ => true,
        };
        let read = rkyv::from_bytes::<Self, Failure>(&aligned).ok();
        Ok(read.filter(|read| read.fields.iter().all(fits)))
    }
}
