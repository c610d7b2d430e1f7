// SPDX-License-Identifier: MIT OR Apache-2.0

import js from "@eslint/js";
import globals from "globals";

const PAGE = "user/stbread/page/**";
const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  { ignores: ["target/", "build/", "fuzz/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: [PAGE], languageOptions: { globals: globals.node } },
  // Browser tests pass functions to the page.
  {
    files: [PAGE, "user/stbread/tests/**", "tools/**"],
    languageOptions: { globals: globals.browser },
  },
  {
    files: [PAGE],
    rules: {
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Text from a log must stay text." })),
      ],
    },
  },
];
