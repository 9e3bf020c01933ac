#!/usr/bin/env bash
# Installs what is missing, and builds the Debian packages into build-debs/.
# Usage: scripts/build-debs.sh [MESON_OPTION...]
# The CUDA module is built where there is nvcc, unless an option is -Dcuda=disabled.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

output=$root/build-debs
install_packages build deb
if [[ " $* " == *" -Dcuda=enabled "* ]] || { have_nvcc && [[ " $* " != *" -Dcuda=disabled "* ]]; }; then
  install_packages cuda
  export DEB_BUILD_PROFILES="${DEB_BUILD_PROFILES-} pkg.rpca.cuda"
fi

# dpkg-buildpackage writes in the source folder and beside it, and cannot cope with spaces in its
# path, so it gets a copy.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/rpca"
tar -C "$root" -c --anchored --exclude='./build*' --exclude=./.git --exclude='*/__pycache__' . |
  tar -C "$scratch/rpca" -x
(cd "$scratch/rpca" &&
  RPCA_MESON_OPTIONS=${*@Q} dpkg-buildpackage --build=binary --no-sign --jobs="$(job_count)")

# Packages of an earlier build would not go with these.
mkdir -p "$output"
rm -rf "$output"/*.deb "$output/debug"
mkdir "$output/debug"
find "$scratch" -maxdepth 1 -name '*-dbgsym_*' -exec mv -t "$output/debug" {} +
mv "$scratch"/*.deb "$output/"
ls -1 "$output"/*.deb
