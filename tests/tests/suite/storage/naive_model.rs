//! Storage against a naive model, down to the order of iteration.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use precast::prelude::*;
use precast::{Change, Commands, Missing, Revision};
use precast_tests::Content;
use precast_tests::things::{self, Bytes, Curse, Heat, Number, ember, stone};
use proptest::prelude::*;

const CAPACITY: usize = 150;
const ADDITIONS: usize = 12;

/// One command to the store. A number that stands for an entity picks from every handle so far, stale ones included.
#[derive(Clone, Debug)]
enum Op {
    Spawn { kind: usize, count: usize },
    Despawn(usize),
    DespawnEvery(usize),
    Add(usize, u64),
    Remove(usize),
    AddBatch(Vec<usize>),
    RemoveEvery(usize),
}

#[derive(Clone, Debug, PartialEq)]
struct Row {
    entity: Entity,
    number: u32,
    curse: Option<u64>,
}

#[derive(Clone, Default)]
struct Model {
    tables: [Vec<Row>; 2],
    dying: BTreeSet<Entity>,
    additions: usize,
}

impl Model {
    fn row(&mut self, entity: Entity) -> Option<&mut Row> {
        self.tables.iter_mut().flatten().find(|row| row.entity == entity)
    }

    fn apply(&mut self, op: &Op, commands: &mut Commands, handles: &mut Vec<Entity>) {
        let pick = |n: usize| handles[handles.len() - 1 - n % handles.len()];
        match *op {
            Op::Spawn { kind, count } => {
                let numbers = handles.len() as u32..(handles.len() + count) as u32;
                let spawned: Result<Vec<_>, _> = match (kind, count) {
                    (0, 1) => commands.spawn(stone(numbers.start)).map(|entity| vec![entity]),
                    (0, _) => commands
                        .spawn_batch(numbers.clone().map(stone))
                        .map(|batch| batch.iter().collect()),
                    _ => commands
                        .spawn_batch(numbers.clone().map(ember))
                        .map(|batch| batch.iter().collect()),
                };
                assert_eq!(spawned.is_ok(), self.tables[kind].len() + count <= CAPACITY);
                for (entity, number) in spawned.unwrap_or_default().into_iter().zip(numbers) {
                    assert!(!handles.contains(&entity), "{entity:?} was given out twice");
                    handles.push(entity);
                    self.tables[kind].push(Row { entity, number, curse: None });
                }
            }
            Op::Despawn(n) => {
                assert_eq!(commands.despawn(pick(n)), self.row(pick(n)).is_some());
                self.dying.insert(pick(n));
            }
            Op::DespawnEvery(step) => {
                commands.despawn_batch(handles.iter().copied().step_by(step));
                self.dying.extend(handles.iter().step_by(step));
            }
            Op::Add(n, curse) => {
                let fits = self.additions < ADDITIONS;
                match (commands.add(pick(n), Curse(curse)), self.row(pick(n))) {
                    (Ok(()), Some(row)) if fits => {
                        row.curse = Some(curse);
                        self.additions += 1;
                    }
                    (Err(Fault::Full(_)), Some(_)) if !fits => {}
                    (Err(Fault::Missing(Missing::Stale(_))), None) => {}
                    unexpected => panic!("{unexpected:?}"),
                }
            }
            Op::AddBatch(ref picks) => {
                let added = commands.add_batch(picks.iter().map(|&n| (pick(n), Curse(n as u64))));
                let fitted = picks.iter().all(|&n| {
                    let fits = self.additions < ADDITIONS;
                    let added = self
                        .row(pick(n))
                        .filter(|_| fits)
                        .map(|row| row.curse = Some(n as u64))
                        .is_some();
                    self.additions += usize::from(added);
                    added
                });
                assert_eq!(added.is_ok(), fitted);
            }
            Op::RemoveEvery(step) => {
                commands.remove_batch::<Curse>(handles.iter().copied().step_by(step));
                handles
                    .iter()
                    .step_by(step)
                    .for_each(|&entity| _ = self.row(entity).map(|row| row.curse = None));
            }
            Op::Remove(n) => assert_eq!(
                commands.remove::<Curse>(pick(n)),
                self.row(pick(n)).map(|row| row.curse = None).is_some()
            ),
        }
    }

    /// Removes the despawned rows. Each gap, lowest first, takes the lowest surviving row past the new length.
    fn commit(&mut self) {
        let lives = |row: &Row| !self.dying.contains(&row.entity);
        for table in &mut self.tables {
            let mut movers = table
                .split_off(table.iter().filter(|row| lives(row)).count())
                .into_iter()
                .filter(lives);
            table
                .iter_mut()
                .filter(|row| !lives(row))
                .for_each(|gap| *gap = movers.next().unwrap());
        }
        self.dying.clear();
        self.additions = 0;
    }

    fn check(&mut self, engine: &Engine, handles: &[Entity]) {
        let entities = engine.world().entities();
        let expected = self.tables.concat();
        let row = |(entity, number, curse): (Entity, &Number, Option<&Curse>)| Row {
            entity,
            number: number.0,
            curse: curse.map(|curse| curse.0),
        };
        assert_eq!(
            entities
                .read::<(Entity, &Number, Option<&Curse>)>()
                .into_iter()
                .map(row)
                .collect::<Vec<_>>(),
            expected
        );
        let mut cursed = Vec::new();
        entities.read::<(Entity, With<Curse>)>().for_each(|(entity, ())| cursed.push(entity));
        assert!(
            cursed
                .iter()
                .eq(expected.iter().filter(|row| row.curse.is_some()).map(|row| &row.entity))
        );
        assert_eq!(entities.read::<Without<Curse>>().count(), expected.len() - cursed.len());
        assert_eq!(engine.world().living(), expected.len());

        let by_handle: BTreeMap<_, _> = (0..2)
            .flat_map(|kind| self.tables[kind].iter().map(move |row| (row.entity, (kind, row))))
            .collect();
        for &entity in handles {
            let Some(&(kind, row)) = by_handle.get(&entity) else {
                assert_eq!(
                    (entities.get::<Number>(entity), entities.get::<Heat>(entity)),
                    (Err(Missing::Stale(entity)), Err(Missing::Stale(entity)))
                );
                continue;
            };
            assert_eq!(
                entities.get::<Bytes>(entity).ok(),
                (kind == 0).then_some(&stone(row.number).1)
            );
            assert_eq!(
                entities.get::<Heat>(entity).ok(),
                (kind == 1).then_some(&ember(row.number).0)
            );
            assert_eq!(entities.get::<Curse>(entity).ok(), row.curse.map(Curse).as_ref());
        }
    }
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        3 => (0..2usize, prop_oneof![Just(1), 0..90usize]).prop_map(|(kind, count)| Op::Spawn { kind, count }),
        4 => (0..200usize).prop_map(Op::Despawn),
        1 => (1..9usize).prop_map(Op::DespawnEvery),
        8 => (0..40usize, any::<u64>()).prop_map(|(n, curse)| Op::Add(n, curse)),
        3 => prop::collection::vec(0..40usize, 0..6).prop_map(Op::AddBatch),
        3 => (1..9usize).prop_map(Op::RemoveEvery),
        3 => (0..40usize).prop_map(Op::Remove),
    ]
}

static EMPTY: LazyLock<(Game, Revision)> = LazyLock::new(|| {
    let game = things::game(CAPACITY);
    let revision = Revision::new(&game, Content::of(&game, serde_json::json!([])).pack()).unwrap();
    (game, revision)
});

proptest! {
    #![proptest_config(crate::support::seeded(96))]

    #[test]
    fn storage_agrees_with_a_naive_model(
        ticks in prop::collection::vec((prop::collection::vec(op(), 0..40), prop::bool::weighted(0.85), any::<bool>()), 1..14),
    ) {
        let limits = Limits::default().additions(ADDITIONS).threads(1).with_feed();
        let mut engine = Engine::at_level(&EMPTY.0, &EMPTY.1, "main", limits).unwrap();
        let mut model = Model::default();
        let mut handles = vec![Entity::NONE];
        let mut mirror = BTreeMap::new();
        for (ops, succeeds, reads_feed) in ticks {
            let mut next = model.clone();
            let edited = engine.edit(|world| {
                ops.iter().for_each(|op| next.apply(op, &mut world.commands, &mut handles));
                if succeeds { Ok(()) } else { Err(Fault::Game("undo")) }
            });
            if edited.is_ok() {
                next.commit();
                model = next;
            }
            model.check(&engine, &handles);
            if reads_feed {
                engine.changes(|change| match change {
                    Change::Spawned(entity) => assert_eq!(mirror.insert(entity.index(), entity), None),
                    Change::Despawned(entity) => assert_eq!(mirror.remove(&entity.index()), Some(entity)),
                    _ => unreachable!(),
                });
                let living: BTreeSet<_> = model.tables.iter().flatten().map(|row| row.entity).collect();
                prop_assert_eq!(mirror.values().copied().collect::<BTreeSet<_>>(), living);
            }
        }
    }
}

#[test]
fn a_million_entities_take_at_most_16_bytes_each_beyond_components_and_queues() {
    let engine = things::engine(&things::game(500_000), Limits::default().threads(1));
    let memory = engine.world().memory();
    let slots = engine.world().slots();
    assert_eq!((slots, memory.components), (1_000_000, 500_000 * (11 + 8)));
    assert!(memory.overhead <= 16 * slots, "{memory:?}");
}
