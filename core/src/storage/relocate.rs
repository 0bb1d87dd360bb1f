//! Turns a level's values into those of one placed copy, by rewriting links and moving positions.

use glam::Vec3;

use crate::catalog::Level;
use crate::model::lanes::add_to_lane;
use crate::model::{Items, Leaf, Model, RecordWriter, Target};
use crate::pack::StoredPools;
use crate::schema::plain::Entity;

/// How many links a level has in its lists, maps and nested records, which stay in the catalog. The items of a list
/// component are copied, and do not count.
pub(super) fn shared_links(level: Level<'_>) -> usize {
    let model = level.catalog().model();
    let mut links = 0;
    let pools = StoredPools::new(model, &level.blob().pools).iter();
    let is_copied = |pool: usize| {
        let mut fields =
            model.list_components().iter().flat_map(|&it| &model.components()[it].record.fields);
        fields.any(|field| {
            field.shape.target().and_then(Target::span).is_some_and(|it| it.pool == pool)
        })
    };
    let pools = pools
        .filter(|&(pool, _)| !is_copied(pool))
        .map(|(pool, items)| (items, &model.pools()[pool]));
    for (items, pool) in pools.filter(|(_, pool)| pool.item.can_hold(Leaf::ENTITY)) {
        Items::new(model, &pool.item, items)
            .for_each(|item| item.leaves(Leaf::ENTITY, &mut |_| links += 1));
    }
    links
}

/// Relocates one copy's columns, one after another.
pub(crate) struct Relocator<'a> {
    model: &'a Model,
    entities: &'a [Entity],
    offset: Vec3,
    /// How many links it has rewritten.
    pub resolved: usize,
}

impl<'a> Relocator<'a> {
    /// `entities` are those of the copy, in id order.
    pub fn new(model: &'a Model, entities: &'a [Entity], offset: Vec3) -> Self {
        Self { model, entities, offset, resolved: 0 }
    }

    /// Relocates some rows of one component, or some items of a list.
    pub fn relocate(&mut self, component: usize, rows: &mut [u8]) {
        let model = self.model;
        let record = model.components()[component].value_record();
        if record.can_hold(Leaf::ENTITY) {
            for row in rows.chunks_exact_mut(record.size) {
                RecordWriter::new(model, record, row).rewrite(Leaf::ENTITY, |link, mut to| {
                    to.set_entity(self.entities[link.index()]);
                    self.resolved += 1;
                });
            }
        }
        if model.transform() != Some(component) {
            return;
        }
        for (by, lane) in self.offset.to_array().into_iter().zip(model.position()) {
            let Some(lane) = lane.filter(|_| by != 0.0) else { continue };
            let rows = rows.chunks_exact_mut(record.size);
            rows.for_each(|row| add_to_lane(&mut row[lane.clone()], by));
        }
    }
}
