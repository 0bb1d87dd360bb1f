//! Precast's verbs for letters.

use precast::Engine;

fn last_read(engine: &Engine) -> String {
    let (world, read) = (engine.world(), engine.instance().get::<letters::Diary>().letters);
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
    precast_cli::app!(letters::game()).outcome(last_read).main()
}
