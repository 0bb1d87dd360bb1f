//! Links to entities, of the same level or of any.

use precast_core::catalog::Catalog;
use precast_core::schema::identity::SourceObjectId;
use precast_core::schema::plain::Entity;

use super::decoder::Decoder;
use super::scalars::as_uuid;
use super::scope::EntityIndex;
use crate::diagnostics::{Code, Fault, quoted};
use crate::source::Node;

impl Decoder<'_, '_> {
    pub(super) fn entity(&mut self, requires: &[usize], node: Node<'_>) -> Option<Entity> {
        let id = self.reader.string(node, "an entity's id, as a string")?;
        let Some(entity_index) = self.entity_index else {
            let message = "only a level can refer to an entity, and not a definition or a default";
            let help = "leave it out, or make it optional";
            return self.reader.fail(node.span(), Code::UnknownReference, message, help);
        };
        let by_label =
            entity_index.uuids.is_none() || (self.scope.migrating && as_uuid(&id).is_none());
        let ordinal = self.target(entity_index, &id, by_label, requires, node)?;
        if self.scope.keeps_link_spans && !self.reader.muted {
            self.blob.link_spans.push((node.span().start, ordinal));
        }
        Some(Entity::authored(ordinal))
    }

    /// The level that a far link names, and the entity's ordinal in it.
    pub(super) fn far_entity(&mut self, requires: &[usize], node: Node<'_>) -> Option<(u32, u32)> {
        let text = self.reader.string(node, "a level and an entity, as `\"level/entity\"`")?;
        let Some((level, id)) = text.split_once('/') else {
            let message = format!("{} does not name a level and an entity", quoted(&text));
            let help = "write the level's id, `/`, and the entity's id or UUID";
            return self.reader.fail(node.span(), Code::UnknownReference, &message, help);
        };
        let level = self.level_named(level, node)?;
        let ordinal = match (level as usize).checked_sub(self.scope.first_level()) {
            Some(own) => {
                // The indexes do not exist yet during the first pass. Only an entity that already
                // has an error is decoded then.
                let cached = self.scope.cached_indexes.get(&own).map(|index| &**index);
                let entity_index = cached.or(self.scope.entity_indexes.get(own))?;
                self.reader.faults.trace().inspect(|it| _ = it.lock().linked_levels.insert(level));
                let by_label = entity_index.uuids.is_none() || as_uuid(id).is_none();
                self.target(entity_index, id, by_label, requires, node)?
            }
            None => {
                let patched = self.scope.patched_levels.get(&(level as usize));
                let ordinal = match patched.filter(|_| as_uuid(id).is_none()) {
                    Some(entity_index) => self.target(entity_index, id, true, requires, node)?,
                    None => self.compiled_target(self.scope.base?, level, id, requires, node)?,
                };
                self.scope.far_targets.lock().ok()?.insert((level, ordinal));
                ordinal
            }
        };
        Some((level, ordinal))
    }

    /// Finds the entity that a link names, and checks that it has the components that the link
    /// `requires`.
    #[inline]
    fn target(
        &mut self,
        entity_index: &EntityIndex,
        id: &str,
        by_label: bool,
        requires: &[usize],
        node: Node<'_>,
    ) -> Option<u32> {
        let ordinal = match by_label {
            true => {
                self.resolve(&entity_index.ids, id, node, Code::UnknownReference, "entity", "")?
            }
            false => self.by_uuid(entity_index, id, node)?,
        };
        let archetype =
            |ordinal: usize| &entity_index.archetypes[entity_index.archetype_of[ordinal] as usize];
        let has = |ordinal: usize, component| {
            archetype(ordinal).components.binary_search(component).is_ok()
        };
        // In a large level, checking a few archetypes is cheaper than the cache miss of looking up
        // the target's.
        let archetypes = &entity_index.archetypes;
        let all_have = |component| {
            archetypes.len() <= 8
                && archetypes.iter().all(|it| it.components.binary_search(component).is_ok())
        };
        let Some(&lacking) = requires
            .iter()
            .find(|component| !all_have(*component) && !has(ordinal as usize, component))
        else {
            self.blob.links += 1;
            return Some(ordinal);
        };
        if archetype(ordinal as usize).is_incomplete {
            self.reader.faults.suppress();
            return None;
        }
        let fit = (0..entity_index.ids.len())
            .filter(|&other| requires.iter().all(|component| has(other, component)));
        let names = &entity_index.ids.names;
        self.incompatible(names.get(ordinal as usize), lacking, node, || {
            match Vec::from_iter(fit.take(3).map(|other| quoted(names.get(other))))[..] {
                [] => "no entity in this level would do".into(),
                ref fit => format!("name one that has, such as {}", fit.join(", ")),
            }
        })
    }

    fn incompatible(
        &mut self,
        id: &str,
        lacking: usize,
        node: Node<'_>,
        help: impl FnOnce() -> String,
    ) -> Option<u32> {
        let component = &self.scope.model.components()[lacking].record.name.id;
        self.reader.refuse(node.span(), |place| {
            let message = format!("entity {} has no `{component}` component", quoted(id));
            Fault::new(Code::IncompatibleReference, place, message).help(help())
        })
    }

    fn by_uuid(&mut self, entity_index: &EntityIndex, text: &str, node: Node<'_>) -> Option<u32> {
        let level = if self.entity_index.is_some_and(|own| std::ptr::eq(own, entity_index)) {
            "this level"
        } else {
            "the level that this leads to"
        };
        self.blob.references += 1;
        as_uuid(text).and_then(|uuid| entity_index.by_uuid.get(&uuid).copied()).or_else(|| {
            if !text.is_empty() && entity_index.ids.unread.may_include(&text.to_ascii_lowercase()) {
                self.reader.faults.suppress();
                return None;
            }
            self.reader.refuse(node.span(), |place| {
                let fault = |message: String| Fault::new(Code::UnknownReference, place, message);
                let ordinal = entity_index.ids.find(text);
                let name = quoted(text);
                match ordinal.and_then(|at| entity_index.uuids.as_ref()?.get(at as usize)) {
                    Some(uuid) => {
                        fault(format!("{name} is a label, and a World record 2 links by UUID"))
                            .help(format!("write `{uuid}`, or run `migrate`"))
                    }
                    None if text.is_empty() => {
                        fault("this names no entity, and is not optional".into())
                    }
                    None => fault(format!("no entity of {level} has the UUID {name}")),
                }
            })
        })
    }

    /// As `target`, for a level of the base catalog, which is already compiled.
    fn compiled_target(
        &mut self,
        catalog: &Catalog,
        level: u32,
        id: &str,
        requires: &[usize],
        node: Node<'_>,
    ) -> Option<u32> {
        let found = catalog.level_at(level as usize).and_then(|level| {
            let level = catalog.verified_level(level).ok()?;
            let object = as_uuid(id).map(SourceObjectId::new);
            let names = level.names().ok()?;
            let entity = object.and_then(|object| names.find_object(object));
            Some((level, entity.or_else(|| names.find(id))?))
        });
        let Some((level, entity)) = found else {
            let message = format!("unknown entity {}", quoted(id));
            return self.reader.fail(node.span(), Code::UnknownReference, &message, "");
        };
        match requires.iter().find(|&&component| !level.has(entity.index(), component)) {
            Some(&lacking) => self.incompatible(id, lacking, node, String::new),
            None => {
                self.blob.links += 1;
                Some(entity.index() as u32)
            }
        }
    }
}
