import { judge, revised } from "./hook.js";
/** @typedef {import("./hook.js").Json} Json */

/** @param {Json} api */
function register(api) {
  /**
   * @param {string} event
   * @param {Json} ctx
   * @param {Json} fields
   */
  function ask(event, ctx, fields) {
    const cwd = api.runtime.agent.resolveAgentWorkspaceDir(api.config, ctx.agentId ?? "main");
    return judge(event, { session_id: ctx.sessionId ?? ctx.sessionKey, cwd, ...fields });
  }

  /**
   * @param {Json} call
   * @param {Json} ctx
   */
  async function before(call, ctx) {
    // In code mode, `exec` takes a script, each of whose calls comes here by itself.
    const name = call.toolKind === "code_mode_exec" ? call.toolKind : call.toolName;
    const answer = await ask("before_tool_call", ctx, { tool_name: name, tool_input: call.params, tool_use_id: call.toolCallId });
    if (answer.decision === "deny") return { block: true, blockReason: answer.reason };
    if (answer.input) return { params: answer.input };
  }

  /**
   * @param {Json} call
   * @param {Json} ctx
   */
  async function after({ toolName, toolCallId, args, result }, ctx) {
    const response = { content: result.content, exit_code: result.details?.exitCode };
    const answer = await ask("tool_result", ctx, { tool_name: toolName, tool_input: args, tool_use_id: toolCallId, tool_response: response });
    const content = revised(result.content, answer);
    // The details hold a copy of the output.
    return { result: { ...result, content, details: "output" in answer ? {} : result.details } };
  }

  // It blocks a call whose hook is late, but would not wait for a dialog by itself.
  api.on("before_tool_call", before, { timeoutMs: 600_000 });
  api.registerAgentToolResultMiddleware(after, { runtimes: ["openclaw"] });
}

export default { id: "wasm-hook", name: "wasm-hook", register };
