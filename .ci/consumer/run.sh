#!/usr/bin/env bash
# Builds a user's project outside the checkout, from the packaged crates and from git, and runs the
# main job in it. Every library is a dependency, so each package is shown to be complete.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
# shellcheck source=.ci/tools.sh
source "$checkout/.ci/tools.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t crates < <(libraries)

# consume NAME DEPENDENCY: the manifest's end comes from standard input.
consume() {
  local project=$work/$1 crate
  mkdir -p "$project"
  cp -R "$checkout/.ci/consumer/src" "$checkout/Cargo.lock" "$project"
  {
    printf '[package]\nname = "consumer"\nedition = "2024"\n\n[profile.dev]\ndebug = false\n\n[dependencies]\n'
    for crate in "${crates[@]}"; do
      echo "$crate = { $2$([ "$crate" != coverage ] || echo ', features = ["report"]') }"
    done
    cat
  } >"$project/Cargo.toml"
  CARGO_TARGET_DIR=$work/target cargo run --quiet --manifest-path "$project/Cargo.toml" -- \
    "$checkout"/examples/usage-coverage/recordings/kinto{,-tests}.har.gz
}

# Verifying here would use stale copies of the siblings; the consumer's build verifies instead.
cargo package --quiet --no-verify --allow-dirty --target-dir "$work/packaged" "${crates[@]/#/--package=}"
{
  echo "[patch.crates-io]"
  for crate in "${crates[@]}"; do
    mkdir -p "$work/crates/$crate"
    tar -xzf "$work/packaged/package/$crate"-[0-9]*.crate -C "$work/crates/$crate" --strip-components=1
    echo "$crate = { path = \"$work/crates/$crate\" }"
  done
} | consume from-packages 'version = "*"'

consume from-git "git = \"file://$checkout\", rev = \"$(git rev-parse HEAD)\"" </dev/null
