//! Precast's verbs for arena.

fn main() -> std::process::ExitCode {
    precast_cli::app!(arena::game()).main()
}
