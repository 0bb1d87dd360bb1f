//! Precast's verbs for maze.

fn main() -> std::process::ExitCode {
    precast_cli::app!(maze::game()).main()
}
