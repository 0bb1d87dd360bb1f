#!/usr/bin/env bash
# Random calls of the C API under AddressSanitizer: fuzz.sh FOLDER [FIRST_SEED] [ROUNDS]
# `.ci/run asan` builds the library and the command in FOLDER, and then runs this.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
export ASAN_OPTIONS=allocator_may_return_null=1

"$1/precast" build tests/fixtures/harbour -o "$out/harbour.pack"
"$1/precast" c-header tests/fixtures/harbour -o "$out/harbour.h"
cc -std=c11 -g -fsanitize=address -Wall -Wextra -Werror -Iruntime/c/include "-I$out" tests/hosts/fuzz.c "$1/libprecast_c.a" -lm -o "$out/fuzz"
"$out/fuzz" "$out/harbour.pack" "${2:-1}" "${3:-100}"
