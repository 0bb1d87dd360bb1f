//! Matches a save's resources, timers and other state with the types that the game has now.

use super::format::SavedValue;
use super::lists;
use super::matching::MORPHED;
use super::migration::Change;
use super::steps;
use super::update::{noun, state_successor};
use super::{SaveError, SaveLoader, Saved};
use crate::model::Model;
use crate::schema::State;

impl<'a> SaveLoader<'a> {
    /// The id of the type that a saved value is to become. `None` if the game no longer keeps the type as `state`,
    /// and an error if the type may only have been renamed.
    pub fn match_value(
        &mut self,
        state: State,
        saved: &'a SavedValue,
    ) -> Result<Option<&'a str>, SaveError> {
        let now = self.catalog.model().named_type(&saved.id);
        let is_plain =
            now.is_some_and(|it| it.state.contains(&state) && it.record.name.was.is_empty());
        if !is_plain && let Some(doubt) = self.update().doubt_about_state(state, &saved.id) {
            let what = format_args!("the {} `{}`", noun(state), saved.id);
            return Err(SaveError::incompatible(what, doubt));
        }
        match self.successor(state, saved) {
            Some((now, id)) => {
                if id != saved.id {
                    self.note(Change::Renamed(noun(state), &saved.id, id));
                }
                Ok((now == state).then_some(id))
            }
            None => {
                self.note(Change::Removed(noun(state), &saved.id));
                Ok(None)
            }
        }
    }

    /// Each value that the game now keeps as `state`, with the id of its type. `saved` are the values that it kept so
    /// before. A type that has moved between the world and the game instance is found too.
    pub fn match_values(
        &mut self,
        state: State,
        saved: &'a [SavedValue],
    ) -> Result<Vec<(&'a str, &'a SavedValue)>, SaveError> {
        let mut matched = Vec::new();
        for value in saved {
            matched.extend(self.match_value(state, value)?.map(|id| (id, value)));
        }
        let blob = &self.save.blob;
        let (other, others) = match state {
            State::Resource => (State::Instance, &blob.engine.values),
            State::Instance => (State::Resource, &blob.world.resources),
            State::Player | State::Timer | State::Order | State::Buffer | State::Event => {
                return Ok(matched);
            }
        };
        for value in others {
            let moved = self.successor(other, value).filter(|&(now, _)| now == state);
            matched.extend(moved.map(|(_, id)| (id, value)));
        }
        Ok(matched)
    }

    fn successor(&self, state: State, saved: &SavedValue) -> Option<(State, &'a str)> {
        state_successor([&self.save.model, self.catalog.model()], state, &saved.id)
    }

    /// Notes that the game now has state of this type, and the save has none.
    pub fn note_added_state(&mut self, state: State, id: &'a str) {
        self.note(Change::Added(noun(state), id));
    }
}

impl Saved {
    /// Names the first thing in the save that only its game's code keeps. A program that has just this model would
    /// lose it.
    pub fn state_beyond(&self, model: &Model) -> Option<String> {
        let world = &self.blob.world;
        let old = &*self.model;
        let values =
            [(State::Resource, &world.resources), (State::Instance, &self.blob.engine.values)];
        let values =
            values.into_iter().filter_map(|(state, values)| Some((state, values.first()?)));
        let timers = world.timers.all.iter().map(|timer| (State::Timer, &timer.value));
        let states = values.chain(timers);
        let states = states.map(|(state, value)| format!("the {} `{}`", noun(state), value.id));

        let is_lost = |id: &&String| {
            let Some(saved) = old.component(id).map(|at| &old.components()[at]) else {
                return false;
            };
            let now = model.component_successor(id).map(|at| &model.components()[at].record);
            // A pack keeps the id of a runtime component that a link requires, and none of its fields.
            saved.runtime && now.is_none_or(|now| now.fields.is_empty() && saved.record.size > 0)
        };
        let columns = self.blob.tables.iter().flat_map(|table| &table.columns);
        let lists = self.fields_of(lists::SECTION).map(|field| &field.name);
        let components = columns.map(|column| &column.component).chain(lists).filter(is_lost);
        let sections = self.blob.sections.iter().map(|section| &*section.name);
        let sections =
            sections.filter(|name| ![lists::SECTION, steps::SECTION, MORPHED].contains(name));
        let streams = world.streams.iter().map(|it| format!("the random stream `{}`", it.name));
        (components.map(|id| format!("the component `{id}`")).chain(states).chain(streams))
            .chain(world.controllers.all.iter().map(|_| "a controller".into()))
            .chain(world.scene.iter().map(|_| "collision contacts".into()))
            .chain(sections.map(|name| format!("its {name}")))
            .next()
    }
}
