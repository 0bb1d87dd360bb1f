//! Finds entities by kind, id, tag, a field's value, or what they refer to.

use std::ops::Range;

use precast_core::catalog::Catalog;
use precast_core::model::{Leaf, Reference, Target};
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use serde::Deserialize;

use super::condition::{Condition, Relation};
use super::json::{Answer, PAGE, count, object};
use super::names;
use super::scan::Scan;
use crate::world::World;

/// What the entities must have. Empty text asks for nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Filter {
    kind: String,
    /// A part of an id, or a handle, with or without its generation.
    id: String,
    tag: String,
    /// A component, or the path of a field.
    field: String,
    relation: Relation,
    value: String,
    /// The handle of an entity that they link to.
    links_to: String,
    /// The table and the key of a definition that they name.
    uses: Option<(String, String)>,
}

#[derive(Clone, Copy)]
enum Referent {
    Entity(Entity),
    Definition { table: usize, row: usize },
}

pub(super) struct Search {
    filter: Filter,
    /// The filter's id as a handle, and as the number that one starts with.
    handle: Option<Entity>,
    slot: Option<usize>,
    condition: Option<Condition>,
    referent: Option<Referent>,
    offset: usize,
    total: usize,
    rows: Vec<Value>,
}

impl Search {
    /// A search for the page of rows that starts at `offset`.
    pub fn new(filter: Filter, offset: usize, catalog: &Catalog) -> Answer<Self> {
        let definition = filter.uses.as_ref().map(|(table, key)| {
            let unknown = || format!("there is no {table} `{key}`");
            let table = catalog.model().table(table).ok_or_else(unknown)?;
            let row = catalog.raw_table(table).find_printed(key).ok_or_else(unknown)?;
            Answer::Ok(Referent::Definition { table, row })
        });
        let referent =
            definition.transpose()?.or(Entity::parse(&filter.links_to).map(Referent::Entity));
        let condition = (!filter.field.is_empty())
            .then(|| Condition::new(&filter.field, filter.relation, &filter.value, catalog));
        Ok(Self {
            handle: Entity::parse(&filter.id),
            slot: filter.id.parse().ok(),
            condition: condition.transpose()?,
            filter,
            referent,
            offset,
            total: 0,
            rows: Vec::new(),
        })
    }

    pub fn finish(self) -> Value {
        object! { total: count(self.total), rows: Value::List(self.rows) }
    }

    fn matches(&mut self, world: &World, entity: Entity, referrers: &[usize]) -> bool {
        let Filter { id, tag, .. } = &self.filter;
        let has_id = || match id.contains('/') {
            true => names::name(world, entity).is_some_and(|name| name.contains(id)),
            false => world.id_of(entity).is_some_and(|own| own.contains(id)),
        };
        let refers =
            |referent: Referent| referrers.iter().any(|&it| referent.is_in(world, entity, it));
        (id.is_empty()
            || self.handle == Some(entity)
            || self.slot == Some(entity.index())
            || has_id())
            && (tag.is_empty() || world.objects().tags(entity, |it| it == tag).next().is_some())
            && self.referent.is_none_or(refers)
            && self.condition.as_mut().is_none_or(|condition| condition.holds(world, entity))
    }

    /// The value of the field that was asked about, or else the components that refer to what was.
    fn detail(&self, world: &World, entity: Entity, referrers: &[usize]) -> Option<Value> {
        if let Some(Condition { component, path, .. }) = &self.condition {
            return names::export(world, world.state.store.part(entity, *component)?, path);
        }
        let referent = self.referent?;
        let found = referrers.iter().filter(|&&it| referent.is_in(world, entity, it));
        let ids = found.map(|&it| &*world.plan.model.components()[it].record.name.id);
        Some(Vec::from_iter(ids).join(", ").into())
    }
}

impl Scan for Search {
    fn wants(&self, world: &World, table: usize) -> bool {
        let mut components = world.state.store.possible_components(table);
        (self.filter.kind.is_empty() || self.filter.kind == world.plan.model.kind_id(table))
            && self.condition.as_ref().is_none_or(|it| components.any(|own| own == it.component))
    }

    fn visit(&mut self, world: &World, table: usize, rows: Range<usize>) {
        let model = &*world.plan.model;
        let may_refer = |&component: &usize| {
            let record = model.components()[component].value_record();
            self.referent.is_some_and(|it| record.can_hold(it.leaf() | Leaf::CONTAINER))
        };
        let referrers =
            Vec::from_iter(world.state.store.possible_components(table).filter(may_refer));
        // Most searches need no entity's handle but for the rows of their page, and are several times as fast without.
        let by_row = (self.condition.as_ref())
            .and_then(|it| world.state.store.field_by_row(table, it.component, &it.path));
        let Filter { id, tag, .. } = &self.filter;
        let needs_handle = !id.is_empty()
            || !tag.is_empty()
            || self.referent.is_some()
            || (self.condition.is_some() && by_row.is_none());
        let entities = world.entities();
        for row in rows {
            if let Some((condition, field)) = self.condition.as_mut().zip(by_row.as_ref())
                && !condition.accepts(world, field(row), &[])
            {
                continue;
            }
            let is_on_page = self.total >= self.offset && self.rows.len() < PAGE;
            if let Some(entity) =
                (needs_handle || is_on_page).then(|| entities.in_row(table, row)).flatten()
            {
                if !self.matches(world, entity, &referrers) {
                    continue;
                }
                if is_on_page {
                    let detail = self.detail(world, entity, &referrers);
                    let entity = names::link(world, entity);
                    self.rows.push(
                        object! { entity: entity, kind: model.kind_id(table), detail: detail },
                    );
                }
            }
            self.total += 1;
        }
    }
}

impl Referent {
    fn leaf(self) -> Leaf {
        if let Self::Entity(_) = self { Leaf::ENTITY } else { Leaf::DEFINITION }
    }

    fn is_in(self, world: &World, entity: Entity, component: usize) -> bool {
        let Some(part) = world.state.store.part(entity, component) else { return false };
        let mut is_found = false;
        part.references(world.revision(), self.leaf(), &mut |reference: Reference| {
            is_found |= match self {
                Self::Entity(target) => reference.entity() == target,
                Self::Definition { table, row } => {
                    reference.target == Target::Definition { table } && reference.index() == row
                }
            }
        });
        is_found
    }
}
