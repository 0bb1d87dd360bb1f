//! Precast's verbs for siege.

fn main() -> std::process::ExitCode {
    let app = precast_cli::app!(siege::game()).outcome(siege::waves::describe);
    #[cfg(feature = "play")]
    let app = app.paint(siege::screen::painter());
    app.main()
}
