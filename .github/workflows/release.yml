# Pushing a tag such as v0.1.0 builds planrail for each platform, makes a GitHub release and publishes to npm.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the workspace's version
        run: test "v$(cargo pkgid --package planrail | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: cargo xtask test
      - run: cargo xtask try-installs

  build:
    strategy:
      matrix:
        include:
          # Linked statically, so that one binary runs on every distribution.
          - { platform: linux-x64, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64, target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/planrail${{ matrix.platform == 'win32-x64' && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --release --package planrail --target "$TARGET"
      - name: Run the demo
        run: |
          "$BINARY" demo --once
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      id-token: write # npm's trusted publishing, which needs no stored token
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version-file: package.json
      - uses: actions/download-artifact@v5
        with:
          path: binaries
      - name: Build the packages
        run: |
          arguments=()
          for binary in binaries/*/planrail*; do
            arguments+=(--binary "$(basename "$(dirname "$binary")")=$binary")
          done
          cargo xtask dist "${arguments[@]}"
          cd target/dist
          sha256sum -- *.tgz > SHA256SUMS
      - name: Publish to npm, the binaries before the plugin that needs them
        run: |
          for package in ./target/dist/npm/planrail-[a-z]*.tgz ./target/dist/npm/planrail-[0-9]*.tgz; do
            npm publish "$package" --access public
          done
      - name: Make the GitHub release
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/*.tgz target/dist/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
