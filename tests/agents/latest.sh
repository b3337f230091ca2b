#!/bin/sh
# Runs the quick suite on the latest version of each agent, which it installs in a folder of its own.
#
#   WASM_HOOK_BIN=target/release/wasm-hook tests/agents/latest.sh [unittest options]
set -eu

here=$(cd "$(dirname "$0")" && pwd)
export WASM_HOOK_AGENTS="${WASM_HOOK_AGENTS:-$here/../../target/latest-agents}"
pins=$(mktemp -d)
trap 'rm -rf "$pins"' EXIT

# Node is no agent, and `opencode-ai` is OpenCode 1, so they keep their pins.
node -e '
const manifest = require(process.argv[1]);
for (const name in manifest.dependencies) {
  if (name === "node" || name === "opencode-ai") continue;
  manifest.dependencies[name] = child_process.execFileSync("npm", ["view", name, "version"]).toString().trim();
}
console.log(JSON.stringify(manifest, null, 2));
' "$here/package.json" >"$pins/package.json"
sed 's/==.*//' "$here/requirements.txt" >"$pins/requirements.txt"
rm -f "$WASM_HOOK_AGENTS/python/.installed"
cat "$pins/package.json"

"$here/install.sh" "$pins"
"$here/run.sh" quick "$@"
