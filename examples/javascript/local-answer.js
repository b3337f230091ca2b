/// <reference path="../../sdk/wasm-hook.d.ts" />
// A denied prompt never reaches the model, and the user reads the reason: an answer at no cost.

/** @type {Rule} */
export function UserPromptSubmit(ctx, sys) {
  return ctx.prompt?.trim() === "branch?" ? { deny: `You are on ${sys.git.branch() ?? "no branch"}.` } : null;
}
