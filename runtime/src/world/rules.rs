//! The code that a game, or one of its modes, runs over a world.

use std::any::{TypeId, type_name};
use std::ops::ControlFlow;
use std::sync::Arc;

use precast_core::fault::Fault;

use super::World;
use super::skipping::Skipping;
use super::system::System;
use super::tick::{Edit, Tick};
use crate::collision::Collision;

type Populate = dyn Fn(&mut Edit<'_>, usize) -> Result<ControlFlow<()>, Fault> + Send + Sync;
type Invariant = dyn Fn(&World) -> Result<(), Fault> + Send + Sync;

/// Says whether a system is to run, given whether the tick is a paused one.
pub(crate) type Condition = Arc<dyn Fn(&Tick<'_>, bool) -> bool + Send + Sync>;

/// What a step does: run one of the game's systems, or one of the engine's own.
#[derive(Clone)]
pub(crate) enum Work {
    System(System),
    /// A system that runs only while all its conditions hold.
    Conditional(System, Vec<Condition>),
    Timers,
    Hierarchy,
    Collision,
    Neighbours,
}

/// One entry in the order of a tick.
#[derive(Clone)]
pub(crate) struct Step {
    pub name: &'static str,
    pub work: Work,
    pub while_paused: bool,
    /// Whether it belongs to a game mode, and so may set the phase.
    pub of_mode: bool,
}

impl Step {
    pub fn new(name: &'static str, work: Work) -> Self {
        Self { name, work, while_paused: false, of_mode: false }
    }

    /// Has a system run only while this holds too.
    pub fn add_condition(&mut self, condition: Condition) {
        match &mut self.work {
            Work::System(system) => self.work = Work::Conditional(system.clone(), vec![condition]),
            Work::Conditional(_, conditions) => conditions.push(condition),
            _ => {}
        }
    }

    /// Has a system run only in every `ticks`th tick that plays, from `first`.
    pub fn run_every(&mut self, ticks: u64, first: u64) {
        self.add_condition(Arc::new(move |t, is_paused| {
            is_paused
                || t.number.checked_sub(first).is_some_and(|since| since.is_multiple_of(ticks))
        }));
        if let (Work::Conditional(system, _), 2..) = (&mut self.work, ticks) {
            *system = Skipping::mark(system.clone());
        }
    }

    pub fn system<F>(system: F) -> Self
    where
        F: Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    {
        Self::new(type_name::<F>(), Work::System(System::new(system)))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub populate: Vec<Arc<Populate>>,
    pub invariants: Vec<(&'static str, Arc<Invariant>)>,
    pub begin_play: Vec<Step>,
    pub tick: Vec<Step>,
    pub end_play: Vec<Step>,
    /// Which of those three was added to last.
    pub latest: Option<fn(&mut Self) -> &mut Vec<Step>>,
    pub collision: Option<Collision>,
    /// A mode's headroom for each kind, which replaces what the game declares.
    pub headroom: Vec<(TypeId, usize)>,
}

impl Rules {
    pub fn add(&mut self, list: fn(&mut Self) -> &mut Vec<Step>, step: Step) {
        list(self).push(step);
        self.latest = Some(list);
    }

    /// The system that has just been added, for the method of this name to change.
    #[track_caller]
    pub fn latest_system(&mut self, method: &str) -> &mut Step {
        let step = self.latest.and_then(|list| list(self).last_mut());
        match step.filter(|step| matches!(step.work, Work::System(_) | Work::Conditional(..))) {
            Some(step) => step,
            None => panic!("`{method}` must follow the system that it is about"),
        }
    }

    /// Merges a game's rules with a mode's, each list in the order that it runs.
    pub fn with_mode(&self, mode: &Self) -> Self {
        let marked = |steps: &[Step]| {
            Vec::from_iter(steps.iter().map(|step| Step { of_mode: true, ..step.clone() }))
        };
        let mut tick = self.tick.clone();
        tick.retain(|step| mode.collision.is_none() || !matches!(step.work, Work::Collision));
        let end_play = marked(&mode.end_play).into_iter().chain(self.end_play.clone());
        Self {
            populate: [&*self.populate, &mode.populate].concat(),
            invariants: [&*self.invariants, &mode.invariants].concat(),
            begin_play: [marked(&mode.begin_play), self.begin_play.clone()].concat(),
            tick: [tick, marked(&mode.tick)].concat(),
            end_play: end_play.rev().collect(),
            latest: None,
            collision: mode.collision.clone().or_else(|| self.collision.clone()),
            headroom: mode.headroom.clone(),
        }
    }
}
