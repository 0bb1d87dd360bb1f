//! How restoring a World record, and placing the same level from a pack, grow with the number of entities.

use std::fmt::Write;
use std::time::Instant;

use precast::InstanceId;
use precast::prelude::*;
use precast_benches::measure::median;

const RUNS: usize = 5;

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Peer {
    number: u32,
    next: Entity,
}

#[derive(Clone, Copy, Kind)]
struct Node(Peer);

/// A UUID for a number. Neighbouring numbers sort far apart, as real UUIDs do.
fn uuid(number: usize) -> String {
    format!("{:08x}-0000-4000-8000-{number:012x}", (number as u32).wrapping_mul(0x9e37_79b9))
}

/// A World record in which each entity links to one far before or after it.
fn record(entities: usize) -> String {
    let document = uuid(entities);
    let mut text =
        format!(r#"{{"version":2,"schema":"peers","document":"{document}","entities":["#);
    for n in 0..entities {
        let own = uuid(n);
        let next = uuid((n * 7919 + 1) % entities);
        let peer = format!(r#"{{"number":{n},"next":"{next}"}}"#);
        writeln!(text, r#"{{"uuid":"{own}","label":"n{n}","components":{{"peer":{peer}}}}},"#)
            .unwrap();
    }
    text.truncate(text.len() - ",\n".len());
    text + "]}"
}

/// Milliseconds to restore the record, and then to place a second copy of the level that it became.
fn measure(game: &Game, pack: &[u8], record: &str, entities: usize) -> [f64; 2] {
    let schema = precast_build::schema_json(&game.model().unwrap());
    let limits = Limits::default().headroom::<Node>(2 * entities);
    let mut engine = Engine::new(game, Pack::from_bytes(pack.to_vec()).unwrap(), limits).unwrap();
    let [first, second] = [1, 2].map(InstanceId::numbered);

    let started = Instant::now();
    let restored = precast_build::restore(
        record.as_bytes(),
        schema.as_bytes(),
        first,
        &mut engine.destination(&mut ()),
    );
    let restoring = started.elapsed();

    let level = engine.world().objects().instance(first).unwrap().level;
    let started = Instant::now();
    let placed = engine.edit(|world| world.commands.place(level, second, Vec3::ZERO));
    let placing = started.elapsed();

    for done in [restored.unwrap(), placed.unwrap()] {
        assert_eq!([done.created, done.published, done.resolved], [entities; 3]);
    }
    [restoring, placing].map(|time| time.as_secs_f64() * 1e3)
}

pub fn run() {
    let game = Game::new("peers").kind::<Node>(0).instances(2);
    let root = tempfile::tempdir().unwrap();
    precast_benches::write_content(root.path(), &game, "", None);
    let pack = precast_benches::compile(root.path(), &game);
    println!("| entities | record | restore | each | place | each |\n|--:|--:|--:|--:|--:|--:|");
    for entities in [10_000, 100_000, 1_000_000] {
        let record = record(entities);
        let runs = [(); RUNS].map(|()| measure(&game, &pack, &record, entities));
        let [restore, place] = [0, 1].map(|figure| median(runs.map(|run| run[figure]).into()));
        let each = |ms: f64| ms * 1e6 / entities as f64;
        println!(
            "| {entities} | {} MiB | {restore:.0} ms | {:.0} ns | {place:.1} ms | {:.0} ns |",
            record.len() >> 20,
            each(restore),
            each(place)
        );
    }
}
