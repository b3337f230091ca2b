#!/bin/sh
# Installs the agents pinned in package.json and requirements.txt, beside this script or in $WASM_HOOK_AGENTS.
# An argument names another folder with those two files.
# Needs npm, and make, python3 and a C++ compiler for MiniMax Code's SQLite binding.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
target=${WASM_HOOK_AGENTS:-$here}
pins=${1:-$here}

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
if ! cmp -s "$pins/requirements.txt" python/.installed; then
    python3 -m venv python
    python/bin/pip install --quiet --upgrade --requirement "$pins/requirements.txt"
    cp "$pins/requirements.txt" python/.installed
fi

cmp -s "$pins/package.json" node_modules/.installed && exit 0
cmp -s "$pins/package.json" package.json || cp "$pins/package.json" .

# Install scripts build native code for the Node that runs them, so the pinned Node has to come first.
version=$(node -p 'require("./package.json").dependencies.node')
npm install --prefix node_modules.bootstrap --no-audit --no-fund "node@$version"
trap 'rm -rf node_modules.bootstrap' EXIT
header=$(find "$PWD/node_modules.bootstrap" -path '*/include/node/node_api.h' | head -n 1)
runtime=${header%/include/node/node_api.h}
[ -x "$runtime/bin/node" ] || { echo "the node package holds no headers" >&2; exit 1; }

# The install scripts of several agents would otherwise write to the real home.
aside=$PWD/node_modules.bootstrap/home
OPENCLAW_HOME=$aside KIMI_CODE_HOME=$aside CLINE_DIR=$aside \
    GROK_HOME=$aside XDG_CONFIG_HOME=$aside XDG_DATA_HOME=$aside XDG_STATE_HOME=$aside XDG_CACHE_HOME=$aside \
    PATH="$runtime/bin:$PATH" npm_config_nodedir="$runtime" npm_config_build_from_source=true JOBS=max \
    npm install --no-audit --no-fund --no-package-lock
cp package.json node_modules/.installed
