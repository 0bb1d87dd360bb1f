//! Precast's verbs for letters.

use precast::Engine;

fn last_read(engine: &Engine) -> String {
    let world = engine.world();
    let read = engine.instance_state().get::<letters::Diary>().letters;
    let Some(letter) = world.resources().get::<letters::Reading>().0.get() else {
        return format!("{read} letters read");
    };
    let catalog = world.revision();
    format!(
        "{read} letters read, lately \"{}\": {}",
        &catalog[letter.content], &catalog[letter.response]
    )
}

fn main() -> std::process::ExitCode {
    let app = precast_cli::app!(letters::game());
    #[cfg(feature = "play")]
    let app = app.paint(letters::paint::paint);
    app.outcome(last_read).main()
}
