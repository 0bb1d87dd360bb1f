//! The changes to a field in a whole replay, for the command line.

use precast_core::model::Model;
use precast_core::schema::plain::Entity;
use precast_core::values::Step;

use super::changes::{Change, Watcher};
use super::subject::{Owner, Subject};
use super::timeline::{Playhead, Timeline};
use super::{json, names, outline, scan, schema};
use crate::engine::{Playback, PlaybackError};
use crate::world::World;

/// Why there is nobody to blame.
pub enum BlameError {
    /// A message, the word that is at fault, and what it might have been.
    Unknown(String, String, Vec<String>),
    /// The replay stopped early.
    Playback(PlaybackError),
}

/// Each change to a field, up to a tick or to the end. `entity` and `field` are as `desync` prints them, and the entity
/// `world` has the state that is no entity's. `playback` has not advanced.
pub fn blame(
    mut playback: Playback,
    entity: &str,
    field: &str,
    tick: Option<u64>,
) -> Result<Vec<Change>, BlameError> {
    let model = playback.engine.world().plan.model.clone();
    let path = Step::parse(field).unwrap_or_default();
    let unknown_entity = |known| {
        BlameError::Unknown(format!("the replay has no entity `{entity}`"), entity.into(), known)
    };
    let is_of_world = entity == "world" && !is_of_entity(&model, &path);
    let unknown_field = |world: &World| {
        let known = if is_of_world { fields_of_world(world) } else { schema::fields(&model) };
        BlameError::Unknown(format!("`{entity}` never has a field `{field}`"), field.into(), known)
    };
    if !is_of_world && !is_of_entity(&model, &path) {
        return Err(unknown_field(playback.engine.world()));
    }
    let timeline = Timeline::of_replay(&playback).map_err(BlameError::Playback)?;
    let (first, last) = (timeline.spans[0].first(), timeline.spans[0].last);
    let tick = tick.unwrap_or(last).clamp(first, last);

    let owner = match (
        entity.strip_prefix('#').and_then(|it| it.parse::<usize>().ok()),
        Entity::parse(entity),
    ) {
        _ if is_of_world => Owner::World,
        // A save numbers its entities in order, so the number holds at one tick only.
        (Some(number), _) => {
            let playhead = Playhead::seek(&timeline, tick, None).ok().zip(number.checked_sub(1));
            let found = playhead.and_then(|(it, index)| scan::all(it.engine().world()).nth(index));
            Owner::Handle(found.ok_or_else(|| unknown_entity(Vec::new()))?)
        }
        (None, Some(handle)) if playback.engine.world().find(entity).is_err() => {
            Owner::Handle(handle)
        }
        _ => Owner::Named(entity.into()),
    };
    let watcher = Watcher::new(Subject { owner, path: path.clone() }, &playback);
    let watcher = watcher.follow(&mut playback, tick, "host").map_err(BlameError::Playback)?;
    let world = playback.engine.world();
    match watcher.has_seen {
        [false, _] if !is_of_world => {
            Err(unknown_entity(scan::all(world).filter_map(|it| names::name(world, it)).collect()))
        }
        [_, false] => Err(unknown_field(world)),
        _ => {
            let plain =
                |it: Change| Change { from: json::plain(&it.from), to: json::plain(&it.to), ..it };
            Ok(watcher.changes.into_iter().map(plain).collect())
        }
    }
}

/// Whether a path starts with a component.
fn is_of_entity(model: &Model, path: &[Step]) -> bool {
    Step::find_id(path, |id| model.component(id)).is_some()
}

fn fields_of_world(world: &World) -> Vec<String> {
    let model = &*world.plan.model;
    let resources = world.resources().each(0).flat_map(|(id, _)| {
        let record = model.named(id).and_then(|shape| model.record_of(shape));
        let fields = record.into_iter().flat_map(|record| &record.fields);
        fields.map(move |field| format!("resources.{id}.{}", field.name.id))
    });
    resources.chain(outline::MEMBERS.map(String::from)).collect()
}
