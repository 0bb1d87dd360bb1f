//! Measures Precast on its own, in one scenario of `docs/performance.md`, and prints that scenario's table.
//!
//! The scenarios share a program because each would take long to build and link.

mod feel;
mod growth;
mod inspector;
mod large_schemas;
mod layers;
mod rebuild;
mod restore;
mod riders;
mod server;
mod siege;
mod space;
mod tables;
mod ticks;
mod transition;
mod writes;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["feel"] => feel::run(),
        ["growth"] => growth::run(),
        ["growth", "schema"] => large_schemas::run(),
        ["inspector"] => inspector::run(),
        ["layers"] => layers::run(),
        ["rebuild"] => rebuild::run(),
        ["restore"] => restore::run(),
        ["server"] => server::run(),
        ["siege"] => siege::run(),
        ["space"] => space::run(),
        ["tables"] => tables::run(),
        ["transition"] => transition::run(),
        ["writes"] => writes::run(),
        // Some scenarios start this program again, to measure a step in a fresh process.
        ["feel", pack, level] => feel::first_tick(pack.as_ref(), level),
        ["growth", "schema", step, root] => large_schemas::child(step, root.as_ref()),
        ["growth", step, root] => growth::child(step, root.as_ref()),
        ["siege", units, rollback] => {
            let holds = siege::child(units.parse().unwrap(), rollback.parse().unwrap());
            return ExitCode::from(u8::from(!holds));
        }
        ["writes", affected] => writes::child(affected.parse().ok()),
        _ => {
            eprintln!(
                "name one scenario: feel, growth, inspector, layers, rebuild, restore, server, siege, space, tables, transition or writes"
            );
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
