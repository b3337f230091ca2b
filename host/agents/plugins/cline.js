import { judge, revised, textPart } from "./hook.js";
/** @typedef {import("./hook.js").Json} Json */

let cwd = process.cwd();

/**
 * The inputs that are judged for one call. Each of its commands starts afresh, so each is a call of its own.
 * @param {Json} call
 * @returns {Json[]}
 */
function inputsOf({ toolCall: { toolName }, input }) {
  const isKeyed = typeof input === "object" && input !== null && !Array.isArray(input);
  if (toolName === "read_files" && !isKeyed) return [{ files: [input].flat() }];
  if (toolName !== "run_commands") return [input];
  const commands = [isKeyed ? (input.commands ?? input) : input].flat();
  return commands.map(judged);
}

/**
 * One command as the hook reads it: a line, or the words of a program that starts without a shell.
 * @param {string | Json} command
 * @returns {Json}
 */
function judged(command) {
  if (typeof command === "string") return { command };
  return command?.args?.length ? { command: [command.command, ...command.args] } : command;
}

/**
 * The way back, for a call that a rule has rewritten.
 * @param {Json} input
 */
const runnable = ({ command, cmd }) => (Array.isArray(command) ? { command: command[0], args: command.slice(1) } : (command ?? cmd));

/**
 * @param {string} event
 * @param {Json} call
 * @param {unknown[]} [outputs]
 */
function ask(event, call, outputs) {
  const { toolName, toolCallId } = call.toolCall;
  const common = { session_id: call.snapshot.conversationId, cwd, tool_name: toolName };
  const answers = inputsOf(call).map((input, index) => {
    const response = outputs && { tool_response: outputs[index] ?? "" };
    return judge(event, { ...common, tool_input: input, tool_use_id: `${toolCallId}/${index}`, ...response });
  });
  return Promise.all(answers);
}

/** @param {Json[]} parts */
const joined = (parts) => parts.map((part) => part.text).join("\n\n");

/** @param {Json} call */
async function beforeTool(call) {
  const answers = await ask("beforeTool", call);
  const denial = answers.find((answer) => answer.decision === "deny");
  if (denial) return { skip: true, reason: denial.reason };
  const appendContext = answers.flatMap((answer) => answer.context ?? []).join("\n\n") || undefined;
  if (!answers.some((answer) => answer.input)) return { appendContext };
  const inputs = inputsOf(call).map((input, index) => answers[index].input ?? input);
  if (call.toolCall.toolName !== "run_commands") return { appendContext, input: inputs[0] };
  return { appendContext, input: { commands: inputs.map(runnable) } };
}

/** @param {Json} call */
async function afterTool(call) {
  const { output } = call.result;
  const isBatch = call.toolCall.toolName === "run_commands" && Array.isArray(output);
  /** @type {unknown[]} */
  const outputs = isBatch ? output : [output];
  const answers = await ask("afterTool", call, outputs);
  const appendContext = joined(answers.flatMap(({ reason, context }) => revised([], { reason, context }))) || undefined;
  if (!answers.some((answer) => "output" in answer)) return { appendContext };
  const texts = outputs.map((old, index) => textPart(answers[index]?.output ?? JSON.stringify(old)));
  return { appendContext, result: { ...call.result, output: joined(texts) } };
}

export default {
  name: "wasm-hook",
  manifest: { capabilities: ["hooks"] },
  setup(/** @type {Json} */ _, /** @type {Json} */ ctx) {
    cwd = ctx.cwd ?? ctx.workspaceInfo?.rootPath ?? cwd;
  },
  hooks: { beforeTool, afterTool },
};
