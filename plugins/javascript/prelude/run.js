/* exported run */
/* global context, shown, system */

/**
 * @param {string} name
 * @param {unknown} value
 */
function sendText(name, value) {
  if (typeof value !== "string") throw new TypeError(`\`${name}\` must be a string`);
  host(name, value.toWellFormed());
}

/**
 * The first of deny, ask and keepGoing that the object has; whether it had one.
 * @param {Effects} result
 */
function sendDecision(result) {
  const question = result.ask ?? result.confirm;
  if (result.deny != null) {
    sendText("deny", result.deny);
  } else if (question != null) {
    if (typeof question !== "string") throw new TypeError("`ask` must be a string");
    const dialog = result.forceGui === true || (typeof result.gui === "boolean" ? result.gui : undefined);
    host("ask", question.toWellFormed(), result.title == null ? undefined : shown(result.title), dialog, Math.max(Math.ceil(Number(result.timeout)) || 0, 0));
  } else if (result.keepGoing != null) {
    if (/Stop$/.test(context.event)) sendText("keepGoing", result.keepGoing);
    return true;
  } else {
    return false;
  }
  if (result.check != null) sendText("cite", result.check);
  return true;
}

/** @param {unknown} result */
function send(result) {
  if (result === false) return host("deny", "");
  if (Array.isArray(result)) return result.filter((each) => each != null).forEach(send);
  if (result instanceof Promise) throw new TypeError("a rule cannot be async, but it returned a Promise");
  /** @type {Effects} */
  const effects = Object(result);
  const decided = sendDecision(effects);
  const modifiers = /** @type {const} */ (["inject", "mutateInput", "replaceOutput"]).filter((name) => effects[name] != null);
  for (const name of modifiers) {
    const value = effects[name];
    if (decided) host("log", "warn", `\`${name}\` is dropped beside a decision; return an array to have both`);
    else sendText(name, name !== "inject" && typeof value === "object" ? JSON.stringify(value) : value);
  }
  const extras = /** @type {const} */ (["notice", "stop"]).filter((name) => effects[name] != null);
  for (const name of extras) sendText(name, effects[name]);
  if (effects.approve === true) host("approve");
  else if (!decided && modifiers.length + extras.length === 0 && effects.allow !== true) {
    throw new TypeError(`it returned ${shown(result).slice(0, 200)}, which is no verdict; return null to pass, or { deny: "reason" }`);
  }
}

/** @typedef {{ main?: Rule, events?: Record<string, Rule | undefined> }} Exports */

/** @param {(ctx: Ctx, sys: Sys, exports: Exports) => unknown} body */
function run(body) {
  /** @type {Exports} */
  const exports = {};
  let result = body(context, system, exports);
  const { events, main } = exports;
  if (typeof main !== "function" && "main" in exports) throw new TypeError("the default export is not a function");
  const anyCase = events && Object.entries(events).find(([name]) => name.toLowerCase() === context.event.toLowerCase());
  result ??= anyCase?.[1] ?? events?.[context.eventRaw ?? ""] ?? main;
  if (typeof result === "function") result = result(context, system);
  if (result != null) send(result);
}
