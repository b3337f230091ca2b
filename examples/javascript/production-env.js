/// <reference path="../../sdk/wasm-hook.d.ts" />
// No destructive migration while .env points at production.

/** @type {Rule} */
export default (ctx, sys) => {
  const drops = ctx.command?.segments.some((segment) => segment.args.some((arg) => /^(migrate:(fresh|reset)|db:wipe)$/.test(arg)));
  if (drops && /^\s*APP_ENV=.*prod/m.test(sys.fs.readText(`${ctx.project}/.env`) ?? "")) {
    return { deny: "`.env` points at production, and this drops its tables." };
  }
  return null;
};
