/* exported commandView, lazily */
/* global invocationAt, spansOf */

/**
 * Gives `target` properties that are worked out on first use.
 * @template {object} T
 * @param {T} target
 * @param {Record<string, () => unknown>} makers
 * @returns {T & Record<string, any>}
 */
function lazily(target, makers) {
  for (const [name, make] of Object.entries(makers)) {
    /** @type {unknown} */
    let value;
    Object.defineProperty(target, name, {
      enumerable: true,
      configurable: true,
      get: () => (value === undefined ? (value = make() ?? null) : value),
      set(given) {
        value = given;
      },
    });
  }
  return target;
}

/** @param {Segment} segment */
const hasOtherAuthority = (segment) => segment.wrappers.some((wrapper) => /^(sudo|doas|su|pkexec)$/.test(wrapper));

/** @param {string} text */
const spelled = (text) => text.replace(/⟨([^⟩]*)⟩/g, (_, name) => (name.includes("·") ? `$(${name.replaceAll("·", " ")})` : `$${name}`));

/**
 * @param {string | null} dir
 * @param {string} path
 */
function joined(dir, path) {
  if (dir === null || /^([/~$]|\w:)/.test(path)) return path;
  /** @type {string[]} */
  const parts = [];
  for (const part of `${dir}/${path}`.split("/")) {
    if (part === "..") parts.length = Math.max(parts.length - 1, 1);
    else if (part !== "." && (part || parts.length === 0)) parts.push(part);
  }
  return parts.join("/") || "/";
}

/**
 * @param {any[]} record
 * @param {number} index
 * @returns {Segment}
 */
function segmentOf([executable, words, options, wrappers, env, redirects, dir, remote, pipedFrom, raw], index) {
  /** @type {string[]} */
  const [name, ...rest] = words.map((/** @type {[string]} */ [text]) => spelled(text));
  const invocation = invocationAt(index);
  // ai-hook's subcommand is one word, and any further ones are arguments.
  const [subcommand = null, ...later] = invocation?.subcommand?.split(" ") ?? [];
  const args = [...later, ...(invocation?.operands ?? []).map(spelled)];
  const values = new Set([...args, ...(invocation?.options ?? []).flatMap((option) => option.values.map(spelled))]);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  /** @type {[string, string][]} */
  const code = host("inlineCode", index);
  const segment = {
    raw,
    command: raw,
    normalized: [name, ...rest].join(" "),
    executable,
    subcommand,
    flags: rest.slice(0, end).filter((word) => /^-./.test(word) && !values.has(word)),
    args,
    cwd: dir ?? null,
    resolvedTargets: args.map((arg) => joined(dir ?? null, arg)),
    unwrapped: code.map(([language, text]) => ({ interpreter: executable, language, code: spelled(text) })),
    options,
    wrappers,
    env: Object.fromEntries(env),
    redirects: redirects.map((/** @type {[string, [string]]} */ [operator, [target]]) => ({ operator, target: spelled(target) })),
    remote,
    pipedFrom: pipedFrom ?? null,
    known: words.every((/** @type {[string, boolean]} */ [, known]) => known),
  };
  return /** @type {Segment} */ (lazily(segment, { stdin: () => host("stdin", index) }));
}

/**
 * `ctx.command`: the host's shell model in the shape that ai-hook gave it.
 * @param {string} line
 * @returns {CommandLine}
 */
function commandView(line) {
  /** @type {Segment[]} */
  const all = host("commands").map(segmentOf);
  all.forEach((carrier, index) => {
    const carried = [];
    for (let next = index + 1; all[next]?.remote && !carrier.remote && all[next].wrappers.includes(carrier.executable); next++) {
      if (all[next].wrappers.at(-1) !== "sh" && all[next].wrappers.at(-1) !== "bash") carried.push(all[next].normalized);
    }
    if (carried.length > 0) carrier.unwrapped.push({ interpreter: carrier.executable, language: "shell", code: carried.join("; ") });
  });
  const segments = all.filter((segment) => segment.executable);
  const start = line.trimStart();
  const first = segments.find((segment) => start.startsWith(segment.raw.split(" ")[0])) ?? segments.at(0);
  const lead = first && start.startsWith(first.raw.split(" ")[0]) ? start.search(new RegExp(`(?<=^|[\\s\\\\])[^\\s\\\\]*${RegExp.escape(first.executable)}`, "i")) : 0;
  const stripped = start.slice(0, Math.max(lead, 0));
  const names = (/** @type {(string | string[])[]} */ lists) => lists.flat().map(String);
  /** @type {CommandLine} */
  const view = /** @type {any} */ ({
    command: line,
    cwd: host("cwd"),
    normalized: start.slice(stripped.length),
    strippedWrappers: [...(/^\w+=/.test(stripped) ? ["env_assign"] : []), ...(first?.wrappers ?? []), ...(stripped.includes("\\") ? ["backslash"] : [])],
    env: first?.env ?? {},
    executable: first?.executable ?? null,
    executables: [...new Set([...(first ? [first] : []), ...segments].map((segment) => segment.executable))],
    sink: segments.findLast((segment) => segment.pipedFrom !== null)?.executable ?? null,
    subcommand: first?.subcommand ?? null,
    flags: segments.flatMap((segment) => segment.flags),
    unwrapped: segments.flatMap((segment) => segment.unwrapped),
    segments,
    commands: segments,
    unclear: host("unclear") ?? null,
    /** @type {CommandLine["targets"]} */
    targets: (...lists) => names(lists).some((name) => view.executables.includes(name.toLowerCase())),
    /** @type {CommandLine["hasFlag"]} */
    hasFlag: (...lists) =>
      names(lists).some((name) => segments.some(({ flags, options }) => options.includes(name) || flags.some((flag) => flag === name || flag.startsWith(`${name}=`)))),
    /** @type {CommandLine["find"]} */
    find: (name) => segments.filter((segment) => segment.executable === String(name).toLowerCase()),
    /** @type {CommandLine["replace"]} */
    replace(chosen, change) {
      const places = [chosen].flat().map((segment) => ({ segment, place: host("place", all.indexOf(segment) >>> 0) }));
      if (places.some(({ place }) => !place)) return null;
      let [text, done] = ["", 0];
      for (const { segment, place: [start, end] } of places.sort((a, b) => a.place[0] - b.place[0])) {
        // A command in a loop is listed once for each turn.
        if (start < done) continue;
        text += line.slice(done, start) + (typeof change === "function" ? change(line.slice(start, end), segment) : change);
        done = end;
      }
      return text + line.slice(done);
    },
    isGitCommit: () => view.find("git").some((git) => git.subcommand === "commit"),
    isSearch: () => host("isReadOnly") && !segments.some(hasOtherAuthority) && segments.some((segment) => !/^(echo|printf)$/.test(segment.executable)),
  });
  return lazily(view, {
    spans: () => spansOf(line, segments).map(({ kind, start, end, text }) => ({ kind, start, end, text })),
    hasDangerousSubst: () => /\$\(|`/.test(line.replace(/"(?:\\[^]|[^"])*"|'[^']*'/g, (quoted) => (quoted.startsWith("'") ? "" : quoted))),
    executableText() {
      let [text, done] = ["", 0];
      for (const span of spansOf(line, segments).filter(({ kind }) => kind === "data" || kind === "comment")) {
        text += line.slice(done, span.index) + " ".repeat(span.end - span.start);
        done = span.index + span.text.length;
      }
      return text + line.slice(done);
    },
  });
}
