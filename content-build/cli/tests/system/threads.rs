//! Worker threads, the loader's thread, and the stack of a main thread.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use precast::prelude::*;
use precast_build::{Compiler, Limit};

use crate::support::{Folder, WORKSHOP, wait_until};

/// Space for the level `few`, whose particles fill three chunks.
fn limits(threads: usize) -> Limits {
    Limits::default().threads(threads).headroom::<swarm::Particle>(21_000)
}

fn hash_after_some_ticks(engine: &mut Engine) -> u64 {
    (0..3).for_each(|_| _ = engine.step(&[]).unwrap());
    engine.hash()
}

#[test]
fn a_parallel_loop_runs_on_several_threads_and_gives_the_same_world() {
    let pack = Folder::with("content/swarm").build();
    let hash = |game: &Game, threads| {
        let pack = Pack::from_bytes(pack.clone()).unwrap();
        hash_after_some_ticks(&mut Engine::at_level(game, pack, "few", limits(threads)).unwrap())
    };
    let first_thread = Mutex::new(None);
    let is_shared = Arc::new(AtomicBool::new(false));
    let theirs = is_shared.clone();
    // The first thread waits in its chunk until a second has taken another.
    let game = swarm::game().system(move |t| {
        t.entities.query::<&swarm::Position>().par_for_each(|_| {
            if !theirs.load(Ordering::Relaxed) {
                let here = thread::current().id();
                let first = *first_thread.lock().unwrap().get_or_insert(here);
                theirs.fetch_or(first != here, Ordering::Relaxed);
                wait_until(|| theirs.load(Ordering::Relaxed));
            }
        });
        Ok(())
    });
    assert_eq!(hash(&game, 4), hash(&swarm::game(), 1));
    assert!(is_shared.load(Ordering::Relaxed));
}

#[test]
#[allow(unsafe_code)]
fn a_game_that_has_its_pack_mapped_reloads_it_in_the_background() {
    let folder = Folder::with("content/swarm");
    let path = folder.path("game.pack");
    folder.build();
    let builders = Arc::new(Mutex::new(Vec::new()));
    let theirs = builders.clone();
    let game = swarm::game().populate(move |_| {
        theirs.lock().unwrap().push(thread::current().id());
        Ok(())
    });
    // SAFETY: `build` replaces the file, and nothing writes to it in place.
    let pack = unsafe { Pack::map(&path) }.unwrap();
    let mut engine = Engine::at_level(&game, pack, "few", limits(2).load_in_background()).unwrap();
    engine.watch(&path);

    // The new pack has the old one's length and time, so only the file's number tells them apart.
    let old = path.metadata().unwrap();
    folder.edit("content/breeds.json", "420", "421");
    assert_eq!(folder.build().len() as u64, old.len());
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(old.modified().unwrap()).unwrap();
    drop(file);
    wait_until(|| {
        engine.maintain(&mut ()).unwrap();
        engine.step(&[]).unwrap().swapped
    });
    assert_ne!(builders.lock().unwrap().last(), Some(&thread::current().id()));
    assert_eq!(engine.world().revision().content_hash(), Pack::read(&path).unwrap().content_hash());
}

#[test]
fn content_as_deep_as_the_limit_allows_fits_the_stack_of_a_main_thread_on_windows() {
    let folder = Folder::with(WORKSHOP);
    let most = Limit::Nesting.most();
    let [open, close] = [r#"{ "do": "undo", "action": "#, "}"].map(|it| it.repeat(most - 6));
    let program = format!(r#""program": [{open}{{ "do": "stop" }}{close}]"#);
    folder.edit("content/levels/yard.json", r#""program": []"#, &program);
    folder.edit("content/precast.json", "{", &format!(r#"{{ "limits": {{ "nesting": {most} }},"#));
    let pack = folder.build();
    assert_eq!(folder.run("run game.pack --level yard --ticks 1 --save deep.save")["ticks"], 1);
    let dump = folder.command("dump game.pack").output().unwrap();
    assert!(dump.status.success());
    assert!(String::from_utf8(dump.stdout).unwrap().matches("undo").count() >= most - 6);

    // A build script compiles on its main thread, and a game verifies on its own.
    let compile_and_verify = move || {
        let bytes = Compiler::new(folder.path("content")).compile().unwrap().pack.unwrap();
        assert!(bytes == pack);
        let pack = Pack::from_bytes(bytes).unwrap();
        let game = Game::untyped(Arc::new(pack.archive().model().unwrap()));
        precast::Revision::new(&game, pack).unwrap().verify_all().unwrap();
    };
    thread::Builder::new().stack_size(1 << 20).spawn(compile_and_verify).unwrap().join().unwrap();
}
