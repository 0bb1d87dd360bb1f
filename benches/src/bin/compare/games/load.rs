//! From a file to a playable world, and from JSON to a pack. Each sample is a new process, so its
//! memory is fresh; the file is in the page cache for all.
//!
//! Every loader checks each range, breed and link, and runs the recipe. The binary ones verify a
//! checksum too, and start from cooked columns with their links already turned into ordinals.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::Path;

use bevy_ecs::component::Component;
use precast::glam::Vec2;
use precast_benches::measure::{in_child, report};
use precast_benches::units::{self, BREEDS, FARTHEST, FASTEST, Health, Transform, digest_of};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::fairness::{has_avx2, wide};
use crate::race::{Race, Row};
use crate::worlds::fill;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "parsed, as a real loader would")]
struct JsonLevel<'a> {
    version: u32,
    id: String,
    seed: u64,
    settings: serde_json::Value,
    collision: Vec<serde_json::Value>,
    #[serde(borrow)]
    entities: Vec<JsonUnit<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonUnit<'a> {
    #[serde(borrow)]
    id: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    transform: Place,
    #[serde(borrow)]
    properties: JsonOrders<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonOrders<'a> {
    speed: f32,
    #[serde(borrow)]
    breed: Cow<'a, str>,
    #[serde(borrow)]
    target: Cow<'a, str>,
}

#[derive(Clone, Copy, Serialize, Deserialize, rkyv::Archive, rkyv::Serialize)]
#[serde(deny_unknown_fields)]
struct Place {
    position: [f32; 2],
    rotation: f32,
    scale: [f32; 2],
}

#[derive(Clone, Copy, Serialize, Deserialize, rkyv::Archive, rkyv::Serialize)]
struct CookedOrders {
    speed: f32,
    breed: u32,
    target: u32,
}

#[derive(Serialize, Deserialize, rkyv::Archive, rkyv::Serialize)]
struct Cooked {
    places: Vec<Place>,
    orders: Vec<CookedOrders>,
}

#[derive(Clone, Copy, Component)]
struct Orders<E: Send + Sync + 'static> {
    speed: f32,
    breed: u32,
    target: E,
}

fn cook(text: &str) -> Cooked {
    let units = serde_json::from_str::<JsonLevel<'_>>(text).unwrap().entities;
    let ordinals: foldhash::HashMap<_, _> = units.iter().map(|unit| &*unit.id).zip(0..).collect();
    assert!(ordinals.len() == units.len() && units.iter().all(|unit| unit.kind == "unit"));
    let orders = units.iter().map(|JsonUnit { properties, .. }| CookedOrders {
        speed: properties.speed,
        breed: BREEDS.iter().position(|breed| breed.0 == properties.breed).unwrap() as u32,
        target: ordinals[&*properties.target],
    });
    Cooked { orders: orders.collect(), places: units.iter().map(|unit| unit.transform).collect() }
}

#[inline(always)]
fn checked_transform(place: Place) -> Transform {
    let position = Vec2::from(place.position);
    let scale = Vec2::from(place.scale);
    assert!(
        position.abs().cmple(Vec2::splat(FARTHEST)).all()
            & place.rotation.is_finite()
            & scale.is_finite()
            & scale.cmpgt(Vec2::ZERO).all()
    );
    Transform { position, rotation: place.rotation, scale }
}

#[inline(always)]
fn checked_orders<E: Send + Sync>(
    orders: CookedOrders,
    count: usize,
    entity: impl Fn(u32) -> E,
) -> Orders<E> {
    assert!((0.0..=FASTEST).contains(&orders.speed) & ((orders.target as usize) < count));
    Orders { speed: orders.speed, breed: orders.breed, target: entity(orders.target) }
}

#[inline(always)]
fn recipe(breed: u32) -> Health {
    Health(BREEDS[breed as usize].1)
}

fn into_hecs(
    (places, orders): (
        impl ExactSizeIterator<Item = Place>,
        impl Iterator<Item = CookedOrders> + Clone,
    ),
) -> hecs::World {
    let mut world = hecs::World::new();
    let mut types = hecs::ColumnBatchType::new();
    let count = places.len();
    types.add::<Transform>().add::<Orders<hecs::Entity>>().add::<Health>();
    let batch = types.into_batch(count as u32);
    // A new world numbers its entities in order, so links need no second pass. The digest checks this.
    let entity = |ordinal| hecs::Entity::from_bits(1 << 32 | u64::from(ordinal)).unwrap();
    wide(
        #[inline(always)]
        || {
            fill(&batch, places.map(checked_transform));
            fill(&batch, orders.clone().map(|orders| checked_orders(orders, count, entity)));
            fill(&batch, orders.map(|orders| recipe(orders.breed)));
        },
    );
    world.spawn_column_batch(batch.build().unwrap());
    world
}

fn hecs_digest(world: &hecs::World) -> u64 {
    let mut units = world.query::<(&Transform, &Orders<hecs::Entity>, &Health)>();
    units
        .iter()
        .map(|(own, orders, &health)| {
            digest_of(own, orders.speed, health, &world.get::<&Transform>(orders.target).unwrap())
        })
        .sum()
}

fn into_bevy(
    (places, orders): (impl ExactSizeIterator<Item = Place>, impl Iterator<Item = CookedOrders>),
) -> bevy_ecs::world::World {
    let mut world = bevy_ecs::world::World::new();
    let count = places.len();
    let entities: Vec<_> = world.spawn_batch(places.map(checked_transform)).collect();
    let rest =
        orders.map(|orders| checked_orders(orders, count, |ordinal| entities[ordinal as usize]));
    world.insert_batch(
        entities.iter().copied().zip(rest.map(|orders| (orders, recipe(orders.breed)))),
    );
    world
}

fn bevy_digest(mut world: bevy_ecs::world::World) -> u64 {
    let mut units = world.query::<(&Transform, &Orders<bevy_ecs::entity::Entity>, &Health)>();
    units
        .iter(&world)
        .map(|(own, orders, &health)| {
            digest_of(own, orders.speed, health, world.get(orders.target).unwrap())
        })
        .sum()
}

fn with_checksum(payload: &[u8]) -> Vec<u8> {
    [payload, &XxHash3_64::oneshot(payload).to_le_bytes()].concat()
}

/// Maps a cooked file, and lends its payload once the checksum is right.
#[allow(unsafe_code)]
fn with_payload<R>(path: &Path, load: impl FnOnce(&[u8]) -> R) -> (R, memmap2::Mmap) {
    // SAFETY: the file is in the benchmark's own temporary folder, and is not written again.
    let file = unsafe { memmap2::Mmap::map(&File::open(path).unwrap()) }.unwrap();
    let (payload, checksum) = file.split_last_chunk().unwrap();
    assert_eq!(XxHash3_64::oneshot(payload), u64::from_le_bytes(*checksum));
    (load(payload), file)
}

fn archived(
    payload: &[u8],
) -> (impl ExactSizeIterator<Item = Place>, impl Iterator<Item = CookedOrders> + Clone) {
    let cooked = rkyv::access::<ArchivedCooked, rkyv::rancor::Failure>(payload).unwrap();
    let places = cooked.places.iter().map(|place| Place {
        position: place.position.map(Into::into),
        rotation: place.rotation.into(),
        scale: place.scale.map(Into::into),
    });
    (
        places,
        cooked.orders.iter().map(|orders| CookedOrders {
            speed: orders.speed.into(),
            breed: orders.breed.into(),
            target: orders.target.into(),
        }),
    )
}

/// Times one contender. Nothing that it built is freed inside the timed part.
pub fn child(contender: &str, root: &Path) {
    let threads = std::env::var("RAYON_NUM_THREADS").unwrap().parse().unwrap();
    let text = || fs::read_to_string(root.join("main.json")).unwrap().leak();
    let owned = |cooked: Cooked| {
        (into_hecs((cooked.places.iter().copied(), cooked.orders.iter().copied())), cooked)
    };
    match contender {
        "load/precast" => report(
            || units::load(&root.join("main.pack"), threads),
            |engine| units::digest(&engine),
        ),
        "load/json" => report(|| owned(cook(text())), |(world, _)| hecs_digest(&world)),
        "load/postcard" => {
            let load = || {
                with_payload(&root.join("main.postcard"), |payload| {
                    owned(postcard::from_bytes(payload).unwrap())
                })
            };
            report(load, |((world, _), _)| hecs_digest(&world));
        }
        "load/rkyv" => report(
            || with_payload(&root.join("main.rkyv"), |payload| into_hecs(archived(payload))),
            |(world, _)| hecs_digest(&world),
        ),
        "load/rkyv-bevy" => report(
            || with_payload(&root.join("main.rkyv"), |payload| into_bevy(archived(payload))),
            |(world, _)| bevy_digest(world),
        ),
        "compile/precast" => {
            let count = |pack| {
                precast::Engine::new(
                    &units::game(),
                    precast::Pack::from_bytes(pack).unwrap(),
                    precast::Limits::default(),
                )
                .unwrap()
                .world()
                .living()
            };
            report(|| precast_benches::compile(root, &units::game()), |pack| count(pack) as u64);
        }
        "compile/limit" => report(
            || serde_json::from_str::<JsonLevel<'_>>(text()).unwrap(),
            |level| level.entities.len() as u64,
        ),
        "compile/value" => report(
            || serde_json::from_str::<serde_json::Value>(text()).unwrap(),
            |level| level["entities"].as_array().unwrap().len() as u64,
        ),
        _ => panic!("there is no contender `{contender}`"),
    }
}

fn race(
    case: &'static str,
    n: usize,
    root: &Path,
    contenders: &[&'static str],
    rounds: usize,
    threads: usize,
) -> Row {
    let mut times = vec![Vec::new(); contenders.len()];
    let mut agreed = None;
    for (index, name) in contenders.iter().enumerate().cycle().take(rounds * contenders.len()) {
        let contender = format!("{case}/{name}");
        let mut arguments =
            vec!["--child".as_ref(), contender.as_ref(), "--root".as_ref(), root.as_os_str()];
        if !has_avx2() {
            arguments.push("--default-peers".as_ref());
        }
        let sample = in_child(&arguments, threads);
        assert_eq!(
            sample.digest,
            *agreed.get_or_insert(sample.digest),
            "`{name}` disagrees in `{case}`"
        );
        times[index].push(sample.ms);
    }
    Row::new(case, n, "ms", contenders.iter().copied().zip(times))
}

pub fn load(n: usize) -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    units::write_content(root, n);
    let cooked = cook(&fs::read_to_string(root.join("main.json")).unwrap());
    fs::write(root.join("main.pack"), precast_benches::compile(root, &units::game())).unwrap();
    fs::write(root.join("main.postcard"), with_checksum(&postcard::to_stdvec(&cooked).unwrap()))
        .unwrap();
    fs::write(
        root.join("main.rkyv"),
        with_checksum(&rkyv::to_bytes::<rkyv::rancor::Failure>(&cooked).unwrap()),
    )
    .unwrap();
    let on = |threads| {
        race("load", n, root, &["precast", "json", "postcard", "rkyv", "rkyv-bevy"], 21, threads)
    };
    vec![on(2), Row { case: "load-one-thread", ..on(1) }]
}

/// Each contender replaces its world with a new one of the same level, from bytes in memory, with no checksum.
pub fn restart(n: usize) -> Row {
    let folder = tempfile::tempdir().unwrap();
    let mut race = Race::default();
    units::write_content(folder.path(), n);
    let text = fs::read_to_string(folder.path().join("main.json")).unwrap();
    let pack = folder.path().join("main.pack");
    fs::write(&pack, precast_benches::compile(folder.path(), &units::game())).unwrap();
    race.add("precast", units::load(&pack, 1), units::restart, |engine| units::digest(engine));

    let owned =
        |cooked: Cooked| into_hecs((cooked.places.iter().copied(), cooked.orders.iter().copied()));
    let postcard = postcard::to_stdvec(&cook(&text)).unwrap();
    let rkyv = rkyv::to_bytes::<rkyv::rancor::Failure>(&cook(&text)).unwrap();
    let digest = |world: &mut hecs::World| hecs_digest(world);
    race.add("json", hecs::World::new(), move |world| *world = owned(cook(&text)), digest);
    race.add(
        "postcard",
        hecs::World::new(),
        move |world| *world = owned(postcard::from_bytes(&postcard).unwrap()),
        digest,
    );
    race.add("rkyv", hecs::World::new(), move |world| *world = into_hecs(archived(&rkyv)), digest);
    race.run("restart", n, 1, 2, 11).in_milliseconds()
}

pub fn compile(n: usize) -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    units::write_content(folder.path(), n);
    let on =
        |threads| race("compile", n, folder.path(), &["precast", "limit", "value"], 11, threads);
    vec![on(2), Row { case: "compile-one-thread", ..on(1) }]
}
