/* exported context, system */
/* global allActions, allInvocations, commandView, helpers, lazily */

const ALIASES = [
  { names: ["command", "CommandLine"], others: ["cmd"] },
  { names: ["file_path", "TargetFile"], others: ["AbsolutePath", "path", "filePath"] },
  { names: ["content", "CodeContent"], others: ["file_text"] },
];

/** @param {string | undefined} json */
const parsed = (json) => (json === undefined ? undefined : JSON.parse(json));

/**
 * @param {string} kind
 * @param {string[]} names
 */
const details = (kind, names) => () => (host("kind") === kind ? Object.fromEntries(names.map((name) => [name, host("detail", name) ?? null])) : null);

const PLAIN = "platform event eventRaw mode isYolo isRepeat isReadOnly cwd project model effort prompt kind output rawInput".split(" ");

/** @type {Ctx} */
const context = /** @type {any} */ (
  lazily(
    {},
    {
      cmd: () => host("command"),
      ...Object.fromEntries(PLAIN.map((name) => [name, () => host(name)])),
      session: () => ({ id: host("sessionId") ?? null, transcriptPath: host("transcriptPath") ?? null }),
      tool: () => host("tool") ?? "",
      args() {
        const args = parsed(host("args"));
        if (typeof args !== "object" || args === null || context.kind === "mcp") return args;
        for (const { names, others } of ALIASES) {
          const value = [...names, ...others].map((name) => args[name]).find((value) => value !== undefined);
          if (value !== undefined) for (const name of names) args[name] ??= value;
        }
        return args;
      },
      exitCode: () => parsed(host("detail", "exit-code")),
      raw: () => parsed(host("rawInput")),
      outcome: () => parsed(host("outcome")),
      files: () =>
        host("files").map((/** @type {string[]} */ [path, given, action], /** @type {number} */ index) =>
          lazily({ path, given, action }, { content: () => host("newContent", index) }),
        ),
      file() {
        if (!/^(read|write|edit|delete|list)$/.test(context.kind ?? "")) return null;
        const paths = context.files.map((file) => file.given);
        return { path: paths[0] ?? null, paths, action: context.files[0]?.action ?? context.kind };
      },
      mcp: details("mcp", ["server", "tool"]),
      web: details("web", ["action", "url", "query"]),
      search: details("search", ["kind", "path", "pattern"]),
      agent: details("agent", ["kind", "description", "prompt"]),
      command: () => (context.cmd === null ? null : commandView(context.cmd)),
      action: () => context.command,
      actions: allActions,
      invocations: allInvocations,
    },
  )
);

/** @param {unknown} path */
const fromCwd = (path) => (/^([/\\~$]|\w:)/.test(String(path)) ? String(path) : `${host("cwd")}/${path}`);

/** @param {Record<string, unknown> | undefined} object */
const pairs = (object) => Object.entries(object ?? {}).map(([name, value]) => [name, String(value)]);

/** @param {unknown} value */
function shown(value) {
  const isData = typeof value === "object" && value !== null && !(value instanceof Error);
  try {
    return (isData ? JSON.stringify(value) : String(value)).toWellFormed();
  } catch {
    return String(value);
  }
}

/** @type {Sys["http"]["request"]} */
function request(method, url, options) {
  const [status, headers, body] = host("http", String(method), String(url), pairs(options?.headers), String(options?.body ?? ""), options?.timeout || undefined);
  return { status, ok: status >= 200 && status < 300, headers: Object.fromEntries(headers), body };
}

/**
 * @param {boolean} lasting
 * @returns {Store}
 */
function storeOf(lasting) {
  /** @type {Store} */
  const store = {
    get: (key) => parsed(host("get", lasting, String(key))),
    set: (key, value) => host("set", lasting, String(key), JSON.stringify(value)),
    add(key, amount = 1) {
      store.set(key, (Number(store.get(key)) || 0) + amount);
      return Number(store.get(key));
    },
  };
  return store;
}

/** @param {string[]} record */
const pathAndKind = ([path, kind]) => ({ path, kind });

/** @type {Sys} */
const system = /** @type {any} */ (
  lazily(
    /** @satisfies {Partial<Sys>} */ ({
      env: (name) => host("env", String(name)),
      fs: {
        mayRead: (path) => host("mayRead", fromCwd(path)),
        exists: (path) => host("exists", fromCwd(path)),
        followLinks: (path) => host("followLinks", fromCwd(path)),
        readText: (path) => host("read", fromCwd(path))?.replace(/^\ufeff/, ""),
        list: (dir = ".") => host("list", fromCwd(dir)),
        writeText: (path, text) => host("write", fromCwd(path), String(text).toWellFormed()),
      },
      git: {
        root: () => host("gitRoot"),
        branch: () => host("gitBranch"),
        changes: (...pathspecs) => host("gitChanges", context.cwd, pathspecs.map(String)).map(pathAndKind),
        untracked: (...pathspecs) => host("gitUntracked", context.cwd, pathspecs.map(String)).map(pathAndKind),
        commit: (revision) => host("gitCommit", context.cwd, String(revision)),
        isAncestor: (ancestor, descendant) => host("gitIsAncestor", context.cwd, String(ancestor), String(descendant)),
        refs: (prefix = "") => host("gitRefs", context.cwd, String(prefix)),
      },
      exec(program, args, options) {
        const { cwd, env, input, timeout } = (Array.isArray(args) ? options : (args ?? options)) ?? {};
        const words = Array.isArray(args) ? args.map(String) : [];
        const dir = cwd === undefined && !context.cwd.startsWith(context.project) ? undefined : fromCwd(cwd ?? ".");
        const [code, stdout, stderr] = host("exec", String(program), words, dir, pairs(env), String(input ?? ""), timeout || undefined);
        return { code, ok: code === 0, stdout, stderr };
      },
      http: { request, get: (url, options) => request("GET", url, options), post: (url, options) => request("POST", url, options) },
      log: (...parts) => host("log", parts.length > 1 ? shown(parts.shift()) : "log", parts.map(shown).join(" ")),
      mask: (text) => host("mask", String(text).toWellFormed()) ?? text,
      store: { conversation: storeOf(false), lasting: storeOf(true) },
    }),
    {
      settings: () => parsed(host("settings")),
      rulePath: () => host("rulePath"),
      ruleDir: () => system.rulePath.replace(/[/\\][^/\\]*$/, ""),
    },
  )
);

/** @param {string} level */
const logger = (level) => (/** @type {unknown[]} */ ...parts) => host("log", level, parts.map(shown).join(" "));

Object.assign(globalThis, { aiHook: helpers, console: { log: logger("log"), info: logger("info"), warn: logger("warn"), error: logger("error") } });
Math.random = () => host("random");
