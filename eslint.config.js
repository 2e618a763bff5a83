import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools/", "dist/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: ["clients/js/duovar.js", "clients/demo/**", "internal/**"], languageOptions: { globals: globals.node } },
  {
    files: ["clients/js/duovar.js", "clients/demo/**", "internal/**", "test/browser/**"],
    languageOptions: { globals: globals.browser },
  },
];
