#!/usr/bin/env bash
# Installs a clone of the last commit, deletes the clone, and checks what is left. It takes too long
# for CI, and installs no rpca into the system.
# Usage: tests/install.sh [prefix|debs] [MESON_OPTION...]    By default, both:
#   prefix  with Meson, into a prefix with a space in it
#   debs    from the Debian packages, unpacked into a folder
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"

steps=(prefix debs)
if [[ ${1-} == prefix || ${1-} == debs ]]; then
  steps=("$1")
  shift
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clone="$scratch/a clone"

test_prefix() {
  local prefix="$scratch/my prefix"
  meson setup --prefix "$prefix" --libdir lib -Dtests=disabled -Dexamples=disabled \
    -Dcuda-archs=native "$@" "$clone/build" "$clone"
  build "$clone/build"
  meson install -C "$clone/build"
  rm -rf "$clone"
  "$root/tests/install/check.sh" "$prefix/lib"
}

test_debs() {
  local system=$scratch/system package
  "$clone/scripts/build-debs.sh" -Dcuda-archs=native "$@"
  if [[ -n $(git -C "$clone" status --porcelain) ]]; then
    echo "FAIL: building the packages changed the source tree" >&2
    exit 1
  fi
  for package in "$clone"/build-debs/*.deb; do dpkg-deb --extract "$package" "$system"; done
  rm -rf "$clone"
  "$root/tests/install/check.sh" "$system/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)"
}

install_packages build install
for step in "${steps[@]}"; do
  echo "=== $step"
  git clone --quiet "file://$root" "$clone"
  "test_$step" "$@"
done
