/// <reference path="../../sdk/wasm-hook.d.ts" />
// After the schema changes, reminds the model of the step that goes with that.

/** @type {Rule} */
export function PostToolUse(ctx) {
  const changed = ctx.files.some((file) => file.action !== "read" && file.path.endsWith("schema.prisma"));
  return changed ? { inject: "The schema changed, so add a migration for it." } : null;
}
