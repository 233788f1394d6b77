name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was built on, or a later one.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable build --locked --release --package innerloop --target "$TARGET"
      - name: Check the version against the tag, and run the self-tests
        run: |
          program="target/$TARGET/release/innerloop"
          test "$("$program" --version)" = "innerloop ${GITHUB_REF_NAME#v}"
          for command in loop-lint facts-check status gate-review cost run; do
            "$program" "$command" --self-test
          done
      - name: Pack
        run: |
          name="innerloop-$TARGET"
          mkdir "$name"
          cp "target/$TARGET/release/innerloop" README.md LICENSE-APACHE LICENSE-MIT "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: innerloop-*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum innerloop-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" innerloop-*.tar.gz SHA256SUMS --verify-tag --generate-notes
