//! Reads the binding table: from durable names to living entities, and back.

use glam::Vec3;

use super::placements::{Instance, PlacementLog};
use super::registry::Registry;
use crate::catalog::{Catalog, EntityNames};
use crate::schema::identity::{InstanceId, SourceObjectId};
use crate::schema::plain::{Entity, FarLink, LevelId};

/// What a durable name leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It is alive.
    Resolved(Entity),
    /// Its instance is not in the world now, and may be placed later.
    NotResident,
    /// Its instance is in the world, and has no such object, or that has died.
    Missing,
}

impl Binding {
    /// The entity, if it is resolved.
    pub fn entity(self) -> Option<Entity> {
        if let Self::Resolved(entity) = self { Some(entity) } else { None }
    }
}

/// Where an entity came from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The copy of a level that it is part of.
    pub instance: Instance,
    /// Its authored id, or label.
    pub id: &'a str,
    /// Its UUID, if its level is a World record 2.
    pub object: Option<SourceObjectId>,
}

/// A world's binding table. The world's own level is the instance [`InstanceId::ROOT`]. What a tick places
/// or removes shows here from the next. No lookup allocates.
#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub(super) registry: &'a Registry,
    pub(super) catalog: &'a Catalog,
}

impl<'a> Objects<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn root(self) -> Instance {
        Instance { id: InstanceId::ROOT, level: self.registry.bindings.root, offset: Vec3::ZERO }
    }

    #[doc(hidden)]
    #[inline]
    pub fn placement_log(self) -> PlacementLog<'a> {
        PlacementLog(&self.registry.bindings.placed)
    }

    fn names(self, level: LevelId) -> Option<EntityNames<'a>> {
        self.catalog.approved_level(level)?.sound_names().ok()
    }

    /// The root, then every instance that is placed, in the order placed.
    #[inline]
    pub fn instances(self) -> impl Iterator<Item = Instance> + 'a {
        [self.root()]
            .into_iter()
            .chain(self.registry.bindings.placed.iter().map(|placement| placement.instance))
    }

    /// An instance, if it is in the world.
    pub fn instance(self, id: InstanceId) -> Option<Instance> {
        if id == InstanceId::ROOT {
            Some(self.root())
        } else {
            Some(self.registry.bindings.placed.find(id)?.instance)
        }
    }

    /// Whether a level is ready to be placed.
    pub fn is_prepared(self, level: LevelId) -> bool {
        self.registry.bindings.prepared.binary_search(&level).is_ok()
    }

    /// An instance's object, by UUID.
    pub fn find(self, instance: InstanceId, object: SourceObjectId) -> Binding {
        self.look_up(instance, |level| self.names(level)?.find_object(object))
    }

    /// An instance's object, by authored id.
    pub fn find_id(self, instance: InstanceId, id: &str) -> Binding {
        self.look_up(instance, |level| self.names(level)?.find(id))
    }

    /// A far link's target, in the first instance of its level. A restored record counts as one if it has
    /// that level's [`DocumentId`](crate::schema::identity::DocumentId).
    pub fn follow<R>(self, link: FarLink<R>) -> Binding {
        let first = self.instances().find(|instance| {
            instance.level == link.level() || self.is_restored_from(instance.level, link.level())
        });
        first.map_or(Binding::NotResident, |instance| self.follow_in(instance.id, link))
    }

    /// A far link's target, in one instance.
    pub fn follow_in<R>(self, instance: InstanceId, link: FarLink<R>) -> Binding {
        self.look_up(instance, |level| {
            if !self.is_restored_from(level, link.level()) {
                return (level == link.level()).then(|| link.authored());
            }
            self.names(level)?
                .find_object(self.catalog.names_of(link.level())?.object_of(link.authored())?)
        })
    }

    /// Whether `level` is a restored record of the document that `original` was compiled from.
    fn is_restored_from(self, level: LevelId, original: LevelId) -> bool {
        let document = |level| self.catalog.names_of(level)?.document();
        self.catalog.is_restored(level)
            && document(level).is_some_and(|own| Some(own) == document(original))
    }

    /// What a link from a [`List`](crate::schema::plain::List), [`Map`](crate::schema::plain::Map) or
    /// [`Nested`](crate::schema::plain::Nested) names in one instance. Those stay in the catalog, so as they are they
    /// hold only in a world that was built from their level.
    pub fn relink(self, instance: InstanceId, link: impl Into<Entity>) -> Binding {
        let link = link.into();
        self.look_up(instance, |_| link.ordinal().map(|_| link))
    }

    /// `authored` gives the entity as a world built from the instance's level would have it.
    fn look_up(self, id: InstanceId, authored: impl FnOnce(LevelId) -> Option<Entity>) -> Binding {
        let bindings = &self.registry.bindings;
        let entity = match bindings.placed.find(id) {
            Some(placement) => authored(placement.instance.level).and_then(|authored| {
                bindings.entities_of(placement).get(authored.index()).copied()
            }),
            None if id == InstanceId::ROOT => {
                let count = self
                    .catalog
                    .approved_level(bindings.root)
                    .map_or(0, |level| level.entity_count());
                authored(bindings.root).filter(|entity| entity.index() < count)
            }
            None => return Binding::NotResident,
        };
        entity
            .filter(|&entity| self.registry.locate(entity).is_ok())
            .map_or(Binding::Missing, Binding::Resolved)
    }

    /// Where a living entity came from, unless it was spawned.
    pub fn origin(self, entity: Entity) -> Option<Origin<'a>> {
        self.registry.locate(entity).ok().and_then(|_| self.last_origin(entity))
    }

    /// As `origin`, and also for one that has died, while that is still known.
    #[doc(hidden)]
    pub fn last_origin(self, entity: Entity) -> Option<Origin<'a>> {
        let (instance, authored) = self.as_authored(entity);
        let names = self.names(instance.level)?;
        Some(Origin { instance, id: names.of(authored)?, object: names.object_of(authored) })
    }

    /// Those of the tags that its level gave an entity which are `wanted`.
    #[doc(hidden)]
    pub fn tags(
        self,
        entity: Entity,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &'a str> {
        let (instance, authored) = self.as_authored(entity);
        let level = self.catalog.approved_level(instance.level);
        let tags = level.into_iter().flat_map(|level| level.blob().tags.iter());
        let tags = tags.filter(move |tag| {
            let has = |at| tag.ordinals.binary_search_by_key(&at, |it| it.to_native() as usize);
            wanted(&tag.name) && authored.ordinal().is_some_and(|ordinal| has(ordinal).is_ok())
        });
        tags.map(|tag| tag.name.as_str())
    }

    /// The instance that an entity may have come from, and its handle in a world built from that level.
    fn as_authored(self, entity: Entity) -> (Instance, Entity) {
        match self.registry.bindings.origin(entity) {
            Some((placement, ordinal)) => (placement.instance, Entity::authored(ordinal as u32)),
            None => (self.root(), entity),
        }
    }
}
