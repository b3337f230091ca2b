/// <reference path="../../sdk/wasm-hook.d.ts" />
// Two patterns on the raw line. They also match text that is only quoted; protect-main.js shows the better way.

/** @type {Rule} */
export default (ctx) => {
  const line = ctx.cmd ?? "";
  if (/\brm\s+-[a-z]*r[a-z]*\s+(\/|~)(\s|$)/.test(line)) return { deny: "This deletes everything." };
  if (/\bredis-cli\b.*\bflush(all|db)\b/i.test(line)) return { ask: "This empties Redis.", title: "Empty Redis?" };
  return null;
};
