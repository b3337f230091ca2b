import { judge, overwrite, revised, textPart } from "./hook.js";
/** @typedef {import("./hook.js").Json} Json */

/**
 * The members of a payload that name a tool call. An MCP tool's name starts with its server's.
 * @param {string} tool
 * @param {unknown} input
 * @param {string[]} servers
 */
function describe(tool, input, servers) {
  const prefixes = servers.map((name) => name.replace(/[^\w-]/g, "_")).sort((a, b) => b.length - a.length);
  const server = prefixes.find((name) => tool.startsWith(`${name}_`));
  return { tool_name: tool, tool_input: input, mcp_server_name: server, mcp_tool_name: server && tool.slice(server.length + 1) };
}

/**
 * The plugin for OpenCode 1, and for Kilo Code.
 * @param {Json} plugin
 */
async function server({ client, directory }) {
  /** Context for the model, by call, until the call has a result to carry it. */
  const heldContext = new Map();
  /** Conversations whose current turn a rule started. */
  const continued = new Set();
  /** @type {string[]} */
  let servers = [];
  /** What its `bash` tool really runs, which can be PowerShell. */
  let shell = process.env.SHELL;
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
    const answer = await judge(event, { session_id: session, cwd: directory, shell, ...fields });
    // OpenCode itself shows no reason for a refused prompt.
    const message = (event === "chat.message" && answer.reason) || answer.notice;
    if (message) toast(message);
    if (answer.stop) client.session.abort({ path: { id: session } }).catch(() => {});
    return answer;
  }

  /** @type {Record<string, (input: Json, output: Json) => Promise<void>>} */
  const callbacks = {
    async config(config) {
      servers = Object.keys(config.mcp ?? {});
      shell = config.shell ?? shell;
    },

    async "tool.execute.before"(call, { args }) {
      const answer = await ask("tool.execute.before", call.sessionID, { ...describe(call.tool, args, servers), tool_use_id: call.callID });
      if (answer.decision === "deny") throw new Error(answer.reason);
      if (answer.context) heldContext.set(call.callID, answer.context);
      if (answer.input) overwrite(args, answer.input);
    },

    async "tool.execute.after"(call, result) {
      const answer = await ask("tool.execute.after", call.sessionID, { ...describe(call.tool, call.args, servers), tool_response: result });
      const held = heldContext.get(call.callID);
      heldContext.delete(call.callID);
      if (Array.isArray(result.content)) result.content = revised(result.content, answer, held);
      else result.output = revised([textPart(result.output)], answer, held).map((part) => part.text).join("\n\n");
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
}

/**
 * The plugin for OpenCode 2.
 * @param {Json} plugin
 */
async function setup(plugin) {
  // Late releases of version 1 call this too, without these hooks. There `server` does the work.
  if (!plugin.tool?.hook) return;
  /** Context for the model, by call, until the call has a result to carry it. */
  const heldContext = new Map();
  /** Conversations whose current turn a rule started. */
  const continued = new Set();
  /** What its `shell` tool really runs, which can be PowerShell. */
  let shell = process.env.SHELL;

  /**
   * @param {string} event
   * @param {string} sessionID
   * @param {Json} fields
   */
  async function ask(event, sessionID, fields) {
    const answer = await judge(`v2:${event}`, { session_id: sessionID, cwd: plugin.location.directory, shell, ...fields });
    if (answer.stop) await plugin.session.interrupt({ sessionID }).catch(() => {});
    return answer;
  }

  /** @param {Json} call */
  async function describeCall(call) {
    /** @type {Json[]} */
    const servers = (await plugin.mcp.list()).data;
    return { ...describe(call.tool, call.input, servers.map((entry) => entry.name)), tool_use_id: call.id };
  }

  await plugin.tool.hook("execute.before", async (/** @type {Json} */ call) => {
    const answer = await ask("execute.before", call.sessionID, await describeCall(call));
    if (answer.decision === "deny") throw new Error(answer.reason);
    if (answer.context) heldContext.set(call.id, answer.context);
    if (answer.input) call.input = answer.input;
  });

  await plugin.tool.hook("execute.after", async (/** @type {Json} */ call) => {
    const held = heldContext.get(call.id);
    heldContext.delete(call.id);
    if (call.status !== "completed") return;
    const { content = [] } = call.result;
    const parts = typeof content === "string" ? [textPart(content)] : content;
    const described = await describeCall(call);
    const answer = await ask("execute.after", call.sessionID, { ...described, tool_response: { content: parts } });
    if ("output" in answer || answer.reason || held || answer.context) call.result = { ...call.result, content: revised(parts, answer, held) };
    // A script that calls an MCP tool reads `output` instead.
    if ("output" in answer && described.mcp_server_name) call.result.output = answer.output;
  });

  await plugin.session.hook("prompt", async (/** @type {Json} */ { sessionID, prompt }) => {
    const answer = await ask("prompt", sessionID, { prompt: prompt.text });
    if (answer.decision === "deny") throw new Error(answer.reason);
    if (answer.context) prompt.text += `\n\n${answer.context}`;
  });

  // A plugin cannot read the settings, but the tool's description names the shell that they chose.
  await plugin.session.hook("context", (/** @type {Json} */ { tools }) => {
    shell = /Commands run on .+? using ([\w-]+)/.exec(tools.shell?.description ?? "")?.[1] ?? shell;
  });

  await plugin.session.hook("experimental.idle", async (/** @type {Json} */ { sessionID }) => {
    const answer = await ask("idle", sessionID, { stop_hook_active: continued.delete(sessionID) });
    if (!answer.keep_going) return;
    continued.add(sessionID);
    await plugin.session.synthetic({ sessionID, text: answer.keep_going });
  });
}

export default { id: "wasm-hook", server, setup };
