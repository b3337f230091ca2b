#!/bin/sh
# Installs the agents pinned in package.json, beside this script or in $WASM_HOOK_AGENTS.
# Needs npm, and make, python3 and a C++ compiler for MiniMax Code's SQLite binding.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
target=${WASM_HOOK_AGENTS:-$here}

# OpenCode would otherwise try to download its own copy.
if ! command -v rg >/dev/null; then
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "install ripgrep first" >&2
        exit 1
    fi
    apt-get update -q
    apt-get install -q -y ripgrep
fi

mkdir -p "$target"
cd "$target"
cmp -s "$here/package.json" node_modules/.installed && exit 0
cmp -s "$here/package.json" package.json || cp "$here/package.json" .

# Install scripts build native code for the Node that runs them, so the pinned Node has to come first.
version=$(node -p 'require("./package.json").dependencies.node')
npm install --prefix node_modules.bootstrap --no-audit --no-fund "node@$version"
trap 'rm -rf node_modules.bootstrap' EXIT
header=$(find "$PWD/node_modules.bootstrap" -path '*/include/node/node_api.h' | head -n 1)
runtime=${header%/include/node/node_api.h}
[ -x "$runtime/bin/node" ] || { echo "the node package holds no headers" >&2; exit 1; }

# The install scripts of Grok Build and OpenCode 2 would otherwise write to the real home.
aside=$PWD/node_modules.bootstrap/home
GROK_HOME=$aside XDG_CONFIG_HOME=$aside XDG_DATA_HOME=$aside XDG_STATE_HOME=$aside XDG_CACHE_HOME=$aside \
    PATH="$runtime/bin:$PATH" npm_config_nodedir="$runtime" npm_config_build_from_source=true JOBS=max \
    npm install --no-audit --no-fund --no-package-lock
cp package.json node_modules/.installed
