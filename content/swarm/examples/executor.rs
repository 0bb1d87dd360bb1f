//! Runs parallel loops on the host's own threads, which here are rayon's. Precast starts none.

use std::sync::Arc;

use precast::Executor;
use precast::prelude::*;

struct Jobs(rayon::ThreadPool);

impl Executor for Jobs {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        self.0.install(|| offer(job, self.0.current_num_threads()));
    }
}

/// Unlike spawning, `join` keeps its tasks on the stack.
fn offer(job: &(dyn Fn() + Sync), threads: usize) {
    match threads {
        0 | 1 => job(),
        _ => _ = rayon::join(|| offer(job, threads / 2), || offer(job, threads - threads / 2)),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compiled = precast_build::Compiler::new(env!("CARGO_MANIFEST_DIR")).compile()?;
    let pack = compiled.pack.ok_or_else(|| compiled.report.render(false))?;
    let hash_with = |limits| -> Result<_, Box<dyn std::error::Error>> {
        let mut engine =
            Engine::at_level(&swarm::game(), Pack::from_bytes(pack.clone())?, "few", limits)?;
        (0..20).try_for_each(|_| engine.step(&[]).map(drop))?;
        Ok(engine.hash())
    };
    let jobs = Arc::new(Jobs(rayon::ThreadPoolBuilder::new().num_threads(4).build()?));
    let shared = hash_with(Limits::default().executor(jobs))?;
    let alone = hash_with(Limits::default().threads(1))?;
    println!("on the host's threads: {shared:016x}\non one thread:         {alone:016x}");
    assert_eq!(shared, alone);
    Ok(())
}

#[test]
fn the_hosts_threads_give_the_same_world() {
    main().unwrap();
}
