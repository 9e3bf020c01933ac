name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    # The formatting is that of Debian 12's clang-format 14.
    container: debian:12
    timeout-minutes: 45
    steps:
      # Without git, the checkout is no repository, and the linters find no files.
      - name: Install git
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"

      # The CUDA code is compiled, and run under the emulator. That needs no GPU and no driver.
      - name: Install the CUDA compiler
        run: |
          curl -fsSL -o /tmp/cuda-keyring.deb \
            https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg -i /tmp/cuda-keyring.deb
          apt-get update
          apt-get install -y --no-install-recommends cuda-cudart-dev-13-0 cuda-driver-dev-13-0 \
            cuda-nvcc-13-0 libcublas-dev-13-0 libcufft-dev-13-0
          echo /usr/local/cuda-13.0/bin >>"$GITHUB_PATH"

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - run: .ci/run
