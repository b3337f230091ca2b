// Written by `wasm-hook install`, and removed by `wasm-hook uninstall`.
import { spawn } from "node:child_process";

const HOOK = {};

/** @typedef {Record<string, any>} Json */

/**
 * Runs the hook on one payload, and rejects if it gives no proper answer.
 * @param {Json} payload
 * @returns {Promise<Json>}
 */
function consult(payload) {
  const { argv, timeout } = /** @type {Json} */ (HOOK);
  return new Promise((resolve, reject) => {
    const child = spawn(argv[0], argv.slice(1), { stdio: ["pipe", "pipe", "ignore"], timeout, killSignal: "SIGKILL" });
    /** @type {Buffer[]} */
    const chunks = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.stdin.on("error", () => {});
    child.on("error", reject);
    child.on("close", (code, signal) => {
      try {
        const answer = JSON.parse(Buffer.concat(chunks).toString() || "{}");
        if (code !== 0 && answer.decision !== "deny") throw new Error(`it ended with ${signal ?? code}`);
        resolve(answer);
      } catch (error) {
        reject(error);
      }
    });
    child.stdin.end(JSON.stringify(payload));
  });
}

/**
 * Asks the hook about one event. If the hook cannot run, a tool is denied, its output is withheld, and anything else goes ahead.
 * @param {string} event
 * @param {Json} fields
 * @returns {Promise<Json>}
 */
export async function judge(event, fields) {
  try {
    return await consult({ agent: /** @type {Json} */ (HOOK).agent, hook_event_name: event, ...fields });
  } catch (thrown) {
    const error = /** @type {NodeJS.ErrnoException} */ (thrown);
    const reason = `wasm-hook could not run (${error.message}); try: wasm-hook doctor`;
    const excused = /** @type {Json} */ (HOOK).optional && error.code === "ENOENT";
    if (excused || !("tool_name" in fields)) return { notice: reason };
    // Nobody has looked for secrets in the output.
    return "tool_response" in fields ? { output: `The tool ran, but its output is withheld: ${reason}` } : { decision: "deny", reason };
  }
}

/** @param {string} text */
export const textPart = (text) => ({ type: "text", text });

/**
 * A tool's result, with the output that a rule put in its place and the texts that rules added.
 * @param {Json[]} parts
 * @param {Json} answer
 * @param {string} [held] Context from before the tool ran.
 */
export function revised(parts, answer, held) {
  const added = [answer.reason, held, answer.context].filter(Boolean).map(textPart);
  return [...("output" in answer ? [textPart(answer.output)] : parts), ...added];
}

/**
 * Gives an object these members and no others, for an agent that runs the very object that it passed in.
 * @param {Json} target
 * @param {Json} members
 */
export function overwrite(target, members) {
  for (const key in target) if (!(key in members)) delete target[key];
  Object.assign(target, members);
}
