# Set-up steps that the demo, the tests and CI share. Source this file.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install_packages GROUP...: installs what is missing of those groups of packages.txt.
install_packages() {
  local package groups group missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: assuming that the packages in scripts/packages.txt are installed." >&2
    return
  fi
  while read -r package groups; do
    for group in "$@"; do
      if [[ $package != '#'* && " $groups " == *" $group "* &&
        $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
        missing+=("$package")
        break
      fi
    done
  done <"$root/scripts/packages.txt"
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  if ((EUID != 0)); then as_root=(sudo); fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One unreachable third-party source is no reason to give up: the install says if it matters.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# Looks where Meson does.
have_nvcc() {
  PATH=$PATH:/usr/local/cuda/bin command -v nvcc >/dev/null
}

# configure FOLDER OPTION...: sets up a build folder, or changes its options.
configure() {
  local folder=$1 again=()
  shift
  if [[ -f $folder/build.ninja ]]; then again=(--reconfigure); fi
  meson setup "${again[@]}" "$@" "$folder" "$root"
}

# One compiler for each core, and no more than memory allows.
job_count() {
  local kilobytes_per_job=1500000
  awk -v each="$kilobytes_per_job" -v cores="$(nproc)" \
    '/^MemAvailable:/ { fit = int($2 / each); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' \
    /proc/meminfo
}

# build FOLDER [TARGET...]
build() {
  local folder=$1
  shift
  ninja -C "$folder" -j "$(job_count)" "$@"
}
