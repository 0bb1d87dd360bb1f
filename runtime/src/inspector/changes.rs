//! Why a field has its value: plays ticks again, and looks at the field after each system.

use precast_core::save::replay::Cut;
use precast_core::schema::value::Value;
use precast_core::storage::Awaited;

use super::json::{Answer, object};
use super::subject::{Owner, Subject};
use super::timeline::{Span, Timeline, play_to};
use crate::engine::{Playback, PlaybackError};
use crate::world::Pass;
use crate::world::observer::{COMMIT, Observer, State};

/// The author of what happens between ticks, such as the placing of a level.
const HOST: &str = "host";

/// One change to a field. While the field is not there, its value is `null`.
#[allow(missing_docs)]
pub struct Change {
    /// How many ticks had run once the change was complete.
    pub tick: u64,
    pub system: &'static str,
    pub from: Value,
    pub to: Value,
}

pub(super) struct Watcher {
    subject: Subject,
    value: Value,
    /// The world that it last looked at.
    world: u64,
    /// The tick that is running.
    tick: u64,
    awaited: Awaited,
    /// The last system of this pass to ask for a change that commit makes.
    asker: Option<&'static str>,
    /// The tick from which it has watched.
    since: u64,
    /// Whether the entity's world began then.
    is_whole_life: bool,
    pub changes: Vec<Change>,
    pub has_seen_entity: bool,
    pub has_seen_field: bool,
}

impl Watcher {
    /// Starts to watch where a playback stands.
    pub fn new(subject: Subject, playback: &Playback) -> Self {
        let engine = &playback.engine;
        Self {
            value: subject.read(engine.state()).into(),
            subject,
            world: engine.world().content.world,
            tick: engine.ticks(),
            awaited: Awaited::default(),
            asker: None,
            since: engine.ticks(),
            is_whole_life: false,
            changes: Vec::new(),
            has_seen_entity: false,
            has_seen_field: false,
        }
    }

    /// Watches a playback up to a tick.
    pub fn follow(self, playback: &mut Playback, to: u64) -> Result<Self, PlaybackError> {
        playback.engine.observe(self);
        play_to(playback, to, |Playback { engine, .. }| {
            if let Some(mut watcher) = engine.take_observer::<Self>() {
                watcher.look_between_passes(engine.state(), engine.ticks(), HOST);
                engine.observe(*watcher);
            }
        })?;
        Ok(*playback.engine.take_observer().expect("it was put back"))
    }

    /// Goes over from the end of one span to a playback at the start of the next.
    fn cross(&mut self, ended: &Span, next: &Span, playback: &Playback) {
        let engine = &playback.engine;
        if next.is_same_world {
            self.world = engine.world().content.world;
        }
        let author = match ended.cut {
            _ if next.first() > ended.last => "ticks that are not kept",
            Some(Cut::Edited) => "edit",
            _ => HOST,
        };
        self.look_between_passes(engine.state(), engine.ticks(), author);
    }

    fn look_between_passes(&mut self, state: State<'_>, ticks: u64, author: &'static str) {
        self.tick = ticks;
        let world = state.world.content.world;
        let is_new_world = std::mem::replace(&mut self.world, world) != world;
        // In the last world, the handle was another entity's.
        if is_new_world && matches!(self.subject.owner, Owner::Handle(_)) {
            self.value = self.subject.read(state).into();
            self.changes.clear();
            self.since = ticks;
            self.is_whole_life = true;
            self.has_seen_entity = false;
            self.has_seen_field = false;
        }
        self.look(state, if is_new_world { "load" } else { author });
    }

    fn look(&mut self, state: State<'_>, system: &'static str) {
        let value = self.subject.read(state);
        let is_alive = |entity| state.world.entities().contains(entity);
        self.has_seen_entity =
            self.has_seen_entity || self.subject.entity(state).is_some_and(is_alive);
        self.has_seen_field |= value.is_some();
        let value = value.unwrap_or_default();
        if value != self.value {
            let from = std::mem::replace(&mut self.value, value.clone());
            self.changes.push(Change { tick: self.tick, system, from, to: value });
        }
    }
}

impl Observer for Watcher {
    fn begin_pass(&mut self, state: State<'_>, pass: Pass, ticks: u64) {
        self.look_between_passes(state, ticks, HOST);
        self.tick += u64::from(pass.is_tick());
        (self.awaited, self.asker) = Default::default();
    }

    fn after_step(&mut self, state: State<'_>, step: &'static str) {
        self.look(state, self.asker.filter(|_| step == COMMIT).unwrap_or(step));
        if let Some((entity, (component, _))) =
            self.subject.entity(state).zip(self.subject.component(state))
        {
            let awaited = state.world.state.store.awaited(entity, component);
            if std::mem::replace(&mut self.awaited, awaited) != awaited {
                self.asker = Some(step);
            }
        }
    }
}

/// A field's changes after tick `from` and up to `to`. `is_all` says that there can be none before these.
pub(super) fn changes(timeline: &Timeline, subject: Subject, from: u64, to: u64) -> Answer {
    let text = |error: PlaybackError| error.to_string();
    let start = timeline.spans.iter().rposition(|span| span.first() <= from).unwrap_or(0);
    let mut spans = timeline.spans[start..].iter().take_while(|span| span.first() <= to);
    let mut span = spans.next().ok_or_else(|| format!("tick {to} is not kept"))?;
    let mut playback = timeline.open(span, from)?;
    let is_from_start = start == 0 && from <= span.first();
    if !is_from_start {
        play_to(&mut playback, from.min(span.last), |_| {}).map_err(text)?;
    }
    let mut watcher = Watcher::new(subject, &playback);
    watcher = watcher.follow(&mut playback, to.min(span.last)).map_err(text)?;
    for next in spans {
        playback = timeline.open(next, 0)?;
        watcher.cross(span, next, &playback);
        watcher = watcher.follow(&mut playback, to.min(next.last)).map_err(text)?;
        span = next;
    }
    let Watcher { value, changes, since, is_whole_life, .. } = watcher;
    let changes = changes.into_iter().map(|Change { tick, system, from, to }| {
        object! { tick: tick, system: system, from: from, to: to }
    });
    Ok(object! {
        value: value,
        since: since,
        is_all: is_from_start || is_whole_life,
        changes: Value::list(changes),
    })
}
