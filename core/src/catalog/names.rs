//! The authored ids and UUIDs of a level's objects. They lie apart from the level.

use uuid::Uuid;

use super::{Catalog, Level};
use crate::memory::budget::Budget;
use crate::model::{Target, Writer};
use crate::pack::PackError;
use crate::pack::blobs::{ArchivedNames, ArchivedNamesBlob};
use crate::schema::identity::{DocumentId, SourceObjectId};
use crate::schema::plain::{Entity, LevelId};

impl Catalog {
    /// The ids of a level that may not have been verified. There may be too few, so a lookup can miss.
    pub(crate) fn names_of(&self, level: LevelId) -> Option<EntityNames<'_>> {
        let (archive, level) = self.names_pack(self.level_at(level.index())?.index());
        archive.names(level).ok().map(EntityNames)
    }

    /// Writes the asset, level, definition or far link that a default's key names. `None` if there is none.
    pub(crate) fn write_key(&self, key: &str, mut to: Writer<'_, '_>) -> Option<()> {
        match to.shape.target()? {
            Target::Asset => to.set_number(self.find_asset(key)?.0),
            Target::Level => to.set_number(self.find_level(key)?.0),
            Target::Definition { table } => {
                to.set_number(self.raw_table(table).find_printed(key)? as u32)
            }
            Target::FarEntity => {
                let (level, id) = key.split_once('/')?;
                let level = self.find_level(level)?;
                let names = self.names_of(level)?;
                let object = Uuid::try_parse(id).ok().map(SourceObjectId::new);
                let entity =
                    object.and_then(|object| names.find_object(object)).or(names.find(id))?;
                to.set_far_link(level.0, entity.slot)
            }
            Target::Entity | Target::Span(_) => return None,
        }
        Some(())
    }
}

impl<'a> Level<'a> {
    /// Its authored ids. The first call verifies them.
    pub fn names(self) -> Result<EntityNames<'a>, PackError> {
        self.sound_names().map_err(|cause| self.damaged_names(cause))
    }

    /// As `names`, with an error that allocates nothing.
    #[doc(hidden)]
    pub fn sound_names(self) -> Result<EntityNames<'a>, &'static str> {
        let (archive, level) = self.catalog.names_pack(self.id.index());
        let blob = archive.names(level)?;
        // A save takes the UUID from here, and looks for it in the index.
        if blob.document != archive.index().levels[level].document {
            return Err("they are another level's");
        }
        let uuids = if blob.document == [0; 16] { 0 } else { self.entity_count() };
        let whole = blob.entities.ends.len() == self.entity_count()
            && blob.boxes.ends.len() == self.boxes().len()
            && blob.objects.len() == uuids
            && blob.by_object.len() == uuids;
        whole.then_some(EntityNames(blob)).ok_or("some are missing")
    }

    /// As `names`, a slice at a time.
    #[doc(hidden)]
    pub async fn verify_names(self, budget: &mut Budget<'_>) -> Result<(), PackError> {
        let (archive, level) = self.catalog.names_pack(self.id.index());
        let summed = archive.sum(archive.index().levels[level].names.to_native(), budget).await;
        summed.map_err(|cause| self.damaged_names(cause))?;
        self.names().map(drop)
    }

    /// Checks that the ids are sorted. Loading skips this, since unsorted ids only make a lookup miss.
    pub(super) fn verify_order_of_names(self) -> Result<(), PackError> {
        let EntityNames(blob) = self.names()?;
        let in_order = |names: &ArchivedNames| {
            let ids = (0..names.ends.len()).map(|index| names.get(index));
            std::iter::once(Some("")).chain(ids).is_sorted_by(|a, b| a < b)
        };
        let uuids =
            blob.by_object.iter().map(|ordinal| blob.objects.get(ordinal.to_native() as usize));
        let sorted = in_order(&blob.entities)
            && in_order(&blob.boxes)
            && [None].into_iter().chain(uuids).is_sorted_by(|a, b| a < b);
        sorted.then_some(()).ok_or_else(|| self.damaged_names("they are out of order"))
    }

    fn damaged_names(self, cause: &str) -> PackError {
        PackError::damaged(format_args!("the ids of level `{}`", self.name()), cause)
    }
}

/// The ids and UUIDs of a level's entities and boxes. Its entities are those of a world built from the
/// level; [`Objects`](crate::storage::Objects) knows those of a placed copy. No lookup allocates.
#[derive(Clone, Copy)]
pub struct EntityNames<'a>(pub(crate) &'a ArchivedNamesBlob);

impl<'a> EntityNames<'a> {
    /// The id of an entity that the level placed.
    pub fn of(self, entity: Entity) -> Option<&'a str> {
        self.0.entities.get(entity.ordinal()?)
    }

    /// The id of the static box at this index.
    pub fn of_box(self, index: usize) -> Option<&'a str> {
        self.0.boxes.get(index)
    }

    /// The entity that the level placed with this id. It may have been despawned since.
    pub fn find(self, id: &str) -> Option<Entity> {
        self.0.entities.position(id).map(|ordinal| Entity::authored(ordinal as u32))
    }

    /// The level's UUID. Only a World record 2 has one, and then so has each of its entities.
    pub fn document(self) -> Option<DocumentId> {
        Some(Uuid::from_bytes(self.0.document)).filter(|uuid| !uuid.is_nil()).map(DocumentId::new)
    }

    /// The UUID of an entity that the level placed.
    pub fn object_of(self, entity: Entity) -> Option<SourceObjectId> {
        let bytes = *self.0.objects.get(entity.ordinal()?)?;
        Some(SourceObjectId::new(Uuid::from_bytes(bytes)))
    }

    /// As [`find`](Self::find), by UUID.
    pub fn find_object(self, object: SourceObjectId) -> Option<Entity> {
        let ordinals = &self.0.by_object;
        let wanted = object.uuid().into_bytes();
        let found = ordinals
            .binary_search_by(|at| self.0.objects.get(at.to_native() as usize).cmp(&Some(&wanted)));
        found.ok().map(|at| Entity::authored(ordinals[at].to_native()))
    }
}
