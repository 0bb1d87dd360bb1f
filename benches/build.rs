//! Compiles the comparison's contenders in C++. It sets `cfg(cpp)` if there is a compiler, and `cfg(entt)` if EnTT is
//! installed too.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(cpp, entt)");
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "peers")]
    {
        println!("cargo::rerun-if-env-changed=ENTT_INCLUDE");
        compile("entt", "entt.cpp", "entt/config/version.h");
        compile("cpp", "from_cpp.cpp", "optional");
    }
}

/// Compiles a source and sets `cfg`, if the header `needed` can be included. All sources get the same flags.
#[cfg(feature = "peers")]
fn compile(cfg: &str, source: &str, needed: &str) {
    use std::path::PathBuf;
    use std::{env, fs};

    const WORLDS: &str = "src/bin/compare/worlds";
    const PRECAST: &str = "../runtime/c/include";
    for input in [&format!("{WORLDS}/{source}"), &format!("{WORLDS}/rules.hpp"), PRECAST] {
        println!("cargo::rerun-if-changed={input}");
    }
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").include(PRECAST).includes(env::var_os("ENTT_INCLUDE"));

    // A probe of its own, so that a mistake in the source is an error and not a skipped contender.
    let probe = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("probe.cpp");
    fs::write(&probe, format!("#include <{needed}>\n")).unwrap();
    if build.clone().cargo_warnings(false).file(probe).try_expand().is_err() {
        return;
    }
    // Rust never fuses a multiplication and an addition, and the results must agree.
    build.flag_if_supported("-ffp-contract=off").define("NDEBUG", None);
    build.file(format!("{WORLDS}/{source}")).compile(&format!("{cfg}_contender"));
    println!("cargo::rustc-cfg={cfg}");
}
