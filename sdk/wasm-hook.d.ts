// Typings for wasm-hook's JavaScript rules. Start a rule with:
//   /// <reference path="wasm-hook.d.ts" />

/** A default export handles every event; `export function PreToolUse` handles one. */
type Rule = (ctx: Ctx, sys: Sys) => Verdict;

/** `null` is no objection, and `false` a deny. An array has several effects at once. */
type Verdict = Effects | (Effects | null)[] | false | null | undefined | void;

interface Effects {
  /** Refuses the call or prompt. */
  deny?: string;
  /** Lets the user decide. */
  ask?: string;
  /** The same as `ask`. */
  confirm?: string;
  /** The title of the ask's dialog. */
  title?: string;
  /** Forces or forbids a desktop dialog. */
  gui?: boolean;
  forceGui?: boolean;
  /** How many seconds the dialog waits. */
  timeout?: number;
  /** An id for this deny or ask, by which a user can except it. */
  check?: string;
  /** On Stop, makes the agent take one more turn. */
  keepGoing?: string;
  /** Text for the model. */
  inject?: string;
  /** Merged into the tool's input; `null` removes a member. Needs the `rewrite` grant. */
  mutateInput?: Record<string, unknown>;
  /** What the model gets in place of the output. Needs the `replace-output` grant. */
  replaceOutput?: string | object;
  /** Text for the user. */
  notice?: string;
  /** Ends the agent's turn, and refuses the call in hand. */
  stop?: string;
  /** Skips the agent's own permission prompt. Needs the `allow` grant. */
  approve?: true;
  /** No objection. This approves nothing. */
  allow?: true;
}

type Action = "read" | "write" | "edit" | "delete" | "list" | "search";

/** Whatever is absent is `null`. */
interface Ctx {
  platform: string;
  /** In Claude Code's spelling, such as `PreToolUse`. */
  event: string;
  eventRaw: string | null;
  mode: string | null;
  isYolo: boolean;
  /** Whether this Stop follows a `keepGoing`. */
  isRepeat: boolean;
  session: { id: string | null; transcriptPath: string | null };
  cwd: string;
  project: string;
  model: string | null;
  effort: string | null;
  prompt: string | null;
  /** As sent; empty when there is no tool. */
  tool: string;
  kind: Action | "shell" | "web" | "mcp" | "agent" | "other" | null;
  /** The tool's input; on a model event, the request. */
  args: any;
  /** What the tool or the model produced. */
  output: string | null;
  /** After a command, its exit status. `null` where the agent does not reveal it, as Codex never does. */
  exitCode: number | null;
  raw: any;
  rawInput: string;
  /** For a background rule, the call's entry in the audit log. */
  outcome: any;
  /** A shell tool's line, as sent. */
  cmd: string | null;
  /** The commands in that line. */
  command: CommandLine | null;
  action: CommandLine | null;
  /** What the call would do, whichever tool it uses. */
  actions: CallAction[];
  /** Whether the call is known to change nothing. */
  isReadOnly: boolean;
  /** Every command that the call would run, in scripts too. */
  invocations: Invocation[];
  /** The first file, unresolved. A patch can touch more: see `files`. */
  file: { path: string | null; paths: string[]; action: Action } | null;
  files: { path: string; given: string; action: Action; content: string | null }[];
  mcp: { server: string; tool: string } | null;
  web: { action: "fetch" | "search"; url: string | null; query: string | null } | null;
  search: { kind: "glob" | "grep"; path: string | null; pattern: string | null } | null;
  agent: { kind: "agent" | "workflow" | "task"; description: string | null; prompt: string | null } | null;
}

/** One thing that the call would do. */
interface CallAction {
  /** Such as `delete`, `git.force-push` or `opaque`. */
  kind: string;
  /** An absolute path or pattern, a host, a branch, or whatever else is acted on. */
  target: string;
  isPattern: boolean;
  /** Whether it takes in all that lies in a folder. */
  isTree: boolean;
  isRemote: boolean;
  /** Its manner, such as `append` or `copy`. */
  how: string | null;
  /** The file that it reads, changes or sends. */
  path: string | null;
  changesFile: boolean;
  details: Record<string, string[] | undefined>;
  command: Invocation | null;
}

/** A command, read by the catalogue of programs. */
interface Invocation {
  program: string;
  /** Such as `volume rm`. */
  subcommand: string | null;
  options: { name: string; names: string[]; values: string[] }[];
  operands: string[];
  source: string;
  /** The commands that led to the script that it is in, outermost first. */
  chain: string[];
  /** Whether it has any of these options, under any of their names. */
  has(...names: string[]): boolean;
  /** The last value of an option. */
  value(name: string): string | null;
}

interface InlineCode {
  interpreter: string;
  language: string;
  code: string;
}

/** One command that would run, nested and wrapped ones too. */
interface Segment {
  raw: string;
  command: string;
  /** Its words after quote removal, without wrappers. */
  normalized: string;
  executable: string;
  subcommand: string | null;
  /** As written. */
  flags: string[];
  /** With clusters split: `-rf` is `-r` and `-f`. */
  options: string[];
  args: string[];
  cwd: string | null;
  resolvedTargets: string[];
  unwrapped: InlineCode[];
  wrappers: string[];
  env: Record<string, string>;
  redirects: { operator: "<" | ">" | ">>"; target: string }[];
  stdin: string | null;
  remote: boolean;
  pipedFrom: number | null;
  /** False if the value of some word cannot be known. */
  known: boolean;
}

interface Span {
  kind: "executed" | "argument" | "inline_code" | "data" | "comment" | "unknown";
  /** In bytes. */
  start: number;
  end: number;
  text: string;
}

interface CommandLine {
  command: string;
  cwd: string;
  normalized: string;
  strippedWrappers: string[];
  env: Record<string, string>;
  executable: string | null;
  executables: string[];
  sink: string | null;
  subcommand: string | null;
  flags: string[];
  hasDangerousSubst: boolean;
  /** The line with comments and mere text blanked out. */
  executableText: string;
  spans: Span[];
  unwrapped: InlineCode[];
  segments: Segment[];
  commands: Segment[];
  /** Why part of the line could not be read. */
  unclear: string | null;
  targets(...names: (string | string[])[]): boolean;
  hasFlag(...flags: (string | string[])[]): boolean;
  find(name: string): Segment[];
  /**
   * The line with other text in place of each segment's program and arguments; a function gets them as written.
   * `null` if one of them lies inside quotes or a substitution.
   */
  replace(segments: Segment | Segment[], text: string | ((written: string, segment: Segment) => string)): string | null;
  isGitCommit(): boolean;
  /** Whether every command only reads. */
  isSearch(): boolean;
}

interface Store {
  get(key: string): any;
  /** `undefined` removes the key. */
  set(key: string, value: unknown): void;
  /** Adds to a counter, and returns its new value. */
  add(key: string, amount?: number): number;
}

interface HttpOptions {
  headers?: Record<string, string>;
  body?: string;
  /** In milliseconds. */
  timeout?: number;
}

/** A network error gives status 0, with its text as the body. */
interface HttpResponse {
  status: number;
  ok: boolean;
  headers: Record<string, string>;
  body: string;
}

interface ExecOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  /** In milliseconds. */
  timeout?: number;
}

/** `env`, `fs`, `exec` and `http` need grants. A refusal ends the rule, and cannot be caught. */
interface Sys {
  env(name: string): string | undefined;
  /** Relative paths start at `ctx.cwd`. */
  fs: {
    mayRead(path: string): boolean;
    exists(path: string): boolean;
    followLinks(path: string): string[];
    readText(path: string): string | undefined;
    list(dir?: string): string[];
    writeText(path: string, text: string): void;
  };
  /** All but `root` and `branch` need the `repository` grant, and throw if the repository cannot be read. */
  git: {
    root(): string | undefined;
    branch(): string | undefined;
    /** Tracked files that differ from the last commit. Pathspecs start at `ctx.cwd`, and results at the root. */
    changes(...pathspecs: string[]): { path: string; kind: "modified" | "staged" | "conflicted" | "deleted" | "skipped" }[];
    /** What git does not have. A folder that is ignored, or is a repository, is one entry that ends in `/`. */
    untracked(...pathspecs: string[]): { path: string; kind: "new" | "ignored" | "repository" }[];
    /** The commit that a revision such as `origin/main~2` names. */
    commit(revision: string): string | undefined;
    isAncestor(ancestor: string, descendant: string): boolean;
    /** Full names, such as `refs/heads/main`. */
    refs(prefix?: string): string[];
  };
  /** A timeout or a failed start gives code -1. */
  exec(program: string, args?: string[] | ExecOptions, options?: ExecOptions): { code: number; ok: boolean; stdout: string; stderr: string };
  http: {
    get(url: string, options?: HttpOptions): HttpResponse;
    post(url: string, options?: HttpOptions): HttpResponse;
    request(method: string, url: string, options?: HttpOptions): HttpResponse;
  };
  /** With several arguments, the first is the level. */
  log(...parts: unknown[]): void;
  /** The text with well-known token formats masked. */
  mask(text: string): string;
  store: { conversation: Store; lasting: Store };
  settings: Record<string, any>;
  rulePath: string;
  ruleDir: string;
}

interface AiHook {
  splitTopCommands(line: unknown, options?: { splitPipe?: boolean }): string[];
  flatten(line: unknown): string;
  isSearchPrefix(text: unknown): boolean;
  isGitCommit(text: unknown): boolean;
  hasCmdSubstitution(text: unknown): boolean;
  hasWriteVector(text: unknown): boolean;
}

declare const aiHook: AiHook;
