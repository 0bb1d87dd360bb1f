//! Precast's verbs for arena.

fn main() -> std::process::ExitCode {
    let app = precast_cli::app!(arena::game());
    #[cfg(feature = "play")]
    let app = app.paint(arena::paint::paint);
    app.main()
}
