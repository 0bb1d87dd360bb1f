//! The `precast` command, which works from a content root's `schema.json`.

fn main() -> std::process::ExitCode {
    precast_cli::App::tool().main()
}
