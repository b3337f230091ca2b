/// <reference path="../../sdk/wasm-hook.d.ts" />
// No migrations or deploys from Friday afternoon on, by the user's own clock.

/** @type {Rule} */
export default (ctx) => {
  const now = new Date();
  const words = ctx.command?.segments.flatMap((segment) => [segment.subcommand, ...segment.args]) ?? [];
  const ships = words.includes("migrate") || words.includes("deploy");
  return ships && now.getDay() === 5 && now.getHours() >= 16 ? { deny: "Nothing ships after 16:00 on a Friday. Leave it for Monday." } : null;
};
