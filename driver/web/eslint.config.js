// The rules for all of the repository's script. `npm run lint` runs it from the repository's root.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.recommendedTypeChecked, {
  languageOptions: { parserOptions: { project: "tsconfig.json", tsconfigRootDir: import.meta.dirname } },
  rules: {
    // tsc knows the globals of the browser and of Node.js, and reports any other name.
    "no-undef": "off",
    eqeqeq: "error",
    "prefer-const": "error",
    "no-var": "error",
    "@typescript-eslint/no-floating-promises": [
      "error",
      {
        allowForKnownSafeCalls: [
          { from: "package", package: "node:test", name: ["test", "describe", "it", "suite"] },
        ],
      },
    ],
  },
});
