#!/bin/sh
# Runs these tests, where it is permitted with no network but loopback.
#
#   tests/systems/run.sh test_windows.Windows64
set -eu
cd "$(dirname "$0")"
set -- python3 -B -m unittest -v "$@"
if unshare --net ip link set lo up 2>/dev/null; then
    exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
exec "$@"
