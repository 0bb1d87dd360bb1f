//! Random play beside a model made of maps, through ticks, edits, pauses, rollbacks and saves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use precast::prelude::*;
use precast::{OfKind, Rng, World};
use precast_tests::town::*;

use super::{engine_of, reload};

#[derive(Clone, Debug, Default, PartialEq)]
struct Thing {
    /// 0 for a plan, 1 for a house and 2 for a porter.
    kind: u8,
    heading: Option<Option<Entity>>,
    home: Option<Entity>,
    owner: Option<Entity>,
    health: Option<u32>,
    burning: Option<u32>,
    route: Vec<[u32; 2]>,
    friends: Vec<Entity>,
}

type Things = BTreeMap<Entity, Thing>;

fn bits(stops: &[Vec2]) -> Vec<[u32; 2]> {
    stops.iter().map(|stop| stop.to_array().map(f32::to_bits)).collect()
}

fn things_of(world: &World) -> Things {
    let all = world.entities();
    let thing = |(entity, house, porter): (Entity, Option<()>, Option<()>)| {
        let thing = Thing {
            kind: u8::from(house.is_some()) + 2 * u8::from(porter.is_some()),
            heading: all.get::<Heading>(entity).ok().map(|it| it.to.get()),
            home: all.get::<Home>(entity).ok().map(|it| it.house),
            owner: all.get::<Owner>(entity).ok().map(|it| it.0),
            health: all.get::<Health>(entity).ok().map(|it| it.0),
            burning: all.get::<Burning>(entity).ok().map(|it| it.0),
            route: bits(all.items::<Route>(entity).unwrap()),
            friends: all.items::<Friends>(entity).unwrap().to_vec(),
        };
        (entity, thing)
    };
    all.read::<(Entity, Option<OfKind<House>>, Option<OfKind<Porter>>)>()
        .into_iter()
        .map(thing)
        .collect()
}

impl Thing {
    fn set_kind(&mut self, kind: u8) {
        self.kind = kind;
        self.heading = (kind != 1).then_some(None);
        self.home = (kind == 2).then_some(Entity::NONE);
        self.health = [None, Some(40), Some(3)][usize::from(kind)];
    }
}

#[derive(Clone)]
struct Model {
    things: Things,
    /// The entities as the last tick began, and the last values of what has gone since.
    before: Things,
    last_health: BTreeMap<Entity, u32>,
}

impl Model {
    /// Applies the deeds that succeeded, each with what it spawned, and commits.
    fn commit(&mut self, deeds: &[(Deed, Option<Entity>)]) {
        let mut morphs = BTreeMap::new();
        let mut dying = BTreeSet::new();
        for &(deed @ Deed { sort, entity, other, number }, spawned) in deeds {
            if let Some(spawned) = spawned {
                let thing = self.things.entry(spawned).or_default();
                thing.set_kind(if number == 0 { 0 } else { 2 });
                thing.route = bits(deed.stops());
                continue;
            }
            let Some(thing) = self.things.get_mut(&entity) else { continue };
            match sort {
                Sort::Spawn => {}
                Sort::Despawn => _ = dying.insert(entity),
                Sort::MorphToPlan => _ = morphs.insert(entity, 0),
                Sort::MorphToHouse => _ = morphs.insert(entity, 1),
                Sort::MorphToPorter => _ = morphs.insert(entity, 2),
                Sort::Head => thing.heading = Some(Some(other)),
                Sort::Lodge => thing.home = Some(other),
                Sort::Own => thing.owner = Some(other),
                Sort::Hurt => thing.health = Some(number),
                Sort::Burn => thing.burning = Some(number),
                Sort::Quench => thing.burning = None,
                Sort::Extend => thing.route.extend(bits(deed.stops())),
                Sort::Shorten => thing.route.truncate(number as usize),
                Sort::Befriend => thing.friends.insert(0, other),
            }
        }
        self.note_last_values();
        for (entity, kind) in morphs.into_iter().filter(|(entity, _)| !dying.contains(entity)) {
            self.things.get_mut(&entity).unwrap().set_kind(kind);
        }
        self.note_last_values();
        loop {
            self.things.retain(|entity, _| !dying.contains(entity));
            let is_orphan =
                |it: &Thing| it.owner.is_some_and(|owner| !self.things.contains_key(&owner));
            dying = self
                .things
                .iter()
                .filter(|(_, it)| is_orphan(it))
                .map(|(&entity, _)| entity)
                .collect();
            if dying.is_empty() {
                break;
            }
        }
        let living = BTreeSet::from_iter(self.things.keys().copied());
        for home in self.things.values_mut().filter_map(|thing| thing.home.as_mut()) {
            *home = if living.contains(home) { *home } else { Entity::NONE };
        }
    }

    fn note_last_values(&mut self) {
        for (&entity, thing) in &self.things {
            self.last_health.extend(thing.health.map(|health| (entity, health)));
        }
    }

    /// The entities that have gained a value, those that have lost it, and those whose value has changed, with the old.
    fn diff<T: PartialEq>(
        &self,
        value: fn(&Thing) -> Option<T>,
    ) -> (Vec<Entity>, Vec<Entity>, Vec<(Entity, T)>) {
        let of = |things: &Things, entity: &Entity| things.get(entity).and_then(value);
        let only_in = |a: &Things, b: &Things| {
            Vec::from_iter(
                a.keys().copied().filter(|it| of(a, it).is_some() && of(b, it).is_none()),
            )
        };
        let both = self
            .things
            .keys()
            .filter_map(|it| Some((*it, of(&self.before, it)?, of(&self.things, it)?)));
        let changed = both.filter(|(_, old, new)| old != new).map(|(entity, old, _)| (entity, old));
        (
            only_in(&self.things, &self.before),
            only_in(&self.before, &self.things),
            changed.collect(),
        )
    }

    #[track_caller]
    fn check(&self, world: &World, known: &[Entity]) {
        assert_eq!(things_of(world), self.things);
        for &target in known {
            let linking = |link: fn(&Thing) -> Option<Entity>| {
                Vec::from_iter(
                    self.things
                        .iter()
                        .filter(|(_, it)| link(it) == Some(target))
                        .map(|(&entity, _)| entity),
                )
            };
            assert_eq!(
                Vec::from_iter(world.links().to::<Heading>(target)),
                linking(|it| it.heading?)
            );
            assert_eq!(Vec::from_iter(world.links().to::<Home>(target)), linking(|it| it.home));
            assert_eq!(Vec::from_iter(world.links().to::<Owner>(target)), linking(|it| it.owner));
        }
        let seen = world.reactions();
        macro_rules! check {
            ($component:ty, $field:ident, $read:expr) => {
                let seen = (
                    sorted(seen.added::<$component>().map(|it| it.0)),
                    sorted(seen.removed::<$component>().map(|it| it.entity)),
                    sorted(seen.changed::<$component>().map(|it| (it.entity, $read(it.before)))),
                );
                assert_eq!(seen, self.diff(|it| it.$field), stringify!($component));
                let seen = world.reactions();
                let changed = seen.changed::<$component>().map(|it| (it.entity, it.after));
                for (entity, after) in seen.added().chain(changed) {
                    assert_eq!(Some($read(after)), self.things[&entity].$field);
                }
            };
        }
        check!(Health, health, |it: Health| it.0);
        check!(Burning, burning, |it: Burning| it.0);
        check!(Home, home, |it: Home| it.house);
        for it in seen.removed::<Health>() {
            assert_eq!(
                (Some(it.before.0), it.after.0),
                (self.before[&it.entity].health, self.last_health[&it.entity])
            );
        }

        let (joined, left, _) = self.diff(|it| (it.kind == 2).then_some(()));
        assert_eq!(sorted(seen.spawned::<Porter>()), joined);
        let (morphed, dead): (Vec<_>, _) =
            left.into_iter().partition(|it| self.things.contains_key(it));
        let left = [
            sorted(seen.morphed::<Porter>().map(|it| it.0)),
            sorted(seen.despawned::<Porter>().map(|it| it.0)),
        ];
        assert_eq!(left, [morphed, dead]);
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

#[derive(Default)]
struct Script {
    deeds: Vec<Deed>,
    done: Vec<(Deed, Option<Entity>)>,
}

impl Script {
    fn run(
        &mut self,
        entities: &mut precast::Entities<'_>,
        commands: &mut precast::Commands<'_>,
        catalog: &Catalog,
    ) {
        let mut last_spawn = None;
        for mut deed in self.deeds.drain(..) {
            // Commands take a handle as soon as it is given.
            deed.entity = last_spawn.take().filter(|_| deed.number < 2).unwrap_or(deed.entity);
            if let Ok(spawned) = deed.apply(entities, commands, catalog) {
                self.done.push((deed, spawned));
                last_spawn = spawned;
            }
        }
    }
}

fn play(seed: u64) {
    let script = Arc::new(Mutex::new(Script::default()));
    let own = script.clone();
    let game = types().unpaused_system(move |t| {
        Ok(own.lock().unwrap().run(&mut t.entities, &mut t.commands, t.catalog))
    });
    let mut engine = engine_of(&game, Limits::default().checkpoints(3).threads(1));
    let things = things_of(engine.world());
    let mut known = Vec::from_iter(things.keys().copied());
    let mut model = Model { things, before: Things::new(), last_health: BTreeMap::new() };
    model.note_last_values();
    let mut checkpoints = Vec::new();
    let rng = &mut Rng::new(seed);
    for _ in 0..250 {
        let living = Vec::from_iter(model.things.keys().copied());
        let pick = |rng: &mut Rng| match rng.below(12) {
            0 => known[rng.below(known.len() as u32) as usize],
            // A crowd picks one target.
            1..3 => living[0],
            _ => living[rng.below(living.len() as u32) as usize],
        };
        let count = [1, 6, 60][rng.below(3) as usize];
        let deeds =
            Vec::from_iter((0..count).map(|_| Deed::random(rng, pick)).filter(|it| {
                it.sort != Sort::Despawn || living.len() > 60 && it.entity != living[0]
            }));
        script.lock().unwrap().deeds = deeds;
        match rng.below(16) {
            0..6 => {
                engine.set_paused(false);
                model.before = model.things.clone();
                engine.step(&[]).unwrap();
            }
            6 => {
                engine.set_paused(true);
                engine.step(&[]).unwrap();
            }
            7..10 => engine
                .edit(|w| {
                    Ok(script.lock().unwrap().run(&mut w.entities, &mut w.commands, w.catalog))
                })
                .unwrap(),
            10..13 => {
                checkpoints.push((
                    engine.capture().unwrap(),
                    engine.hash(),
                    model.clone(),
                    known.len(),
                ));
                checkpoints.drain(..checkpoints.len().saturating_sub(3));
            }
            13..15 if !checkpoints.is_empty() => {
                checkpoints.truncate(1 + rng.below(checkpoints.len() as u32) as usize);
                let (checkpoint, hash, then, count) = checkpoints.last().unwrap().clone();
                if engine.roll_back(checkpoint).is_ok() {
                    assert_eq!(engine.hash(), hash);
                    model = then;
                    // A handle of an abandoned future can come to name anything.
                    known.truncate(count);
                }
            }
            _ => {
                reload(&mut engine);
                checkpoints.clear();
            }
        }
        let done = std::mem::take(&mut script.lock().unwrap().done);
        known.extend(done.iter().filter_map(|it| it.1));
        model.commit(&done);
        if model.things.len() < 10 {
            return;
        }
        model.check(engine.world(), &known[known.len().saturating_sub(150)..]);
        model.check(engine.world(), &living[..1]);
    }
}

#[test]
fn random_play_agrees_with_a_model() {
    (0..12).for_each(play);
}

#[test]
fn the_town_plays_alike_on_any_threads_and_capacities_and_after_rollbacks_and_saves() {
    let mut plain = engine(Limits::default().threads(1));
    let mut other =
        engine(Limits::default().threads(3).checkpoints(2).list::<Route>(50_000).morphs(99));
    for tick in 0..300 {
        if tick % 7 == 0 {
            let checkpoint = other.capture().unwrap();
            (0..3).for_each(|_| _ = other.step(&[]).unwrap());
            other.roll_back(checkpoint).unwrap();
        }
        if tick % 50 == 49 {
            reload(&mut other);
        }
        [&mut plain, &mut other].into_iter().for_each(|it| _ = it.step(&[]).unwrap());
        assert_eq!(plain.hash(), other.hash(), "after tick {tick}");
    }
    let world = plain.world();
    let seen = world.reactions();
    let houses = world.resources().get::<Census>().houses as usize + seen.added::<Build>().count();
    assert_eq!(houses - seen.removed::<Build>().count(), world.entities().read::<&Build>().count());
    assert!(houses > 0);
    let census = world.resources().get::<Census>();
    assert_eq!(
        census.health_after(seen),
        world.entities().read::<&Health>().into_iter().map(|it| it.0).sum::<u32>()
    );
}

/// A loaded world finds every contact afresh, and so checks those that are kept while entities change tables.
#[test]
fn contacts_follow_entities_that_change_kind() {
    let game = game();
    let revision = precast::Revision::new(&game, pack_of(&game, 4)).unwrap();
    let mut engine = Engine::at_level(&game, &revision, "main", Limits::default()).unwrap();
    for _ in 0..120 {
        let startup =
            Engine::resume(&game, &revision, &engine.save().unwrap(), Limits::default().threads(1));
        let mut loaded = startup.unwrap().finish(&mut ()).unwrap();
        [&mut engine, &mut loaded].into_iter().for_each(|it| _ = it.step(&[]).unwrap());
        assert_eq!(loaded.hash(), engine.hash());
    }
    assert!(!engine.world().space().contacts().is_empty());
}
