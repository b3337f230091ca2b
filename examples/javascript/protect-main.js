/// <reference path="../../sdk/wasm-hook.d.ts" />
// No force push while on the main branch.

/** @type {Rule} */
export default (ctx, sys) => {
  const pushes = ctx.command?.find("git").filter((git) => git.subcommand === "push") ?? [];
  const forced = pushes.some((push) => ["-f", "--force", "--force-with-lease"].some((flag) => push.options.includes(flag)));
  const branch = forced && sys.git.branch();
  return branch === "main" || branch === "master" ? { deny: `Others build on \`${branch}\`. Push to a branch of your own.` } : null;
};
