#!/usr/bin/env bash
# The C++ header and the installation: the example through CMake and through pkg-config, and every wrapper.
# `.ci/run c` builds the programs, and then runs this.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
strict=(-Wall -Wextra -Werror -Wpedantic -Wshadow -Wconversion)
lean=(-fno-exceptions -fno-rtti)

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$out/log" 2>&1 || { cat "$out/log" >&2 && return 1; }
}

# A function that is added to precast.h needs a wrapper. `Tick::spawn` calls `precast_tick_spawn_with` alone.
functions() { grep -ohE '\bprecast_[a-z0-9_]+' "$@" | sort -u; }
comm -23 <(functions runtime/c/include/precast.h) <(functions runtime/c/include/precast/*) |
    diff - <(printf '%s\n' precast_api_version precast_tick_spawn)

# The installation is moved, to show that nothing in it names its prefix.
quietly cmake -S runtime/c -B "$out/build" "-DPRECAST_BINARIES=$checkout/target/debug" -DCMAKE_INSTALL_LIBDIR=lib
quietly cmake --install "$out/build" --prefix "$out/first"
mv "$out/first" "$out/prefix"
cp -r runtime/c/examples/turrets "$out"
cd "$out"

quietly cmake -S turrets -B game "-DCMAKE_PREFIX_PATH=$out/prefix" -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS=${strict[*]} ${lean[*]}"
quietly cmake --build game
game/turrets game/turrets.pack . | diff "$checkout/tests/hosts/cpp/turrets.txt" -

# Without optimisation, and with the shared library, it must give the same hashes.
export PKG_CONFIG_PATH=$out/prefix/lib/pkgconfig
precast=$(pkg-config --variable=command precast)
read -ra cflags < <(pkg-config --cflags precast)
read -ra libs < <(pkg-config --libs precast)
cxx=(c++ -std=c++17 "${strict[@]}" "${cflags[@]}" -I.)
libs+=("-Wl,-rpath,$(pkg-config --variable=libdir precast)")
quietly "$precast" c-header turrets/content --cpp -o turrets.hpp
"${cxx[@]}" "${lean[@]}" turrets/*.cpp "${libs[@]}" -o shared
./shared game/turrets.pack . | diff "$checkout/tests/hosts/cpp/turrets.txt" -

fixtures=$checkout/tests/fixtures
quietly "$precast" build "$fixtures/wrappers" --no-cache -o yard.pack
quietly "$precast" build "$fixtures/wrappers-mod" --no-cache --base yard.pack -o saws.pack
quietly "$precast" c-header "$fixtures/wrappers" --cpp -o yard.hpp
"${cxx[@]}" -O3 -c "$checkout/tests/hosts/cpp/main.cpp"
"${cxx[@]}" main.o "$checkout/tests/hosts/cpp/ticks.cpp" "${libs[@]}" -pthread -o wrappers
./wrappers

refused=$checkout/tests/hosts/cpp/refused.cpp
"${cxx[@]}" -fsyntax-only "$refused" 2>errors || true
sed -n 's|.*// refused: ||p' "$refused" | while read -r message; do
    grep -q "error: static.*$message" errors || { echo "no error says: $message" >&2 && exit 1; }
done

# Every type of the schema language, and names that are not valid C++. Each header starts with the one for C.
for root in "$checkout"/content/{arena,letters,maze,siege,swarm} "$fixtures"/{workshop,awkward}; do
    name=$(basename "$root")
    quietly "$precast" c-header "$root" -o "$name.h"
    quietly "$precast" c-header "$root" --cpp -o "$name.hpp"
    cmp -n "$(wc -c <"$name.h")" "$name.h" "$name.hpp"
    printf '#include "%s"\n' "$name.h" "$name.hpp" "$name.hpp" >>all.cpp
done
"${cxx[@]}" -fsyntax-only all.cpp
# After a host's own macros, and as C.
mv awkward.hpp awkward.h
"${cxx[@]}" -fsyntax-only -x c++ "$checkout/tests/hosts/names.c"
cc -std=c11 "${strict[@]}" "${cflags[@]}" -I. -fsyntax-only "$checkout/tests/hosts/names.c"
