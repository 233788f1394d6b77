name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # Debian, since .ci/run installs Chromium with apt, and Ubuntu has it only as a snap.
    container:
      image: rust:1.95-bookworm
      # The runner's tests leave orphans, which something must reap.
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          # The commit rules read history.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Add what the image lacks
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          apt-get update
          apt-get install --yes --no-install-recommends python3-pip python3-venv
      - run: bash .ci/run
