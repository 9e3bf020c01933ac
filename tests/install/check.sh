#!/usr/bin/env bash
# Uses an installation as a user would, with nothing from a build folder.
# Usage: tests/install/check.sh LIBDIR    the folder that holds librpca.so
set -euo pipefail
libdir=$(realpath "$1")
program=$(realpath "$(dirname "$0")/program.cpp")
module=$libdir/rpca/librpca-cuda.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

# expect_exports FILE PATTERN: the pattern is for the type and the name that nm gives.
expect_exports() {
  local symbols
  symbols=$(nm -DC --defined-only "$1" | cut -d ' ' -f 2-)
  if grep -Ev "^($2)" <<<"$symbols"; then fail "$1 exports the above"; fi
}

# launch ELEMENT...: prints the messages and the log, and leaves the frames in out.raw.
launch() {
  GST_DEBUG='rpca*:INFO' gst-launch-1.0 -m videotestsrc num-buffers=30 "$@" \
    ! filesink location=out.raw 2>&1
}

expect_exports "$libdir/librpca.so" 'T rpca::|V (typeinfo|typeinfo name|vtable) for rpca::'
expect_exports "$libdir/gstreamer-1.0/libgstrpca.so" 'T gst_plugin_rpca_(get_desc|register)$'
[[ ! -f $module ]] || expect_exports "$module" 'T rpca_cuda_module$'
[[ $(readelf -d "$libdir/librpca.so") == *'soname: [librpca.so.'[0-9]* ]] || fail "no soname"

# GStreamer sees only these plugins, and the plugin must find librpca by itself.
mkdir stock
ln -s "$(pkg-config --variable=pluginsdir gstreamer-1.0)"/libgst{coreelements,videotestsrc}.so stock/ ||
  fail "GStreamer's own plugins are missing"
unset LD_LIBRARY_PATH RPCA_CUDA_MODULE GST_PLUGIN_PATH_1_0
export GST_PLUGIN_SYSTEM_PATH_1_0=$scratch/stock GST_REGISTRY_1_0=$scratch/registry.bin
export GST_PLUGIN_PATH=$libdir/gstreamer-1.0

gray='video/x-raw,format=GRAY8,width=160,height=120'
[[ $(launch pattern=ball ! "$gray" ! rpcabg jitter=off) == *rpca-motion* ]] ||
  fail "rpcabg did not see the ball"
(($(launch pattern=circular ! "$gray" ! rpcajitter post-messages=true | grep -c 'rpca-jitter,') == 30)) ||
  fail "rpcajitter did not give 30 poses"
launch pattern=snow ! "$gray" >/dev/null
noisy=$(gzip <out.raw | wc -c)
launch pattern=snow ! "$gray" ! rpcadenoise >/dev/null
(($(wc -c <out.raw) == 30 * 160 * 120 && $(gzip <out.raw | wc -c) < noisy * 3 / 4)) ||
  fail "rpcadenoise left the noise"

said=$(launch ! "$gray" ! rpcabg)
if [[ ! -f $module ]]; then
  [[ $said == *"not using a GPU: "*"not installed"* ]] || fail "with no CUDA module: $said"
elif [[ $(ldd "$module") == *"libcuda.so.1 => not found"* ]]; then
  [[ $said == *"not using a GPU: the NVIDIA driver"*libcuda.so.1* ]] || fail "with no driver: $said"
else
  [[ $said != *"CUDA module"* ]] || fail "the CUDA module was not opened: $said"
fi

# pkg-config escapes spaces, and xargs undoes that.
PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs rpca |
  xargs g++ -std=c++17 -Wall -Werror "$program" -o program
said=$(LD_LIBRARY_PATH=$libdir ./program)
[[ $said == "objects 1, steadied 40, denoised 40, outlier 7.0, error caught" ]] ||
  fail "the program said: $said"
echo "The installation in $libdir works."
