//! Precast's verbs for maze.

fn main() -> std::process::ExitCode {
    precast_cli::app!(maze::game())
        .record_option(
            "program",
            "Blocks to run in place of the solution, written as `optimalSolution` is",
        )
        .picture(maze::picture)
        .outcome(maze::outcome)
        .main()
}
