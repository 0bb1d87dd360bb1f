//! Precast beside other libraries, doing the same work in one run. `docs/performance.md` has the method.

mod broad_phase;
mod chart;
mod checkpoint;
mod churn;
mod fragmented;
mod iterate;
mod load;
mod lookup;
mod race;
mod spawn;
mod swarm;
mod toggle;
mod worlds;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use precast_benches::boxes;
use race::Row;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    Iterate,
    Parallel,
    Fragmented,
    Spawn,
    Churn,
    Toggle,
    Lookup,
    Load,
    Restart,
    Checkpoint,
    BroadPhase,
    BroadPhaseMixed,
    Compile,
    Swarm,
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
    /// Time one contender once, in this fresh process
    #[arg(long, hide = true, requires = "root")]
    child: Option<String>,
    #[arg(long, hide = true)]
    root: Option<PathBuf>,
}

fn main() {
    let Arguments { cases, format, chart, child, root } = Arguments::parse();
    if let Some((contender, root)) = child.zip(root) {
        return load::child(&contender, &root);
    }
    let chosen =
        Case::value_variants().iter().filter(|case| cases.is_empty() || cases.contains(case));
    let rows: Vec<_> = chosen
        .flat_map(|case| match case {
            Case::Iterate => vec![iterate::serial(10_000), iterate::serial(1_000_000)],
            Case::Parallel => vec![iterate::parallel(1_000_000)],
            Case::Churn => vec![churn::run(10_000), churn::run(1_000_000)],
            Case::Lookup => vec![lookup::run(10_000), lookup::run(1_000_000)],
            Case::Load => load::load(100_000),
            Case::Checkpoint => vec![checkpoint::run(100_000)],
            Case::Compile => load::compile(100_000),
            Case::Fragmented => vec![fragmented::run(10_000)],
            Case::Spawn => vec![spawn::run(1_000_000)],
            Case::Toggle => vec![toggle::run(10_000)],
            Case::Restart => vec![load::restart(100_000)],
            Case::BroadPhase => vec![broad_phase::run("broad-phase", boxes::even(100_000))],
            Case::BroadPhaseMixed => {
                vec![broad_phase::run("broad-phase-mixed", boxes::mixed(100_000))]
            }
            Case::Swarm => vec![swarm::run(1_000_000)],
        })
        .collect();
    chart.into_iter().for_each(|file| std::fs::write(file, chart::svg(&rows)).unwrap());
    if format == Format::Json {
        return println!("{}", serde_json::json!({ "cases": rows }));
    }
    println!(
        "| case | entities | unit | Precast | limit | peers | times faster than the fastest |\n|---|--:|---|--:|--:|---|--:|"
    );
    for row @ &Row { case, n, unit, precast, limit, ref peers } in &rows {
        let figure = |time: f64| {
            format!(
                "{time:.*}",
                if time < 1.0 {
                    3
                } else if time < 10.0 {
                    2
                } else {
                    1
                }
            )
        };
        let (_, ratio) = row.lead();
        let peers: Vec<_> =
            peers.iter().map(|(name, &time)| format!("{name} {}", figure(time))).collect();
        println!(
            "| {case} | {n} | {unit} | {} | {} | {} | {ratio:.2} |",
            figure(precast),
            limit.map(figure).unwrap_or_default(),
            peers.join(", ")
        );
    }
}
