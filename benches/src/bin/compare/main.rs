//! Precast beside other libraries, doing the same work in one run. `docs/performance.md` has the method.

mod changes;
mod chart;
mod fairness;
mod games;
mod queries;
mod race;
mod space;
mod table;
mod worlds;

use std::path::PathBuf;

use changes::{changed, checkpoint, churn, idle, spawn, toggle};
use clap::{Parser, ValueEnum};
use games::{battle, hierarchy, load, swarm};
use precast_benches::{boxes, crowds};
use queries::{
    fragmented, iterate, links, lists, lookup, many_systems, plain_loops, reverse_links,
    seven_systems, sparse,
};
use race::Row;
use space::{broad_phase, nearest};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    Iterate,
    ForLoop,
    Adapters,
    Parallel,
    Fragmented,
    ManySystems,
    SevenSystems,
    Sparse,
    Spawn,
    Churn,
    Toggle,
    ToggleWide,
    Lookup,
    Links,
    ReverseLinks,
    Lists,
    Changed,
    Hierarchy,
    Load,
    Restart,
    Checkpoint,
    CheckpointIdle,
    CheckpointScattered,
    HashIdle,
    BroadPhase,
    BroadPhaseMixed,
    BroadPhaseParallel,
    StillBodies,
    Bullets,
    Nearest,
    Compile,
    Swarm,
    Battle,
    BattleRollback,
}

impl Case {
    fn run(self) -> Vec<Row> {
        match self {
            Self::Iterate => [10_000, 1_000_000].map(iterate::serial).into(),
            Self::ForLoop => [10_000, 1_000_000].map(plain_loops::for_loop).into(),
            Self::Adapters => vec![plain_loops::adapters(10_000)],
            Self::Parallel => vec![iterate::parallel(1_000_000)],
            Self::Fragmented => vec![fragmented::run(10_000)],
            Self::ManySystems => vec![
                many_systems::run(10_000, 200),
                many_systems::run(800, 200),
                many_systems::run(320, 20),
            ],
            Self::SevenSystems => vec![seven_systems::run(1_000_000)],
            Self::Sparse => [10_000, 100].map(|n| sparse::run(n, 1_000_000)).into(),
            Self::Spawn => vec![spawn::run(1_000_000)],
            Self::Churn => [10_000, 1_000_000].map(churn::run).into(),
            Self::Toggle => vec![toggle::run(10_000)],
            Self::ToggleWide => vec![toggle::wide(200, 1_000_000)],
            Self::Lookup => [10_000, 1_000_000].map(lookup::run).into(),
            Self::Links => vec![links::run(10_000)],
            Self::ReverseLinks => [1000, 100_000].map(|n| reverse_links::run(n, 100_000)).into(),
            Self::Lists => vec![lists::run(100_000)],
            Self::Changed => [1000, 100_000].map(|n| changed::run(n, 100_000)).into(),
            Self::Hierarchy => vec![hierarchy::run(100_000)],
            Self::Load => load::load(100_000),
            Self::Restart => vec![load::restart(100_000)],
            Self::Checkpoint => vec![checkpoint::run(100_000)],
            Self::CheckpointIdle => vec![idle::checkpoint(100_000)],
            Self::CheckpointScattered => vec![idle::checkpoint_scattered(100_000)],
            Self::HashIdle => vec![idle::hash(100_000)],
            Self::BroadPhase => vec![broad_phase::run("broad-phase", boxes::even(100_000), 1)],
            Self::BroadPhaseMixed => {
                vec![broad_phase::run("broad-phase-mixed", boxes::mixed(100_000), 1)]
            }
            Self::BroadPhaseParallel => {
                vec![broad_phase::run("broad-phase-parallel", boxes::even(100_000), 2)]
            }
            Self::StillBodies => {
                vec![space::crowds::run("still-bodies", crowds::among_still(100_000, 2000))]
            }
            Self::Bullets => vec![space::crowds::run("bullets", crowds::bullets(20_000))],
            Self::Nearest => vec![nearest::run(20_000)],
            Self::Compile => load::compile(100_000),
            Self::Swarm => vec![swarm::run(1_000_000)],
            Self::Battle => vec![battle::run("battle", 0)],
            Self::BattleRollback => vec![battle::run("battle-rollback", 8)],
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Json,
}

/// Times Precast beside other libraries. Run it with nothing else running.
#[derive(Parser)]
struct Arguments {
    /// The cases to run [default: all]
    cases: Vec<Case>,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Also draw the ratios, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Leave the peers as a default build has them, without the AVX2 and the huge pages that Precast picks for itself
    #[arg(long)]
    default_peers: bool,
    /// Time one contender once, in this fresh process
    #[arg(long, hide = true, requires = "root")]
    child: Option<String>,
    #[arg(long, hide = true)]
    root: Option<PathBuf>,
}

fn main() {
    let Arguments { cases, format, chart, default_peers, child, root } = Arguments::parse();
    if !default_peers {
        fairness::share_avx2();
    }
    if let Some((contender, root)) = child.zip(root) {
        return load::child(&contender, &root);
    }
    if !default_peers {
        fairness::share_huge_pages();
    }
    if !cfg!(entt) {
        eprintln!(
            "skipping the peer `entt`: install EnTT, and set ENTT_INCLUDE to its `include` folder"
        );
    }
    if !cfg!(cpp) {
        eprintln!("skipping Precast from C++: install a C++ compiler");
    }
    fairness::start_threads();
    let chosen =
        Case::value_variants().iter().filter(|case| cases.is_empty() || cases.contains(case));
    let rows: Vec<_> = chosen.flat_map(|case| case.run()).collect();
    if let Some(file) = chart {
        std::fs::write(file, chart::svg(&rows)).unwrap();
    }
    match format {
        Format::Table => table::print(&rows),
        Format::Json => println!("{}", serde_json::json!({ "cases": rows })),
    }
}
