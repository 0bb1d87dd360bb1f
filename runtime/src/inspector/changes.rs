//! Why a field has its value: plays ticks again, and looks at the field after each system.

use precast_core::schema::value::Value;
use precast_core::storage::Awaited;

use super::json::{Answer, object};
use super::subject::{Owner, Subject};
use super::timeline::{Timeline, play_to};
use crate::engine::{Playback, PlaybackError};
use crate::world::Pass;
use crate::world::observer::{COMMIT, Observer, State};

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
    /// The world that it last looked at, in this playback.
    world: Option<u64>,
    /// The tick that is running.
    tick: u64,
    awaited: Awaited,
    /// The last system of this pass to ask for a change that commit makes.
    asker: Option<&'static str>,
    /// The tick from which it has watched, and whether the entity's world began then.
    since: (u64, bool),
    pub changes: Vec<Change>,
    /// Whether it has ever seen the entity alive, and the field.
    pub has_seen: [bool; 2],
}

impl Watcher {
    pub fn new(subject: Subject, playback: &Playback) -> Self {
        let tick = playback.engine.ticks();
        let value = subject.read(playback.engine.state()).into();
        let (awaited, since) = (Awaited::default(), (tick, false));
        Self {
            subject,
            value,
            world: None,
            tick,
            awaited,
            asker: None,
            since,
            changes: Vec::new(),
            has_seen: [false; 2],
        }
    }

    /// Watches a playback up to a tick. A difference from what it last saw is put down to `before`.
    pub fn follow(
        mut self,
        playback: &mut Playback,
        to: u64,
        before: &'static str,
    ) -> Result<Self, PlaybackError> {
        self.world = None;
        self.look_between_passes(playback.engine.state(), playback.engine.ticks(), before);
        playback.engine.observe(self);
        play_to(playback, to, |Playback { engine, .. }| {
            if let Some(mut watcher) = engine.take_observer::<Self>() {
                watcher.look_between_passes(engine.state(), engine.ticks(), "host");
                engine.observe(*watcher);
            }
        })?;
        Ok(*playback.engine.take_observer().expect("it was put back"))
    }

    fn look_between_passes(&mut self, state: State<'_>, ticks: u64, author: &'static str) {
        self.tick = ticks;
        let world = state.world.content.world;
        let is_new = self.world.replace(world).is_some_and(|old| old != world);
        self.look(state, if is_new { "load" } else { author });
        // In the last world, the handle was another entity's.
        if is_new && matches!(self.subject.owner, Owner::Handle(_)) {
            self.changes.clear();
            self.since = (ticks, true);
        }
    }

    fn look(&mut self, state: State<'_>, system: &'static str) {
        let value = self.subject.read(state);
        if !self.has_seen[1] {
            let is_alive =
                self.subject.entity(state).is_some_and(|it| state.world.entities().contains(it));
            self.has_seen = [self.has_seen[0] || is_alive, value.is_some()];
        }
        let value = value.unwrap_or_default();
        if value != self.value {
            let from = std::mem::replace(&mut self.value, value.clone());
            self.changes.push(Change { tick: self.tick, system, from, to: value });
        }
    }
}

impl Observer for Watcher {
    fn begin_pass(&mut self, state: State<'_>, pass: Pass, ticks: u64) {
        self.look_between_passes(state, ticks, "host");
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
    watcher = watcher.follow(&mut playback, to.min(span.last), "host").map_err(text)?;
    for next in spans {
        playback = timeline.open(next, 0)?;
        watcher = watcher.follow(&mut playback, to.min(next.last), span.ended_by).map_err(text)?;
        span = next;
    }
    let Watcher { value, changes, since: (since, is_new_world), .. } = watcher;
    let changes = changes.into_iter().map(|Change { tick, system, from, to }| {
        object! { tick: tick, system: system, from: from, to: to }
    });
    Ok(
        object! { value: value, since: since, is_all: is_from_start || is_new_world, changes: Value::list(changes) },
    )
}
