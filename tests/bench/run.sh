#!/usr/bin/env bash
# Installs what is missing, builds, and runs one benchmark. docs/benchmarks.md describes them.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"

if [[ ! ${1:-} =~ ^(motion|jitter|paper|denoise|solvers|corners|cameras)$ ]]; then
  echo "Usage: $0 motion|jitter|paper|denoise|solvers|corners|cameras [--help | ARGUMENT...]" >&2
  exit 2
fi

# Only the tables go to standard output.
{
  install_packages build demo bench
  [[ -f $root/build/build.ninja ]] || configure "$root/build" -Dtests=enabled -Dcuda-archs=native
  build "$root/build" all bench
} >&2
exec "$root/tests/bench/$1.py" "${@:2}"
