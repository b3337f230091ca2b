// CommonJS, so that NODE_PATH can say where .ci/run installed the packages.
const js = require("@eslint/js");

module.exports = [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "always", { null: "ignore" }], "no-var": "error" } },
  {
    files: ["plugins/javascript/prelude/*.js"],
    languageOptions: { sourceType: "script", globals: { host: "readonly" } },
  },
  {
    files: ["examples/javascript/*.js", "host/manage/templates/*.js"],
    languageOptions: { globals: { aiHook: "readonly", console: "readonly" } },
  },
  { files: ["xtask/packaging/*.cjs"], languageOptions: { globals: { console: "readonly", process: "readonly" } } },
  {
    files: ["host/agents/plugins/*.js"],
    languageOptions: { globals: { Buffer: "readonly", process: "readonly", setTimeout: "readonly" } },
  },
];
