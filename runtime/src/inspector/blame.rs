//! The changes to a field in a whole replay, for the command line.

use precast_core::catalog::Catalog;
use precast_core::model::Model;
use precast_core::schema::plain::Entity;
use precast_core::values::Step;

use super::changes::{Change, Watcher};
use super::subject::{Owner, Subject};
use super::timeline::{Playhead, Timeline};
use super::{json, outline, scan, schema};
use crate::engine::{Playback, PlaybackError};
use crate::world::World;
use crate::world::observer::State;

/// Why there is nobody to blame.
#[allow(missing_docs)]
pub enum BlameError {
    /// An entity or a field is not there. `known` are those that `word` might have been meant as.
    Unknown { message: String, word: String, known: Vec<String> },
    /// The replay stopped early.
    Playback(Box<PlaybackError>),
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
    let is_of_world = entity == "world" && !is_of_entity(&model, &path);
    let unknown_field = |state: State<'_>| BlameError::Unknown {
        message: format!("`{entity}` never has a field `{field}`"),
        word: field.into(),
        known: if is_of_world { fields_of_world(state) } else { schema::fields(&model) },
    };
    if !is_of_world && !is_of_entity(&model, &path) {
        return Err(unknown_field(playback.engine.state()));
    }
    let stopped = |error: PlaybackError| BlameError::Playback(error.into());
    let timeline = Timeline::of_replay(&playback).map_err(stopped)?;
    let span = &timeline.spans[0];
    let tick = tick.unwrap_or(span.last).clamp(span.first(), span.last);
    let owner = if is_of_world {
        Owner::World
    } else {
        owner(entity, &timeline, tick, playback.engine.world())
    };
    let is_handle = matches!(owner, Owner::Handle(_));

    let watcher = Watcher::new(Subject { owner, path }, &playback);
    let watcher = watcher.follow(&mut playback, tick).map_err(stopped)?;
    let world = playback.engine.world();
    if !is_of_world && !watcher.has_seen_entity {
        let (message, known) = match is_handle {
            true => (format!("the world of tick {tick} has no entity `{entity}`"), Vec::new()),
            false => (
                format!("there is no entity `{entity}` up to tick {tick}"),
                all_names(world.revision()),
            ),
        };
        return Err(BlameError::Unknown { message, word: entity.into(), known });
    }
    if !watcher.has_seen_field {
        return Err(unknown_field(playback.engine.state()));
    }
    let plain = |it: Change| Change { from: json::plain(&it.from), to: json::plain(&it.to), ..it };
    Ok(watcher.changes.into_iter().map(plain).collect())
}

/// The entity that a name means at a tick. An id of the `first` world wins over a handle that is spelt alike.
fn owner(name: &str, timeline: &Timeline, tick: u64, first: &World) -> Owner {
    // A save numbers its entities in order, from 1, so a number holds at one tick only.
    if let Some(number) = name.strip_prefix('#').and_then(|it| it.parse::<usize>().ok()) {
        let playhead = Playhead::seek(timeline, tick, None).ok().zip(number.checked_sub(1));
        let found = playhead.and_then(|(it, index)| scan::all(it.engine().world()).nth(index));
        return Owner::Handle(found.unwrap_or(Entity::NONE));
    }
    let handle = Entity::parse(name).filter(|_| first.find(name).is_err());
    handle.map_or_else(|| Owner::Named(name.into()), Owner::Handle)
}

/// Whether a path starts with a component.
fn is_of_entity(model: &Model, path: &[Step]) -> bool {
    Step::find_id(path, |id| model.component(id)).is_some()
}

/// The name of each entity that any level places.
fn all_names(catalog: &Catalog) -> Vec<String> {
    let levels = catalog.levels().filter_map(|(id, _)| catalog.verified_level(id).ok());
    let names = levels.flat_map(|level| {
        let ids = (0..).map_while(move |ordinal| level.names().ok()?.of(Entity::authored(ordinal)));
        ids.map(move |id| format!("{}/{id}", level.name()))
    });
    names.collect()
}

fn fields_of_world(State { world, instance }: State<'_>) -> Vec<String> {
    let model = &*world.plan.model;
    let mut paths = Vec::from(outline::MEMBERS.map(String::from));
    for (root, values) in [("resources", world.resources()), ("instance", instance)] {
        for (id, _) in values.named(0) {
            let record = model.named(id).and_then(|shape| model.record_of(shape));
            let fields = record.into_iter().flat_map(|record| &record.fields);
            paths.extend(fields.map(|field| format!("{root}.{id}.{}", field.name.id)));
        }
    }
    paths
}
