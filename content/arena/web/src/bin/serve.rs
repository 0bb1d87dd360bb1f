//! Builds the page into `target/site`, and serves that on this machine. Its one argument is the port.
#![expect(clippy::disallowed_methods, reason = "this is a host, and no part of the game")]

use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use precast_build::Compiler;
use tiny_http::{Header, Response, Server};

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

const TARGET: &str = "wasm32-unknown-unknown";
const TYPES: [(&str, &str); 3] =
    [(".html", "text/html"), (".js", "text/javascript"), (".wasm", "application/wasm")];

fn build(here: &Path, target: &Path, site: &Path) -> Outcome {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["build", "--lib", "--profile", "web", "--target", TARGET, "--target-dir"])
        .arg(target)
        .current_dir(here);
    if !cargo.status()?.success() {
        return Err(format!(
            "the module did not build; is the target there? `rustup target add {TARGET}`"
        )
        .into());
    }
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings.input_path(target.join(TARGET).join("web/arena_web.wasm")).web(true)?;
    bindings
        .typescript(true)
        .remove_name_section(true)
        .omit_default_module_path(false)
        .generate(site)?;

    let compiled = Compiler::new(here.join("..")).compile()?;
    fs::write(
        site.join("arena.pack"),
        compiled.pack.ok_or_else(|| compiled.report.render(false))?,
    )?;
    for file in fs::read_dir(here.join("page"))? {
        let file = file?;
        fs::copy(file.path(), site.join(file.file_name()))?;
    }
    println!("the module has {} bytes", site.join("arena_web_bg.wasm").metadata()?.len());
    Ok(())
}

fn serve(site: &Path) -> Outcome {
    let server =
        Server::http(("127.0.0.1", env::args().nth(1).map_or(Ok(8080), |port| port.parse())?))?;
    println!("serving {} at http://{}/", site.display(), server.server_addr());
    for request in server.incoming_requests() {
        let path = request.url().split('?').next().unwrap_or_default();
        let name = path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("index.html");
        // Only what the folder lists is served.
        let file = fs::read_dir(site)?
            .flatten()
            .find(|file| file.file_name() == name)
            .and_then(|file| fs::read(file.path()).ok());
        let sort = TYPES
            .iter()
            .find(|(end, _)| name.ends_with(end))
            .map_or("application/octet-stream", |known| known.1);
        let status = if file.is_some() { 200 } else { 404 };
        let header = Header::from_bytes("Content-Type", sort).map_err(|()| "a bad header")?;
        // A browser that has gone away is no error.
        let _ = request.respond(
            Response::from_data(file.unwrap_or_default())
                .with_status_code(status)
                .with_header(header),
        );
    }
    Ok(())
}

fn main() -> ExitCode {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let target = here.ancestors().nth(3).unwrap_or(here).join("target");
    let site = target.join("site");
    build(here, &target.join("cross"), &site).and_then(|()| serve(&site)).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
