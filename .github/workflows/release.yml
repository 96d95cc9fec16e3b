name: Release

# A tag such as v0.1.0 publishes. A run by hand only builds and checks the packages.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Debian 12 sets the oldest glibc that the addon runs on.
          - { platform: linux-x64, runner: ubuntu-24.04, container: "node:26-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "node:26-bookworm" }
          - { platform: darwin-arm64, runner: macos-15, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v6
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: toolchain
          create-args: --channel conda-forge gxx=16 cmake=4.4
          init-shell: none
      - if: runner.os == 'Linux'
        name: Use that compiler with Debian's libraries
        run: |
          echo "$MAMBA_ROOT_PREFIX/envs/toolchain/bin" >> "$GITHUB_PATH"
          echo "CXXFLAGS=--sysroot=/" >> "$GITHUB_ENV"
      - if: runner.os == 'macOS'
        uses: actions/setup-node@v6
        with:
          node-version: 26
      - if: runner.os == 'macOS'
        run: brew install cmake ninja dylibbundler llvm@22 re2 utf8proc zstd lz4 libdeflate brotli fast_float highway xxhash
      - run: npm ci
      - run: npm run prepare
      - run: npm test -- test/sql.test.ts test/vm test/native test/cli.test.ts test/package.test.ts
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: prebuilds/${{ matrix.platform }}
      - if: matrix.platform == 'linux-x64'
        uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: actions/download-artifact@v7
        with:
          pattern: "*-*"
          path: prebuilds
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - run: node scripts/release.mjs packages
      - if: github.ref_type == 'tag'
        name: Publish, the platforms first
        run: |
          test "v$(node --print 'require("./package.json").version')" = "$GITHUB_REF_NAME"
          npm pkg set "repository=github:$GITHUB_REPOSITORY"
          node scripts/release.mjs packages
          for folder in packages/morselvm-* packages/morselvm; do npm publish --provenance "./$folder"; done
