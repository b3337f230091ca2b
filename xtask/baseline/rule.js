export default (/** @type {Ctx} */ ctx) => {
  const line = ctx.cmd || "";
  if (/\brm\s+-[a-z]*r[a-z]*\s+(\/|~)(\s|$)/.test(line)) return { deny: "Rule NUMBER: this deletes everything." };
  if (/\bredis-cli\b.*\bflush(all|db)\b/i.test(line)) return { ask: "Rule NUMBER: this empties Redis." };
  return null;
};
