import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc knows the globals of the browser and of Node.js, and reports any other name.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["**/*.js"], languageOptions: { sourceType: "script" } },
];
