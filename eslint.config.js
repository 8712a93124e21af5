import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const BROWSER = "crates/planrail-board/assets/**";

export default defineConfig(
  globalIgnores(["target/", ".cache/"]),
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-unused-vars": ["error", { ignoreRestSiblings: true, ignoreUsingDeclarations: true }],
      "no-var": "error",
      "prefer-const": ["error", { ignoreReadBeforeAssign: true }],
    },
  },
  { ignores: [BROWSER], languageOptions: { globals: globals.nodeBuiltin } },
  // Tests and benchmarks of the board hand functions to the page, so they use both sets of globals.
  { files: [BROWSER, "e2e/board/**", "e2e/rigs/board/**", "bench/**"], languageOptions: { globals: globals.browser } },
);
