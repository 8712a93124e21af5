# Pushing a tag such as v0.1.0 builds planrail for each platform, makes a GitHub release and publishes to npm.
# Any job can be run again. docs/development.md says what npm needs before the first release.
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

  hosts:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo xtask hosts

  build:
    strategy:
      fail-fast: false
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
      - name: Check that it needs no Visual C++ runtime, which this machine has and a user's may lack
        if: runner.os == 'Windows'
        run: test "$(grep --count --text --ignore-case 'vcruntime[0-9_]*\.dll' "$BINARY")" = 0
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.BINARY }}
          if-no-files-found: error
          overwrite: true

  package:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: "*-*64" # on a second run, this job's own artifact is there too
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
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist
          if-no-files-found: error
          overwrite: true

  github:
    needs: [test, hosts, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - name: Make the release, as a draft until it has every archive
        run: |
          draft=$(gh release view "$TAG" --json isDraft --jq .isDraft) ||
            gh release create "$TAG" --draft --verify-tag --generate-notes --prerelease="$PRERELEASE"
          # People may hold the checksums of a release that is out.
          if [ "$draft" != false ]; then
            gh release upload "$TAG" --clobber ./*.tgz SHA256SUMS
            gh release edit "$TAG" --draft=false
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}

  npm:
    needs: [test, hosts, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      id-token: write # npm's trusted publishing
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version-file: package.json
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: .github/publish-npm.sh dist/npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }} # only for a package that does not exist yet
