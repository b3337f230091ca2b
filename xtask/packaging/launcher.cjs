#!/usr/bin/env node
// Starts the native program from the package for this platform. Agents never come through here.
const { spawnSync } = require("node:child_process");

const name = `wasm-hook-${process.platform}-${process.arch}`;
let program;
try {
  program = require.resolve(`${name}/wasm-hook${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  console.error(`error: the package \`${name}\` is missing\nhint: install again with optional dependencies, or build with cargo`);
  process.exit(2);
}
const { status, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) console.error(`error: cannot start \`${program}\`: ${error.message}`);
// To an agent that does start this, 2 is a deny.
process.exit(status ?? 2);
