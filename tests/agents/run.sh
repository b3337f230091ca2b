#!/bin/sh
# Drives the real agents against a mock model. Run install.sh first.
#
#   WASM_HOOK_BIN=target/release/wasm-hook tests/agents/run.sh quick|full [unittest options]
#
# WASM_HOOK_PLATFORMS=codex,gemini narrows the agents. `full` needs tmux.
set -eu

case ${1:-} in
quick) modules="test_guard test_undo test_secrets test_teams test_handlers test_coverage" ;;
full) modules="discover" ;;
*) echo "usage: $0 quick|full [unittest options]" >&2 && exit 2 ;;
esac
shift

WASM_HOOK_BIN=$(realpath "${WASM_HOOK_BIN:?set it to the binary under test}")
export WASM_HOOK_BIN
if [ -n "${WASM_HOOK_AGENTS:-}" ]; then WASM_HOOK_AGENTS=$(realpath "$WASM_HOOK_AGENTS"); fi
cd "$(dirname "$0")"
# shellcheck disable=SC2086 # a list of words
set -- python3 -B -m unittest $modules -v "$@"

# Where it is permitted, leave the agents no network but loopback.
if unshare --net ip link set lo up 2>/dev/null; then
    exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
exec "$@"
