/// <reference path="../../sdk/wasm-hook.d.ts" />
// A tour of all nine effects, with one export for each event.

/** @type {Rule} */
export function SessionStart(ctx) {
  console.log("a conversation began on", ctx.platform);
  return { inject: "This project uses pnpm.", notice: "House rules are on." };
}

/** @type {Rule} */
export function PreToolUse(ctx) {
  if (ctx.cmd === "pnpm test") return { approve: true };
  if (ctx.cmd === "npm install") return { mutateInput: { command: "pnpm install" } };
  if (ctx.cmd === "pnpm publish") return { ask: "This releases to everyone.", title: "Publish?", timeout: 30 };
  if (ctx.cmd === "shutdown now") return { stop: "The agent tried to switch the machine off." };
  if (ctx.files.some((file) => file.action !== "read" && file.path.endsWith("pnpm-lock.yaml"))) {
    return { deny: "Let pnpm write its own lock file." };
  }
  return null;
}

/** @type {Rule} */
export function PostToolUse(ctx) {
  return ctx.output?.includes("corp.internal") ? { replaceOutput: ctx.output.replaceAll("corp.internal", "example.com") } : null;
}

/** @type {Rule} */
export function Stop(ctx) {
  return ctx.isRepeat ? null : { keepGoing: "Run the tests before you finish." };
}
