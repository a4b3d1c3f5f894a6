// Paths are from the repository's root, where `npm run lint` runs eslint.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",

      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["io/write/timeline/page/*.js"],
    languageOptions: { globals: globals.browser },
    // A name from a trace must never be parsed as markup.
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  { files: ["test/browser/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
