#!/bin/sh
# Puts wasm-hook into ~/.local/bin, or $WASM_HOOK_INSTALL_DIR, once its digest has been checked.
set -eu

fail() {
    echo "error: $1" >&2
    exit 1
}

main() {
    url=${WASM_HOOK_RELEASE_URL:-@URL@}
    folder=${WASM_HOOK_INSTALL_DIR:-$HOME/.local/bin}
    case $(uname -s)-$(uname -m) in
    Linux-x86_64) targets="x86_64-unknown-linux-musl x86_64-unknown-linux-gnu" ;;
    Linux-aarch64) targets="aarch64-unknown-linux-musl aarch64-unknown-linux-gnu" ;;
    Linux-i?86) targets=i686-unknown-linux-gnu ;;
    Darwin-arm64) targets=aarch64-apple-darwin ;;
    Darwin-x86_64) targets=x86_64-apple-darwin ;;
    *) targets= ;;
    esac
    digests='@DIGESTS@'
    line=$(for target in $targets; do echo "$digests" | grep " wasm-hook-$target\$" || true; done | head -n 1)
    [ -n "$line" ] || fail "there is no build for $(uname -sm)"

    mkdir -p "$folder"
    draft=$(mktemp "$folder/.wasm-hook.XXXXXX")
    trap 'rm -f "$draft"' EXIT
    curl --fail --silent --show-error --location --output "$draft" "$url/${line##* }"
    actual=$({ sha256sum || shasum -a 256; } <"$draft" 2>/dev/null)
    [ "${actual%% *}" = "${line%% *}" ] || fail "the download is not the one that was released"
    chmod 755 "$draft"
    "$draft" version || fail "the program does not run here"
    mv "$draft" "$folder/wasm-hook"
    echo "Now run: $folder/wasm-hook install"
}

# Called last, so that a download of this script that was cut short does nothing.
main
