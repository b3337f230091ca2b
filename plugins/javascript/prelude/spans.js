/* exported spansOf */

// The host's model says what runs, but not where in the line. This only cuts the line into words, to place that.
const PIECES = /(?<=^|\s)#.*|<<-?\s*["'\\]?[\w.-]+["']?|[;&|()<>\n]|(?:'[^']*'|"(?:\\[^]|[^"])*"|\\[^]|[^\s;&|()<>])+|[^]/gy;
const TEXT_OPTIONS = /^(-[a-z]*m|--message|--data[\w-]*|--query|--pattern|--password)(=|$)/;

/** @param {string} text */
function byteLength(text) {
  let length = 0;
  for (const character of text) {
    const point = character.codePointAt(0) ?? 0;
    length += 1 + Number(point > 0x7f) + Number(point > 0x7ff) + Number(point > 0xffff);
  }
  return length;
}

/**
 * Every part of the line but its white space, by what it is.
 * @param {string} line
 * @param {Segment[]} segments
 * @returns {(Span & { index: number })[]}
 */
function spansOf(line, segments) {
  const programs = new Set(segments.flatMap((segment) => [segment.executable, ...segment.wrappers]));
  /** @param {string} text */
  const bare = (text) => text.replace(/["'\\]/g, "").trim();
  const code = new Set(segments.flatMap((segment) => segment.unwrapped).map((inner) => bare(inner.code)));
  /** @type {(Span & { index: number })[]} */
  const spans = [];
  let [index, offset, program, previous] = [0, 0, "", ""];
  /** @type {string[]} */
  let delimiters = [];

  /**
   * @param {string} text
   * @param {Span["kind"]} kind
   */
  const add = (text, kind) => {
    const start = offset;
    offset += byteLength(text);
    if (text.trim()) spans.push({ kind, start, end: offset, text, index });
    index += text.length;
  };
  /**
   * @param {string} text
   * @returns {Span["kind"]}
   */
  const classify = (text) => {
    const name = bare(text).split("/").at(-1)?.toLowerCase() ?? "";
    if (code.has(bare(text))) return "inline_code";
    if (!text.startsWith("'") && /\$\(|`/.test(text.replace(/<<-?\s*['"\\][^]*/, "").replace(/\$\(cat\s*$/, ""))) return "executed";
    const isEchoed = /^(echo|printf)$/.test(program) && !/[<>]/.test(previous);
    const isValue = TEXT_OPTIONS.test(text) ? text.includes("=") : TEXT_OPTIONS.test(previous) && !previous.includes("=");
    const isSecretOrBody = /^(curl -d|(mysql|sshpass) -p)$/.test(`${program} ${previous}`);
    if (isEchoed || isValue || isSecretOrBody || /^'[^']*\s/.test(text)) return "data";
    if (programs.has(name) && (!program || segments.some((segment) => segment.wrappers.includes(program)))) {
      program = name;
      return "executed";
    }
    return program ? "argument" : "unknown";
  };

  while (index < line.length) {
    PIECES.lastIndex = index;
    const text = PIECES.exec(line)?.[0] ?? line.slice(index);
    if (text.startsWith("#")) add(text, "comment");
    else if (/^[;&|()<>\s]/.test(text)) add(text, "executed");
    else add(text, classify(text));
    if (text.startsWith("<<")) delimiters.push(bare(text.replace(/^<<-?/, "")));
    if (/^[;&|(\n]/.test(text)) program = "";
    if (text.trim()) previous = text;
    if (text !== "\n") continue;
    for (const delimiter of delimiters) {
      const end = new RegExp(`^\\t*${delimiter}$`, "gm");
      end.lastIndex = index;
      const body = line.slice(index, end.exec(line)?.index);
      add(body, code.has(bare(body)) ? "inline_code" : "data");
    }
    delimiters = [];
  }
  return spans;
}
