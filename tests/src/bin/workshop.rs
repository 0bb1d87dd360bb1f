//! A game's binary, for testing the verbs.

fn main() -> std::process::ExitCode {
    precast_cli::App::game(precast_tests::workshop::game(), "workshop", precast_tests::WORKSHOP)
        .main()
}
