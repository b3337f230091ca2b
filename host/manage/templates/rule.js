/// <reference path="sdk/wasm-hook.d.ts" />

/** @type {Rule} */
export default (ctx) => {
  const publishes = ctx.command?.find("npm").some((npm) => npm.subcommand === "publish");
  return publishes ? { deny: "Releases are published by CI. Push a tag instead." } : null;
};
