import { judge, overwrite, revised } from "./hook.js";
/** @typedef {import("./hook.js").Json} Json */

/** @param {Json} pi */
export default function (pi) {
  /** Context for the model, by call, until the call has a result to carry it. */
  const heldContext = new Map();
  /** Whether a rule started the current turn. */
  let isContinued = false;

  /**
   * @param {Json} event
   * @param {Json} ctx
   * @param {Json} fields
   */
  async function ask(event, ctx, fields = {}) {
    const answer = await judge(event.type, { session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, ...fields });
    const message = (event.type === "input" && answer.reason) || answer.notice;
    if (message) ctx.ui.notify(message, "warning");
    return answer;
  }

  /** @param {Json} call */
  const describe = (call) => ({ tool_name: call.toolName, tool_input: call.input, tool_use_id: call.toolCallId });

  /** @type {Record<string, (event: Json, ctx: Json) => Promise<Json | void>>} */
  const callbacks = {
    async tool_call(call, ctx) {
      const answer = await ask(call, ctx, describe(call));
      if (answer.decision === "deny") return { block: true, reason: answer.reason };
      if (answer.context) heldContext.set(call.toolCallId, answer.context);
      if (answer.input) overwrite(call.input, answer.input);
    },

    async tool_result(call, ctx) {
      const answer = await ask(call, ctx, { ...describe(call), tool_response: { content: call.content }, is_error: call.isError });
      const content = revised(call.content, answer, heldContext.get(call.toolCallId));
      heldContext.delete(call.toolCallId);
      if ("output" in answer) return { content };
      if (content.length > call.content.length) return { content, structuredContent: call.structuredContent };
    },

    async input(event, ctx) {
      if (event.source === "extension") return;
      const answer = await ask(event, ctx, { prompt: event.text });
      if (answer.decision === "deny") return { action: "handled" };
      if (answer.context) return { action: "transform", text: `${event.text}\n\n${answer.context}`, images: event.images };
    },

    async agent_end(event, ctx) {
      // A user who stopped the agent does not want it started again.
      const answer = await ask(event, ctx, { stop_hook_active: isContinued || event.messages.at(-1)?.stopReason === "aborted" });
      isContinued = Boolean(answer.keep_going);
      if (answer.keep_going) pi.sendUserMessage(answer.keep_going, { deliverAs: "followUp" });
    },

    session_start: async (event, ctx) => void (await ask(event, ctx)),
    session_shutdown: async (event, ctx) => void (await ask(event, ctx)),
  };
  for (const [name, callback] of Object.entries(callbacks)) pi.on(name, callback);
}
