/// <reference path="../../sdk/wasm-hook.d.ts" />

// A pipe or a later command would give the line another exit status.
const TESTS = /^(npm test|cargo test|pytest)( [^|;&]*)?$/;

/** @type {Rule} */
export default (ctx, sys) => {
  const store = sys.store.conversation;
  if (ctx.event !== "PreToolUse") {
    if (TESTS.test(ctx.cmd ?? "")) store.set("tests", ctx.exitCode === null ? "unknown" : ctx.exitCode === 0 ? "passed" : "failed");
    return null;
  }
  if (ctx.actions.some((action) => action.changesFile)) store.set("tests", "stale");
  if (!ctx.actions.some((action) => action.kind === "git.push")) return null;
  switch (store.get("tests")) {
    case "passed":
      return null;
    case "unknown":
      return { ask: "This agent does not say whether the tests passed. Push anyway?" };
    default:
      return { deny: "Run the tests by themselves, and get them to pass, before you push." };
  }
};
