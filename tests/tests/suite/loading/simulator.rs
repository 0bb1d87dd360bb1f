//! Loads, cancels, failures, reloads, pauses and travel in a seeded order, against a simple model.

use precast::prelude::*;
use precast::{Revision, Rng, Stage, Ticket};
use precast_tests::voyage::{self, Class, Dock, LEVELS, Mark, SAIL, Spot, log};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    level: usize,
    /// The ships' hull, which differs between revisions and so tells them apart.
    hull: u32,
}

#[derive(Debug)]
struct Model {
    at: Place,
    ticks: u64,
    total_ticks: u64,
    paused: bool,
    swaps: u32,
    /// The load in progress, where it leads, and whether its pack is damaged.
    pending: Option<(Ticket, Place, bool)>,
    sail_was_down: bool,
    sail_is_armed: bool,
}

struct Simulation {
    game: Game,
    engine: Engine,
    dock: Dock,
    model: Model,
    plays_on: bool,
    ended: Vec<(Ticket, Stage)>,
    lists: Vec<(precast::DrawList<Mark>, Vec<Mark>, u32)>,
}

fn hull_of(revision: &Revision) -> u32 {
    revision.table::<Class>().iter().next().unwrap().1.hull
}

impl Simulation {
    fn end(&mut self, stage: Stage) {
        self.ended.extend(self.model.pending.take().map(|pending| (pending.0, stage)));
    }

    fn asked(&mut self, ticket: Ticket, to: Place, doomed: bool) {
        self.end(Stage::Cancelled);
        self.model.pending = Some((ticket, to, doomed));
    }

    fn maintain(&mut self) {
        let broken = self.dock.broken;
        if self.engine.maintain(&mut self.dock).is_err() {
            let (_, to, doomed) = self.model.pending.unwrap();
            assert!(doomed || broken.starts_with(LEVELS[to.level]) || self.dock.is_full);
            self.end(Stage::Failed);
        }
    }

    fn step(&mut self, sail: bool) {
        let ready =
            self.engine.loading().is_some_and(|progress| progress.stage == Stage::ReadyToActivate);
        let frame = self.engine.step(&[Input::default().button(SAIL, sail)]).unwrap();
        let model = &mut self.model;
        let ticks = self.plays_on || model.pending.is_none();
        model.sail_was_down = sail;
        model.sail_is_armed |= !sail;
        model.total_ticks += u64::from(ticks);
        model.ticks += u64::from(ticks && !model.paused);
        let to = Place { level: (model.at.level + 1) % LEVELS.len(), ..model.at };
        let is_under_way = model.pending.is_some_and(|pending| pending.1.level == to.level);
        let travels = ticks && !model.paused && sail && model.sail_is_armed && !is_under_way;
        assert_eq!(
            (frame.ticks, frame.held, frame.swapped),
            (ticks.into(), !ticks, ready && !travels)
        );
        if travels {
            self.asked(self.engine.loading().unwrap().ticket, to, false);
        } else if ready {
            let (_, to, doomed) = model.pending.unwrap();
            assert!(!doomed);
            model.at = to;
            model.ticks = 0;
            model.paused = false;
            model.swaps += 1;
            model.sail_is_armed = !model.sail_was_down;
            self.end(Stage::Active);
        }
    }

    fn act(&mut self, rng: &mut Rng) {
        let level = rng.below(3) as usize;
        let at = self.model.at;
        match rng.below(100) {
            0..2 => {
                let ticket = self.engine.load(LEVELS[level]).unwrap();
                self.asked(ticket, Place { level, ..at }, false);
            }
            2 => {
                let ticket = self.engine.restart();
                self.asked(ticket, at, false);
            }
            3..6 => {
                let hull = 1 + rng.below(4);
                let doomed = rng.below(3) == 0;
                let mut bytes = voyage::bytes(&self.game, 3, hull);
                // The first blob is the table of classes.
                bytes[70] ^= u8::from(doomed);
                let ticket = self.engine.reload(Pack::from_bytes(bytes).unwrap());
                self.asked(ticket, Place { hull, ..at }, doomed);
            }
            6 => {
                let cancelled = self.model.pending.map(|pending| self.engine.cancel(pending.0));
                assert_ne!(cancelled, Some(false));
                self.end(Stage::Cancelled);
            }
            7..9 => assert!(self.ended.iter().all(|old| !self.engine.cancel(old.0))),
            9..12 => {
                self.model.paused ^= true;
                self.engine.set_paused(self.model.paused);
            }
            12..14 => {
                self.dock.broken = ["", "gull", "reef-sail", "cove-chart"][rng.below(4) as usize]
            }
            14 => self.dock.is_full = rng.below(4) == 0,
            15..18 => self.lists.extend(
                self.engine.draw::<Mark>().map(|list| (list.clone(), list.to_vec(), at.hull)),
            ),
            18..21 => drop(self.lists.pop()),
            21..65 => self.maintain(),
            _ => self.step(rng.below(15) == 0),
        }
    }

    fn check(&self) {
        let Self { engine, model, dock, .. } = self;
        let world = self.engine.world();
        assert_eq!(
            Place { level: world.level().id().index(), hull: hull_of(world.revision()) },
            model.at
        );
        assert_eq!(
            (world.ticks(), engine.ticks(), world.play().is_paused()),
            (model.ticks, model.total_ticks, model.paused)
        );
        assert_eq!(
            world.entities().get::<Spot>(world.find("ship-0").unwrap()).unwrap().0.x,
            model.ticks as f32
        );
        assert_eq!(log(engine), (model.swaps + 1, model.swaps));
        assert_eq!(
            engine.loading().map(|progress| progress.ticket),
            model.pending.map(|pending| pending.0)
        );
        assert!(
            self.ended
                .iter()
                .rev()
                .take(16)
                .all(|&(ticket, stage)| engine.stage(ticket) == Some(stage))
        );
        let sail =
            world.revision().find_asset(&format!("{}-sail", LEVELS[model.at.level])).unwrap();
        assert!(dock.key_of(world.prepared(sail).unwrap()).is_some());
        for (list, items, hull) in &self.lists {
            let mut assets =
                list.revision().assets().filter_map(|info| list.prepared(info.asset()));
            assert!(
                **list == *items
                    && hull_of(list.revision()) == *hull
                    && assets.all(|id| dock.key_of(id).is_some())
            );
        }
    }
}

#[test]
fn the_engine_agrees_with_a_simple_model_and_recovers_once_faults_stop() {
    let mut outcomes = std::collections::BTreeMap::new();
    for seed in 0..24 {
        let mut rng = Rng::new(seed);
        let plays_on = seed % 2 == 0;
        let game = if plays_on { voyage::game().play_while_loading() } else { voyage::game() };
        let limits =
            Limits::default().threads(1).load_slice([6000, 30_000, 1 << 20][seed as usize % 3]);
        let (engine, mut dock) =
            voyage::engine(&game, if seed % 8 >= 6 { limits.load_in_background() } else { limits });
        dock.delay = rng.below(3) as usize;
        let at = Place { level: 0, hull: 100 };
        let memory = engine.memory();
        let model = Model {
            at,
            ticks: 1,
            total_ticks: 1,
            paused: false,
            swaps: 0,
            pending: None,
            sail_was_down: false,
            sail_is_armed: true,
        };
        let mut simulation = Simulation {
            game,
            engine,
            dock,
            model,
            plays_on,
            ended: Vec::new(),
            lists: Vec::new(),
        };
        for _ in 0..600 {
            simulation.act(&mut rng);
            simulation.check();
        }

        simulation.dock.broken = "";
        simulation.dock.is_full = false;
        simulation.lists.clear();
        let ticket = simulation.engine.restart();
        simulation.asked(ticket, simulation.model.at, false);
        while simulation.model.pending.is_some() {
            simulation.maintain();
            simulation.step(false);
        }
        simulation.maintain();
        simulation.check();
        let Simulation { engine, mut dock, ended, .. } = simulation;
        assert_eq!(
            (engine.stage(ticket), engine.memory(), dock.keys().len()),
            (Some(Stage::Active), memory, 5),
            "seed {seed}"
        );
        engine.close(&mut dock).unwrap();
        assert!(dock.keys().is_empty());
        ended.into_iter().for_each(|(_, stage)| *outcomes.entry(stage).or_insert(0) += 1);
    }
    assert!(outcomes.len() == 3 && outcomes.values().all(|&count| count > 50), "{outcomes:?}");
}
