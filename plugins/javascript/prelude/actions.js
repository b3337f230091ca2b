/* exported allActions, allInvocations, invocationAt */
/* global lazily */

/**
 * @param {number | undefined} index
 * @returns {Invocation | null}
 */
function invocationAt(index) {
  const record = index === undefined ? undefined : host("invocation", index);
  if (record === undefined) return null;
  const [program, subcommand, given, operands, source, chain] = record;
  /** @type {Invocation["options"]} */
  const options = given.map((/** @type {[string, string[], string[]]} */ [name, names, values]) => ({ name, names, values }));
  const named = (/** @type {string} */ name) => options.findLast((option) => option.names.includes(name));
  return {
    program,
    subcommand: subcommand.join(" ") || null,
    options,
    operands,
    source,
    chain,
    has: (...names) => names.some(named),
    value: (name) => named(name)?.values.at(-1) ?? null,
  };
}

function allInvocations() {
  const all = [];
  for (let next = invocationAt(0); next !== null; next = invocationAt(all.length)) all.push(next);
  return all;
}

/** @param {any[]} record */
function actionOf([kind, target, isPattern, isTree, isRemote, index, pairs]) {
  /** @type {Record<string, string[]>} */
  const details = {};
  for (const [name, value] of pairs) (details[name] ??= []).push(value);
  const changesFile = /^(write|edit|delete|move|chmod)$/.test(kind);
  const path = changesFile || kind === "read" ? target : (details.file?.[0] ?? null);
  const action = { kind, target, isPattern, isTree, isRemote, how: details.how?.[0] ?? null, path, changesFile, details };
  return lazily(action, { command: () => invocationAt(index) });
}

const allActions = () => host("actions").map(actionOf);
