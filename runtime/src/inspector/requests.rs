//! What the page can ask, and where each answer comes from.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use glam::Vec2;
use precast_core::catalog::Bounds;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;
use precast_core::values::Step;
use serde::Deserialize;

use super::definitions::{self, Files};
use super::json::{self, Answer, PAGE, object};
use super::live::Live;
use super::lock::lock;
use super::map::{self, Extent, Plane, Points};
use super::search::{Filter, Search};
use super::source::{Origin, Source};
use super::subject::{Owner, Subject};
use super::timeline::Playhead;
use super::{changes, compare, edit, outline, schema, status};
use crate::engine::Engine;

/// A `tick` that is left out means a live game's present. An `offset` is that of the first row wanted.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Request {
    Status,
    Schema,
    Scene { tick: Option<u64> },
    Entities { tick: Option<u64>, filter: Filter, offset: usize },
    Entity { tick: Option<u64>, entity: String },
    Map { tick: Option<u64>, view: Option<[f32; 4]>, grid: String, shows_z: bool },
    Outline { tick: Option<u64> },
    Value { tick: Option<u64>, field: Field },
    Items { tick: Option<u64>, field: Field, offset: usize },
    Changes { field: Field, from: u64, to: u64 },
    Compare { from: u64, to: u64, offset: usize },
    Definitions { table: String, text: String, offset: usize },
    Definition { table: String, key: String, offset: usize },
    Times,
    Pools,
    Pause { is_paused: bool },
    Step,
    Load { level: String },
    Set { field: Field, text: String },
}

/// A field of the entity with this handle, or of the world.
#[derive(Deserialize)]
pub(super) struct Field {
    entity: Option<String>,
    path: Vec<Key>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Key {
    Member(String),
    Index(usize),
}

impl Field {
    fn subject(self) -> Answer<Subject> {
        json::check_depth(self.path.len())?;
        let owner =
            self.entity.as_deref().map(handle).transpose()?.map_or(Owner::World, Owner::Handle);
        let steps = self.path.into_iter().map(|key| match key {
            Key::Member(id) => Step::Member(id),
            Key::Index(index) => Step::Index(index),
        });
        Ok(Subject { owner, path: steps.collect() })
    }
}

fn handle(text: &str) -> Answer<Entity> {
    Entity::parse(text).ok_or_else(|| format!("`{text}` is not a handle such as `12v1`"))
}

/// Finds where the records of the table with this id are written.
pub(super) type Locate = Box<dyn Fn(&str) -> Files + Send + Sync>;

/// Answers requests, on the server's threads.
pub(super) struct Answerer {
    source: Source,
    pub locate: OnceLock<Locate>,
    /// What that has found, by the content's hash and the table, since it compiles the content.
    located: Mutex<BTreeMap<(u128, String), Files>>,
}

impl Answerer {
    pub fn new(origin: Origin) -> Self {
        Self { source: Source::new(origin), locate: OnceLock::new(), located: Mutex::default() }
    }

    pub fn answer(&self, request: Request) -> Answer {
        let source = &self.source;
        match request {
            Request::Status => status::status(source),
            Request::Schema => Ok(schema::schema(&*source.revision()?)),
            Request::Scene { tick } => {
                source.read(tick, move |engine| status::scene(engine, tick.is_some()))
            }
            Request::Entities { tick, filter, offset } => {
                let revision = source.read(tick, |engine| engine.world().revision().clone())?;
                Ok(source.scan(tick, Search::new(filter, offset, &revision)?)?.finish())
            }
            Request::Entity { tick, entity } => {
                let entity = handle(&entity)?;
                source.read(tick, move |engine| outline::entity(engine.world(), entity))
            }
            Request::Map { tick, view, grid, shows_z } => {
                self.map(tick, view, grid, Plane { shows_z })
            }
            Request::Outline { tick } => {
                source.read(tick, |engine| outline::outline(engine.state()))
            }
            Request::Value { tick, field } => {
                let subject = field.subject()?;
                source.read(tick, move |engine| subject.read(engine.state()).into())
            }
            Request::Items { tick, field, offset } => {
                let list = field.subject()?;
                let item = move |at| Subject {
                    path: [&list.path[..], &[Step::Index(at)]].concat(),
                    ..list.clone()
                };
                let page = (offset..offset.saturating_add(PAGE)).map(item);
                source
                    .read(tick, |engine| Value::list(page.map_while(|it| it.read(engine.state()))))
            }
            Request::Changes { field, from, to } => {
                changes::changes(&source.timeline()?, field.subject()?, from, to)
            }
            Request::Compare { from, to, offset } => {
                let timeline = source.timeline()?;
                let [from, to] = [from, to].map(|tick| Playhead::seek(&timeline, tick, None));
                Ok(compare::compare([from?.engine().state(), to?.engine().state()], offset))
            }
            Request::Definitions { table, text, offset } => {
                definitions::list(&*source.revision()?, &table, &text, offset)
            }
            Request::Definition { table, key, offset } => {
                let revision = source.revision()?;
                let mut located = lock(&self.located);
                let files = located.entry((revision.content_hash(), table.clone()));
                let files = files
                    .or_insert_with(|| self.locate.get().map(|it| it(&table)).unwrap_or_default());
                definitions::record(&revision, &table, &key, files, offset)
            }
            Request::Times => status::times(source),
            Request::Pools => status::pools(source),
            Request::Pause { is_paused: false } => {
                source.live(|live, _| live.steps.set(None)).map(|()| Value::Null)
            }
            Request::Pause { is_paused: true } => self.control(|live, _| {
                live.steps.set(Some(0));
                Ok(())
            }),
            Request::Step => self.control(|live, _| {
                live.steps.set(Some(live.steps.get().unwrap_or(0).min(1000) + 1));
                Ok(())
            }),
            Request::Load { level } => self.control(move |_, engine| {
                engine.load(&level).map(drop).map_err(|error| error.to_string())
            }),
            Request::Set { field, text } => {
                let subject = field.subject()?;
                self.control(move |live, engine| {
                    edit::set(engine, &subject, &text)?;
                    live.edits += 1;
                    live.recent.allow_start();
                    live.follow(engine);
                    Ok(())
                })
            }
        }
    }

    fn map(&self, tick: Option<u64>, view: Option<[f32; 4]>, grid: String, plane: Plane) -> Answer {
        let source = &self.source;
        let view =
            view.map(|it| Bounds { min: Vec2::from_slice(&it), max: Vec2::from_slice(&it[2..]) });
        let cells = source.read(tick, move |engine| map::cells(engine.world(), &grid, view))?;
        let view = match view {
            Some(view) => view,
            None => source.scan(tick, Extent { plane, bounds: None })?.bounds.unwrap_or_default(),
        };
        let points = source.scan(tick, Points::new(plane, view))?;
        Ok(object! { grid: cells, entities: points.finish() })
    }

    /// Does something to a live game, unless that could part it from its peers.
    fn control(
        &self,
        act: impl FnOnce(&mut Live, &mut Engine) -> Answer<()> + Send + 'static,
    ) -> Answer {
        self.source.live(|live, engine| match engine.is_networked {
            true => Err("this game is shared with a peer, so it can only be looked at".into()),
            false => act(live, engine).map(|()| Value::Null),
        })?
    }
}
