//! The `precast` command, where this package's tests can find it.

fn main() -> std::process::ExitCode {
    precast_cli::App::tool().main()
}
