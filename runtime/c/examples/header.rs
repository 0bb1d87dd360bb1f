//! Prints `include/precast.h`.

fn main() -> Result<(), cbindgen::Error> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder =
        cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(root));
    builder.with_src(root.join("src/lib.rs")).generate()?.write(std::io::stdout());
    Ok(())
}
