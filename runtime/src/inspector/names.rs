//! What entities are called: by a level's id, as `dump` and `desync` print it, or by a handle.

use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::{Entity, Uuid};
use precast_core::schema::value::Value;
use precast_core::storage::Origin;
use precast_core::values::{Namer, Part, Step};

use crate::world::World;

/// `level/id`, with `@` and the instance after it if the entity is in a placed copy. A spawned entity has no name.
pub(super) fn name(world: &World, entity: Entity) -> Option<String> {
    let Origin { instance, id, .. } = world.objects().last_origin(entity)?;
    let name = format!("{}/{id}", world.revision().level_name(instance.level));
    Some(if instance.id == InstanceId::ROOT {
        name
    } else {
        format!("{name}@{}", instance.id.uuid())
    })
}

/// The living entity with this name or bare id, or else whatever a handle such as `12v1` names.
pub(super) fn find(world: &World, name: &str) -> Option<Entity> {
    let objects = world.objects();
    let placed = name.rsplit_once('@').and_then(|(name, instance)| {
        Some((name, objects.instance(InstanceId::new(Uuid::try_parse(instance).ok()?))?))
    });
    let (name, instance) = placed.unwrap_or((name, objects.root()));
    let level = world.revision().level_name(instance.level);
    let id = name.strip_prefix(level).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name);
    objects.find_id(instance.id, id).entity().or_else(|| Entity::parse(name))
}

/// A link that the page can follow.
pub(super) fn link(world: &World, entity: Entity) -> Value {
    let members = [("$entity", format!("{entity:?}").into()), ("name", name(world, entity).into())];
    if entity == Entity::NONE { Value::Null } else { Value::object(members) }
}

/// What lies at the end of a path through one of a world's values, with its references as links.
pub(super) fn export(world: &World, part: Part<'_>, path: &[Step]) -> Option<Value> {
    part.export(path, Namer { catalog: world.revision(), entity: &|entity| link(world, entity) })
}
