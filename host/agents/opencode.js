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

/** @param {Json} plugin */
export const WasmHook = async ({ client, directory }) => {
  /** Context for the model, by call, until the call has a result to carry it. */
  const heldContext = new Map();
  /** Conversations whose current turn a rule started. */
  const continued = new Set();
  /** @type {string[]} */
  let servers = [];
  /** @type {string[]} */
  const unshown = [];

  /**
   * Waits, and shows messages together: each toast replaces the last, and one that comes
   * before a new conversation's view is drawn stays hidden behind it.
   * @param {string} message
   */
  function toast(message) {
    if (unshown.push(message) > 1) return;
    const show = () => client.tui.showToast({ body: { message: unshown.splice(0).join("\n"), variant: "warning" } }).catch(() => {});
    setTimeout(show, 1000);
  }

  /**
   * @param {string} event
   * @param {string} session
   * @param {Json} fields
   */
  async function ask(event, session, fields) {
    const payload = { agent: "opencode", hook_event_name: event, session_id: session, cwd: directory, ...fields };
    /** @type {Json} */
    const answer = await consult(payload).catch((error) => {
      const reason = `wasm-hook could not run (${error.message}); try: wasm-hook doctor`;
      const excused = /** @type {Json} */ (HOOK).optional && error.code === "ENOENT";
      return event === "tool.execute.before" && !excused ? { decision: "deny", reason } : { notice: reason };
    });
    // OpenCode itself shows no reason for a refused prompt.
    const message = (event === "chat.message" && answer.reason) || answer.notice;
    if (message) toast(message);
    if (answer.stop) client.session.abort({ path: { id: session } }).catch(() => {});
    return answer;
  }

  /**
   * @param {string} tool
   * @param {Json} args
   */
  function describe(tool, args) {
    const server = servers.find((name) => tool.startsWith(`${name}_`));
    return { tool_name: tool, tool_input: args, mcp_server_name: server, mcp_tool_name: server && tool.slice(server.length + 1) };
  }

  /** @type {Record<string, (input: Json, output: Json) => Promise<void>>} */
  const callbacks = {
    async config(config) {
      servers = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
      servers.sort((a, b) => b.length - a.length);
    },

    async "tool.execute.before"(call, { args }) {
      const answer = await ask("tool.execute.before", call.sessionID, describe(call.tool, args));
      if (answer.decision === "deny") throw new Error(answer.reason);
      if (answer.context) heldContext.set(call.callID, answer.context);
      if (!answer.input) return;
      // OpenCode runs the object that it passed in, so a new one would be ignored.
      for (const key in args) if (!(key in answer.input)) delete args[key];
      Object.assign(args, answer.input);
    },

    async "tool.execute.after"(call, result) {
      const answer = await ask("tool.execute.after", call.sessionID, { ...describe(call.tool, call.args), tool_response: result });
      const added = [answer.reason, heldContext.get(call.callID), answer.context].filter(Boolean);
      heldContext.delete(call.callID);
      if (Array.isArray(result.content)) {
        const kept = "output" in answer ? [{ type: "text", text: answer.output }] : result.content;
        result.content = [...kept, ...added.map((text) => ({ type: "text", text }))];
      } else {
        result.output = [answer.output ?? result.output, ...added].join("\n\n");
      }
    },

    async "chat.message"({ sessionID }, { parts }) {
      /** @type {Json[]} */
      const typed = parts.filter((/** @type {Json} */ part) => part.type === "text" && !part.synthetic);
      const answer = await ask("chat.message", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      if (answer.decision === "deny") throw new Error(answer.reason);
      if (answer.context && typed.length > 0) typed[typed.length - 1].text += `\n\n${answer.context}`;
    },

    async event({ event }) {
      if (!/^session\.(created|idle|deleted)$/.test(event.type)) return;
      const id = event.properties.sessionID ?? event.properties.info?.id;
      const answer = await ask(event.type, id, { properties: event.properties, stop_hook_active: continued.delete(id) });
      if (!answer.keep_going) return;
      continued.add(id);
      await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: answer.keep_going }] } });
    },
  };
  return callbacks;
};
