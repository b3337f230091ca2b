/* exported helpers */

/**
 * @param {RegExp} pattern
 * @returns {(text: unknown) => boolean}
 */
const tester = (pattern) => (text) => typeof text === "string" && pattern.test(text);

/** @type {AiHook} */
const helpers = {
  splitTopCommands(line, options) {
    if (typeof line !== "string") return [];
    const parts = [""];
    for (const [token] of line.matchAll(/'[^']*'?|"(?:\\[^]|[^"])*"?|&&|\|\||[^'"&|;\n]+|[^]/g)) {
      if (["&&", "||", ";", "\n"].includes(token) || (token === "|" && options?.splitPipe)) parts.push("");
      else parts[parts.length - 1] += token;
    }
    return parts;
  },
  flatten: (line) => (typeof line === "string" ? line.replace(/[\r\n]+/g, " ") : ""),
  isSearchPrefix: tester(/^\s*(grep|rg|find|cat|head|tail|sed|awk|echo|printf|git\s+(grep|status|diff|log|branch|show|rev-parse))\b/i),
  isGitCommit: tester(/^\s*git\s+commit\b/i),
  hasCmdSubstitution: tester(/\$\(|`[^`]+`/),
  hasWriteVector: tester(/>>?(?!>|\s*(&|\/dev\/null\b|nul\b))\s*\S|[|>]\s*(tee|out-file|set-content|add-content)\b/i),
};
