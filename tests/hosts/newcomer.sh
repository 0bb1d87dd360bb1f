#!/usr/bin/env bash
# Installs the command from `cargo package`'s output, and follows the tutorial with it, outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
export CARGO_TARGET_DIR=$checkout/target/newcomer

packages=(precast precast-build precast-cli precast-core precast-derive precast-file)
cargo package -q --locked --allow-dirty --no-verify "${packages[@]/#/-p}"
mkdir "$out/packages"
patches=()
for package in "${packages[@]}"; do
    tar -xzmf "$CARGO_TARGET_DIR/package/$package-"[0-9]*.crate -C "$out/packages"
    patches+=(--config "patch.crates-io.$package.path='$(echo "$out/packages/$package-"[0-9]*)'")
done
cd "$out"
cargo install -q --debug --root "$out" --path packages/precast-cli-* "${patches[@]}"

PATH=$out/bin:$PATH PRECAST_SOURCE=$out/packages node "$checkout/tests/hosts/tutorial.js"
cd coins
cargo fmt --check
cargo clippy -q --all-targets -- -D warnings
if cargo tree --no-default-features --edges normal | grep json; then
    echo "the shipped game links a JSON parser" >&2
    exit 1
fi
