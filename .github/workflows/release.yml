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
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, packages: musl-tools }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, packages: musl-tools }
          # The image's glibc is the oldest that these run on.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, image: "rust:1.100-bookworm" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, image: "rust:1.100-bookworm" }
          - { os: ubuntu-24.04, target: i686-unknown-linux-gnu, image: "rust:1.100-bookworm", packages: gcc-multilib }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
          - { os: windows-latest, target: i686-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.image }}
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
      PACKAGES: ${{ matrix.packages }}
      WASM_HOOK_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download
    steps:
      - uses: actions/checkout@v4
      - if: matrix.packages
        shell: bash
        run: $(command -v sudo) sh -c "apt-get update && apt-get install -y $PACKAGES"
      - shell: bash
        run: |
          rustup toolchain install
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          mkdir dist
          cp "target/$TARGET/release/wasm-hook$SUFFIX" "dist/wasm-hook-$TARGET$SUFFIX"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    env:
      REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: target/dist
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rustup toolchain install
          cargo xtask package target/dist "$REPOSITORY/releases/download/$GITHUB_REF_NAME"
          test "v$(cat target/dist/VERSION)" = "$GITHUB_REF_NAME"
          gh release create "$GITHUB_REF_NAME" --generate-notes target/dist/*

      # Each registry is used once the repository's variable for it is set.
      - if: vars.PUBLISH_NPM
        uses: actions/setup-node@v4
        with:
          node-version: 26
          registry-url: ${{ vars.PUBLISH_NPM }}
      - if: vars.PUBLISH_NPM
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: for file in ./target/dist/wasm-hook-[a-z]*.tgz ./target/dist/wasm-hook-[0-9]*.tgz; do npm publish "$file"; done
      - if: vars.PUBLISH_PYPI
        run: pipx run uv publish target/dist/*.whl
      - if: vars.PUBLISH_CRATES
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: |
          # `cargo binstall` finds the release through this.
          sed -i "s|^readme = |repository = \"$REPOSITORY\"\n&|" Cargo.toml
          cargo publish --allow-dirty -p wasm-hook-paths -p wasm-hook-actions -p wasm-hook-sdk -p wasm-hook
