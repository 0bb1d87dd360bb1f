#!/usr/bin/env bash
# The C API: its headers, its example as C and as C++, each part of it, misuse, and the heap under valgrind.
# `.ci/run c` builds the programs, and then runs this.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
example=runtime/c/examples/fountain
shared=(-Ltarget/debug -lprecast_c "-Wl,-rpath,$PWD/target/debug")
strict=(-Wall -Wextra -Werror -Iruntime/c/include "-I$out")

[[ -z ${RENEW:-} ]] || target/debug/examples/header >runtime/c/include/precast.h
target/debug/examples/header | diff runtime/c/include/precast.h -
precast=target/debug/precast
$precast build $example -o "$out/fountain.pack"
$precast build content/arena -o "$out/arena.pack"
$precast c-header $example -o "$out/fountain.h"

# Every type of the schema language, and names and help that are not valid C.
for root in content/{arena,letters,maze,siege,swarm} tests/fixtures/{workshop,awkward}; do
    $precast c-header "$root" -o "$out/types.h" >/dev/null
    cc -std=c11 "${strict[@]}" -fsyntax-only -x c "$out/types.h"
    c++ -std=c++17 "${strict[@]}" -fsyntax-only -x c++ "$out/types.h"
done

$precast c-header tests/fixtures/awkward -o "$out/awkward.h"
cc -std=c11 "${strict[@]}" -fsyntax-only tests/hosts/names.c
c++ -std=c++17 "${strict[@]}" -fsyntax-only -x c++ tests/hosts/names.c

# As C, with the header that the first release wrote.
cc -std=c11 -Itests/fixtures/formats/1 "${strict[@]}" $example/main.c target/debug/libprecast_c.a -lm -o "$out/static"
c++ -std=c++17 "${strict[@]}" -x c++ $example/main.c "${shared[@]}" -o "$out/shared"
cc -std=c11 "${strict[@]}" tests/hosts/misuse.c target/debug/libprecast_c.a -lm -o "$out/misuse"

$precast build tests/fixtures/defaults -o "$out/defaults.pack"
$precast c-header tests/fixtures/defaults -o "$out/camp.h"
cc -std=c11 "${strict[@]}" tests/hosts/defaults.c target/debug/libprecast_c.a -lm -o "$out/defaults"
"$out/defaults" "$out/defaults.pack"

cc -std=c11 "${strict[@]}" tests/hosts/marks.c target/debug/libprecast_c.a -lm -o "$out/marks"
"$out/marks" "$out/fountain.pack"

$precast build tests/fixtures/harbour -o "$out/harbour.pack"
$precast c-header tests/fixtures/harbour -o "$out/harbour.h"
for program in state space history inspected; do
    cc -std=c11 "${strict[@]}" "tests/hosts/$program.c" "${shared[@]}" -o "$out/$program"
done
"$out/history" "$out/harbour.pack" 30 "$out/harbour.save"

# The inspector runs a C game's systems again, and says which of them wrote a field.
coproc timeout 100 "$out/inspected" "$out/harbour.pack"
game=$!
read -r url <&"${COPROC[0]}"
ask() { curl -sS --noproxy '*' -d "$1" "${url/\?token=/}/ask"; }
ask '{"ask": "changes", "field": {"path": ["resources", "tide", "height"]}, "from": 0, "to": 9}' | grep '"log"' >/dev/null
# The game ends once it is paused, which may be before it has answered.
ask '{"ask": "pause", "is_paused": true}' >/dev/null || true
wait "$game"

for program in static shared; do
    "$out/$program" "$out/fountain.pack" 60 | diff - <(printf '%s\n' 'Spring water goes plish' \
        'square: 30 drops, up to x = 0.48' 'garden: 30 drops, up to x = 10.48')
done

checked() {
    valgrind --error-exitcode=9 --leak-check=full --errors-for-leak-kinds=all --log-file="$out/valgrind" "$@" >/dev/null ||
        { cat "$out/valgrind" >&2 && return 1; }
    grep -o 'total heap usage: .* frees' "$out/valgrind"
}
checked "$out/misuse" "$out/fountain.pack" "$out/arena.pack"
checked "$out/state" "$out/harbour.pack"
checked "$out/space" "$out/harbour.pack"
few=$(checked "$out/history" "$out/harbour.pack" 1)
many=$(checked "$out/history" "$out/harbour.pack" 5)
[[ $few == "$many" ]]
few=$(checked "$out/static" "$out/fountain.pack" 5)
many=$(checked "$out/static" "$out/fountain.pack" 200)
echo "10 frames: $few; 400 frames: $many"
[[ $few == "$many" ]]
