// `npm run lint` runs this from the repository's root, so that it reaches the server's scripts too.
import eslint from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

const typed = ["**/*.ts", "**/*.tsx"];

export default [
  { ignores: ["**/dist/", "clients/typescript/src/schema.ts"] },
  eslint.configs.recommended,
  { files: ["**/static/**", "examples/**"], languageOptions: { globals: globals.browser } },
  { files: ["clients/**", "examples/*/*.js"], languageOptions: { globals: globals.node } },
  ...typescript.configs.strict.map((config) => ({ ...config, files: typed })),
  {
    files: ["clients/react/**", "examples/react/**"],
    plugins: { "react-hooks": hooks },
    rules: { "react-hooks/rules-of-hooks": "error", "react-hooks/exhaustive-deps": "error" },
  },
];
