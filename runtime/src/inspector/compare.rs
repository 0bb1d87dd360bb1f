//! What differs between two ticks.

use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::{Part, Step};

use super::json::{self, PAGE, count, object};
use super::subject::{Owner, Subject};
use super::{names, outline, scan};
use crate::world::World;
use crate::world::observer::State;

/// Counts the things that differ, and describes those on one page.
struct Comparison {
    offset: usize,
    total: usize,
    rows: Vec<Value>,
}

impl Comparison {
    /// Counts one entity, or one value of the world's. `values` is called only if it is on the page.
    fn add(
        &mut self,
        entity: Option<(&World, Entity)>,
        path: impl FnOnce() -> Vec<Step>,
        values: impl FnOnce() -> [Value; 2],
    ) {
        if self.total >= self.offset && self.rows.len() < PAGE {
            let [from, to] = values();
            let mut fields = Vec::new();
            differences(&mut path(), &from, &to, &mut |path, from, to| {
                fields.push(object! { path: json::path(path), from: from.clone(), to: to.clone() })
            });
            let entity = entity.map(|(world, entity)| names::link(world, entity));
            self.rows.push(object! { entity: entity, fields: Value::List(fields) });
        }
        self.total += 1;
    }

    fn add_field(&mut self, states: [State<'_>; 2], path: impl Fn() -> Vec<Step>) {
        let read = |state| Subject { owner: Owner::World, path: path() }.read(state).into();
        self.add(None, &path, || states.map(read));
    }
}

/// The world's own values, the entities, and then the buffers and grids that differ. Entities are matched by handle.
pub(super) fn compare(states: [State<'_>; 2], offset: usize) -> Value {
    let mut found = Comparison { offset, total: 0, rows: Vec::new() };
    let worlds @ [old, new] = states.map(|state| state.world);
    let outlines = states.map(outline::outline);
    if outlines[0] != outlines[1] {
        found.add(None, Vec::new, || outlines);
    }

    let (mut spawned, mut despawned, mut changed) = (0, 0, 0);
    let is_same_level = old.level().name() == new.level().name();
    let is_in = |world: &World, entity| is_same_level && world.entities().contains(entity);
    let kind = |world: &World, entity| {
        world.state.store.table_of(entity).map(|table| world.plan.model.kind_id(table).to_owned())
    };
    for entity in scan::all(old) {
        if !is_in(new, entity) {
            despawned += 1;
            found.add(Some((old, entity)), Vec::new, || [kind(old, entity).into(), Value::Null]);
        } else if has_changed(worlds, entity) {
            changed += 1;
            let components =
                |world| outline::entity(world, entity).get("components").cloned().into();
            found.add(Some((new, entity)), Vec::new, || worlds.map(components));
        }
    }
    for entity in scan::all(new).filter(|&entity| !is_in(old, entity)) {
        spawned += 1;
        found.add(Some((new, entity)), Vec::new, || [Value::Null, kind(new, entity).into()]);
    }

    let path = |root: &str, id: &str, indexes: &[usize]| {
        let ids = [root, id].map(|id| Step::Member(id.into()));
        Vec::from_iter(ids.into_iter().chain(indexes.iter().map(|&it| Step::Index(it))))
    };
    for (id, len) in new.buffers().lengths() {
        for index in (0..len).filter(|&it| old.buffers().item(id, it) != new.buffers().item(id, it))
        {
            found.add_field(states, || path("buffers", id, &[index]));
        }
    }
    for grid in new.grids().filter(|&grid| is_same_level && outline::is_live(new, grid)) {
        let Some(before) = old.grid(grid.id()) else { continue };
        let cells = (0..grid.height()).flat_map(|y| (0..grid.width()).map(move |x| (x, y)));
        for (x, y) in cells.filter(|&(x, y)| before.cell(x, y) != grid.cell(x, y)) {
            found.add_field(states, || path("grids", grid.id(), &[x, y]));
        }
    }
    object! {
        spawned: count(spawned),
        despawned: count(despawned),
        changed: count(changed),
        total: count(found.total),
        rows: Value::List(found.rows),
    }
}

fn has_changed(worlds: [&World; 2], entity: Entity) -> bool {
    let [old, new] = worlds.map(|world| &world.state.store);
    let Some(table) = old.table_of(entity).filter(|&it| new.table_of(entity) == Some(it)) else {
        return true;
    };
    let differs =
        |it| old.part(entity, it).map(Part::bytes) != new.part(entity, it).map(Part::bytes);
    old.possible_components(table).any(differs)
}

/// Visits the smallest parts that differ. A link, and a short list of numbers, each count as one part.
fn differences(
    path: &mut Vec<Step>,
    from: &Value,
    to: &Value,
    visit: &mut dyn FnMut(&[Step], &Value, &Value),
) {
    let is_whole = |value: &Value| match value {
        Value::List(items) => items.len() <= 4 && items.iter().all(|it| it.as_f64().is_some()),
        Value::Object(members) => members.first().is_some_and(|(id, _)| id.starts_with('$')),
        _ => true,
    };
    let mut descend = |step: Step| {
        let [from, to] = [from, to].map(|it| Step::follow(std::slice::from_ref(&step), it));
        path.push(step);
        differences(path, from.unwrap_or(&Value::Null), to.unwrap_or(&Value::Null), visit);
        path.pop();
    };
    match (from, to) {
        _ if from == to => {}
        (Value::Object(old), Value::Object(new)) if !is_whole(from) && !is_whole(to) => {
            let added = new.iter().filter(|(id, _)| from.get(id).is_none());
            old.iter().chain(added).for_each(|(id, _)| descend(Step::Member(id.clone())))
        }
        (Value::List(old), Value::List(new)) if !is_whole(from) || !is_whole(to) => {
            (0..old.len().max(new.len())).map(Step::Index).for_each(descend)
        }
        _ => visit(path, from, to),
    }
}
