#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs the tests.
# Usage: tests/run.sh [MESON_OPTION...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"

install_packages build test
if have_nvcc; then install_packages cuda; fi
configure "$root/build" -Dtests=enabled -Dexamples=enabled -Dcuda-archs=native "$@"
build "$root/build"

status=0
meson test -C "$root/build" --no-rebuild --print-errorlogs || status=$?
python3 "$root/scripts/count_tests.py" "$root/build"
exit "$status"
