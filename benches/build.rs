//! Compiles the comparison's C++ peer, if EnTT is installed, and then sets `cfg(entt)`.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(entt)");
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "peers")]
    compile_entt();
}

#[cfg(feature = "peers")]
fn compile_entt() {
    use std::path::PathBuf;
    use std::{env, fs};

    const SOURCE: &str = "src/bin/compare/worlds/entt.cpp";
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-env-changed=ENTT_INCLUDE");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").includes(env::var_os("ENTT_INCLUDE"));

    // A probe of its own, so that a mistake in the source is an error and not a skipped peer.
    let probe = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("probe.cpp");
    fs::write(&probe, "#include <entt/config/version.h>\n").unwrap();
    if build.clone().cargo_warnings(false).file(probe).try_expand().is_err() {
        return;
    }
    // Rust never fuses a multiplication and an addition, and the results must agree.
    build.flag_if_supported("-ffp-contract=off").define("NDEBUG", None);
    build.file(SOURCE).compile("entt_peer");
    println!("cargo::rustc-cfg=entt");
}
