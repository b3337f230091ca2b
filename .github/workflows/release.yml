name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
      WASM_HOOK_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download
    steps:
      - uses: actions/checkout@v4
      - shell: bash
        run: |
          rustup toolchain install
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          mkdir dist
          cp "target/$TARGET/release/wasm-hook$SUFFIX" .
          tar -czf "dist/wasm-hook-$TARGET.tar.gz" "wasm-hook$SUFFIX" README.md LICENSE CHANGELOG.md
          # `wasm-hook update` downloads the bare program.
          cp "wasm-hook$SUFFIX" "dist/wasm-hook-$TARGET$SUFFIX"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum wasm-hook-* > SHA256SUMS
          echo "${GITHUB_REF_NAME#v}" > VERSION
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
