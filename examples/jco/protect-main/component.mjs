// No force push while on the main branch. `wasm-hook build` makes a component of this with jco.

import { commands } from "wasm-hook:rule/shell@1.1.0";
import { gitBranch } from "wasm-hook:rule/sys@1.1.0";
import { deny } from "wasm-hook:rule/verdict@1.1.0";

export function run() {
  const pushes = commands().filter(({ program, words }) => program === "git" && words.some(({ text }) => text === "push"));
  const forced = pushes.some(({ flags }) => flags.some((flag) => ["-f", "--force", "--force-with-lease"].includes(flag)));
  const branch = gitBranch();
  if (forced && (branch === "main" || branch === "master")) deny(`Others build on \`${branch}\`. Push to a branch of your own.`);
}
