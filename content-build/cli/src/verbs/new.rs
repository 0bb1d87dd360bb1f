//! `new`: makes a Cargo package and a content root from the template.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use precast_build::{Compiler, json_schemas, replace_file};

use super::verb::Verb;
use crate::context::Context;
use crate::output::Failure;

/// Start a game, with a level, a test and completion for your editor
#[derive(Args)]
pub(super) struct New {
    /// The folder to make, whose name is the game's
    dir: PathBuf,
    /// Depend on Precast in this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Depend on Precast in this checkout, or this folder of unpacked packages [default: where this program was built]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

impl Verb for New {
    const NAME: &str = "new";
    const EXAMPLES: &[&str] = &["my-game --path ../precast"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let folder = &self.dir;
        if folder.exists() && folder.read_dir().map_or(true, |mut entries| entries.next().is_some())
        {
            let why = format!("{} is there already, and is not an empty folder", folder.display());
            return Err(Failure::usage(why));
        }
        let name = name_of(&std::path::absolute(folder)?);
        let is_forbidden = |character: char| character.is_control() || "{}".contains(character);
        let ([precast, cli, build], patches) = match self.git {
            Some(url) if url.is_empty() || url.contains(is_forbidden) => {
                return Err(Failure::usage(format!("`{url}` is not a git URL")));
            }
            Some(url) => ([(); 3].map(|()| format!("git = {}", quoted(&url))), String::new()),
            None => local_dependencies(self.path)?,
        };
        let library = name.replace('-', "_");
        let values = [
            ("{{name}}", &name),
            ("{{library}}", &library),
            ("{{precast}}", &precast),
            ("{{cli}}", &cli),
            ("{{build}}", &build),
            ("{{patches}}", &patches),
        ];
        let mut written = Vec::new();
        let mut write = |file: String, text: &str| {
            replace_file(&folder.join(&file), text.as_bytes()).map(|_| written.push(file))
        };
        for (file, text) in FILES {
            let text = values
                .iter()
                .fold(text.to_owned(), |text, (mark, value)| text.replace(mark, value));
            write(file.into(), &text)?;
        }
        let (report, model) = Compiler::new(folder).model()?;
        context.accept(report)?;
        for (file, text) in model.iter().flat_map(|model| json_schemas(model)) {
            write(format!("schemas/{file}"), &text)?;
        }
        let json =
            serde_json::json!({ "ok": true, "diagnostics": [], "name": name, "written": written });
        let hints = "  precast run\n  cargo test\n  cargo run --features play -- play";
        let message = format!("made `{name}` in {}. In there, try:\n{hints}", folder.display());
        Ok(context.console.print(&json, |out| writeln!(out, "{message}"))?)
    }
}

/// Pairs each name with the text of its template. The files end in `.in`, since Cargo leaves a folder that has a
/// `Cargo.toml` out of a package.
macro_rules! template {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../template/", $name, ".in")))),*] };
}

const FILES: [(&str, &str); 10] = template![
    "Cargo.toml",
    "README.md",
    ".gitignore",
    "precast.json",
    "schema.json",
    "levels/meadow.json",
    "src/lib.rs",
    "src/main.rs",
    "src/paint.rs",
    "tests/play.rs"
];
/// Each of Precast's packages, and its folder in a checkout. A game depends on the first three.
const PACKAGES: [(&str, &str); 6] = [
    ("precast", "runtime"),
    ("precast-cli", "content-build/cli"),
    ("precast-build", "content-build"),
    ("precast-core", "core"),
    ("precast-derive", "core/derive"),
    ("precast-file", "core/file"),
];
/// Names that Rust or Cargo keeps for itself.
const RESERVED_NAMES: &str = "abstract alloc as async await become box break build const continue core crate deps do dyn else enum examples extern false final fn \
for gen if impl in incremental let loop macro match mod move mut override precast precast_build precast_cli precast_core precast_derive precast_file priv proc_macro \
pub ref return self static std struct super test trait true try type typeof unsafe unsized use virtual where while yield";

/// A name for the game in `folder` that is valid for a Cargo package, for a schema, and for a program on Windows.
fn name_of(folder: &Path) -> String {
    let written = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words =
        written.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let name = format!("{:.56}", Vec::from_iter(words.filter(|word| !word.is_empty())).join("-"));
    let is_usable = name.starts_with(char::is_alphabetic)
        && !precast_file::is_reserved_on_windows(&name)
        && !RESERVED_NAMES.split(' ').any(|taken| taken == name.replace('-', "_"));
    if is_usable { name } else { format!("game-{name}") }.trim_end_matches('-').into()
}

/// The `path` of each package that a game depends on, and a `[patch]` section if one is needed. Unpacked packages
/// need it, since they name each other by version alone, and Cargo would look for those in a registry.
fn local_dependencies(given: Option<PathBuf>) -> io::Result<([String; 3], String)> {
    let built_in = Path::new(env!("CARGO_MANIFEST_DIR"));
    let candidates = match &given {
        Some(given) => vec![given.as_path()],
        None => built_in.ancestors().skip(1).take(2).collect(),
    };
    for (root, is_unpacked) in candidates.iter().flat_map(|root| [(root, false), (root, true)]) {
        let place = |(package, folder)| {
            let unpacked = format!("{package}-{}", env!("CARGO_PKG_VERSION"));
            let folder = if is_unpacked { root.join(unpacked) } else { root.join(folder) };
            let folder =
                folder.canonicalize().ok().filter(|folder| folder.join("Cargo.toml").is_file())?;
            // Cargo cannot follow a relative path from one of Windows's verbatim ones.
            Some(format!("path = {}", quoted(dunce::simplified(&folder).to_str()?)))
        };
        if let Some(places) = PACKAGES.into_iter().map(place).collect::<Option<Vec<_>>>() {
            let line = |((package, _), place)| format!("{package} = {{ {place} }}\n");
            let lines: String = PACKAGES.into_iter().zip(&places).map(line).collect();
            return Ok((
                std::array::from_fn(|at| places[at].clone()),
                if is_unpacked { format!("\n[patch.crates-io]\n{lines}") } else { String::new() },
            ));
        }
    }
    Err(io::Error::other(match given {
        Some(given) => format!(
            "{} holds neither a checkout of Precast nor its unpacked packages",
            given.display()
        ),
        None => "say where Precast is, with `--git URL` or `--path DIR`".into(),
    }))
}

/// Text as a TOML string, which a JSON string also is.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
