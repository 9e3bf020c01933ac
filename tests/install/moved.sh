#!/usr/bin/env bash
# Installs a finished build into a scratch folder, moves it, and checks it there.
# Usage: tests/install/moved.sh BUILD_FOLDER LIBDIR    with LIBDIR in full, as it was configured
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# `ninja uninstall` goes by this list, which must stay that of the user's own installation.
list=$1/meson-logs/install-log.txt
[[ ! -f $list ]] || cp "$list" "$scratch/list"
meson install -C "$1" --no-rebuild --quiet --destdir "$scratch/staged"
if [[ -f $scratch/list ]]; then cp "$scratch/list" "$list"; else rm "$list"; fi

mv "$scratch/staged" "$scratch/moved here"
"$(dirname "$0")/check.sh" "$scratch/moved here$2"
