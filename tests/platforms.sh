#!/usr/bin/env bash
# Builds and tests on the oldest and newest platforms that rpca supports. It takes too long for CI.
# Usage: tests/platforms.sh [STEP...]    By default, all of:
#   gst-1.20  GStreamer 1.20, g++ 11 and Meson 0.61, as on JetPack 6
#   gst-1.24  GStreamer 1.24, as on JetPack 7
#   gst-1.28  GStreamer 1.28
#   aarch64   the library's tests under qemu-user, and a check that its hot loops use NEON
# It needs Debian on x86-64, and micromamba, with which it takes GStreamer from conda-forge.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../scripts/setup.sh"
cd "$root"

downloads=$root/build-platforms
common=(-Dwerror=true -Dexamples=disabled -Dcuda=disabled)

# run_tests FOLDER PATTERN: builds and runs the tests whose names match.
run_tests() {
  local names targets
  mapfile -t names < <(meson test -C "$1" --no-rebuild --list | grep -E "$2")
  mapfile -t targets < <(meson introspect "$1" --tests | python3 -c '
import json, os, sys
for test in json.load(sys.stdin):
    if test["name"] in sys.argv[2:]:
        print(os.path.relpath(test["cmd"][-1], sys.argv[1]))' "$1" "${names[@]}")
  build "$1" "${targets[@]}"
  meson test -C "$1" --no-rebuild --print-errorlogs --timeout-multiplier 4 "${names[@]}"
}

# test_gstreamer VERSION PATTERN PACKAGE...
test_gstreamer() {
  local version=$1 pattern=$2 prefix=$downloads/gst-$1 folder=build-gst-$1 name options=()
  shift 2
  [[ -d $prefix/conda-meta ]] ||
    micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "gstreamer=$version" "gst-plugins-base=$version" expat zlib "$@"
  # Only these come from the system, so that no part of its own GStreamer gets mixed in.
  mkdir -p "$prefix/system"
  for name in check eigen3 libsubunit tbb; do
    ln -sf "$(pkg-config --variable=pcfiledir "$name")/$name.pc" "$prefix/system/"
  done
  export PKG_CONFIG_LIBDIR=$prefix/system:$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  export GST_REGISTRY=$prefix/registry.bin
  if [[ $version == 1.20 ]]; then
    python3 -m venv "$prefix/meson"
    "$prefix/meson/bin/pip" install --quiet meson==0.61.2
    PATH=$prefix/meson/bin:$PATH
    # This build of libgstcheck exports a clock_gettime whose time stands still.
    export LD_PRELOAD=libc.so.6
  fi
  echo "GStreamer $(pkg-config --modversion gstreamer-1.0), Meson $(meson --version)"
  if [[ $pattern == *emulated* ]] && have_nvcc; then
    options=(-Dcuda-emulator=true)
  fi
  configure "$folder" "${common[@]}" "${options[@]}"
  build "$folder" gst/libgstrpca.so ${options[0]:+tests/emulator/librpca-cuda.so}
  run_tests "$folder" "$pattern"
}

# Debian's arm64 libraries are unpacked into a folder, which leaves the system's package lists alone.
unpack_arm64() {
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State::Lists="$1/lists" -o Dir::Cache="$1/cache") package
  mkdir -p "$1/lists/partial" "$1/cache"
  "${apt[@]}" update
  (cd "$1" && "${apt[@]}" download check libsubunit-dev libsubunit0 libtbb-dev libtbb12)
  for package in "$1"/*.deb; do dpkg -x "$package" "$1"; done
}

# Each of these kernels must be inlined into a function with NEON arithmetic in it.
check_neon() {
  aarch64-linux-gnu-objdump -d -C --no-show-raw-insn "$1" | awk -v wanted="$2" '
    BEGIN { count = split(wanted, kernels, " ") }
    /^[0-9a-f]+ </ { name = $0; next }
    $2 ~ /^(f?(add|sub|mul|mla|mls|max|min)|[su](mull|mlal|addl|max|min)2?|sqr?dmulh)$/ &&
      $3 ~ /^v[0-9]+\.(16b|8h|4s)/ {
      for (i = 1; i <= count; i++) if (index(name, kernels[i])) found[i]++
    }
    END {
      for (i = 1; i <= count; i++) {
        printf "%-28s %5d NEON operations\n", kernels[i], found[i]
        if (found[i] < 4) missing = 1
      }
      exit missing
    }'
}

test_aarch64() {
  local sysroot=$downloads/arm64 folder=build-aarch64
  local libraries=$sysroot/usr/lib/aarch64-linux-gnu
  [[ -d $libraries ]] || unpack_arm64 "$sysroot"
  mkdir -p "$sysroot/usr/share/pkgconfig"
  ln -sf "$(pkg-config --variable=pcfiledir eigen3)/eigen3.pc" "$libraries/pkgconfig/"
  ln -sfn /usr/include/eigen3 "$sysroot/usr/include/eigen3"
  cat >"$sysroot/cross.ini" <<END
[binaries]
cpp = 'aarch64-linux-gnu-g++'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-cpu', 'cortex-a76', '-L', '/usr/aarch64-linux-gnu']
[properties]
sys_root = '$sysroot'
pkg_config_libdir = '$libraries/pkgconfig'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
  configure "$folder" "${common[@]}" -Dplugin=false --cross-file "$sysroot/cross.ini"
  build "$folder" lib/librpca-cpu.a
  check_neon "$folder/lib/librpca-cpu.a" "ShrinkKernel BlurKernel MeasureCellsKernel EvidenceKernel \
    LearnLumaKernel DescentKernel TwoPassWarp MatchKernel CompensateKernel WienerKernel GroupKernel"
  run_tests "$folder" '^(kernels|library)-'
}

run_step() {
  # The other suites of elements need codecs that conda-forge does not have for every version.
  local elements='^(element-|dependable-(control|frames|timing))'
  case $1 in
    gst-1.20) CXX=g++-11 test_gstreamer 1.20 "$elements|^kernels-" ;;
    gst-1.24 | gst-1.28)
      test_gstreamer "${1#gst-}" "$elements|^emulated-" "gst-plugins-bad=${1#gst-}" \
        libdrm libegl-devel libgl-devel xorg-xorgproto
      ;;
    aarch64) test_aarch64 ;;
  esac
}

steps=(gst-1.20 gst-1.24 gst-1.28 aarch64)
for step in "$@"; do
  if [[ " ${steps[*]} " != *" $step "* ]]; then
    echo "There is no step '$step'. The steps are: ${steps[*]}" >&2
    exit 2
  fi
done
(($# == 0)) || steps=("$@")
if [[ ${steps[*]} == *gst-* ]] && ! command -v micromamba >/dev/null; then
  echo "The GStreamer steps need micromamba: https://mamba.readthedocs.io" >&2
  exit 2
fi
install_packages build test platforms

results=()
for step in "${steps[@]}"; do
  echo "=== $step"
  # In a job of its own, as `set -e` does not apply inside a condition.
  run_step "$step" &
  if wait $!; then results+=("$step passed"); else results+=("$step FAILED"); fi
done
printf '%s\n' "${results[@]}"
[[ ${results[*]} != *FAILED* ]]
