// `tsc` finds unknown names and wrong types. These rules are for what it lets pass.

const MARKUP = /HTML(Unsafe)?$|^(createContextualFragment|parseFromString|srcdoc)$/;
const message = "Users' text must stay text: build elements with ui/dom.js.";

export default [
  {
    linterOptions: { noInlineConfig: true },
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${MARKUP}]`, message },
        { selector: `Literal[value=${MARKUP}]`, message },
      ],
      "no-restricted-properties": [
        "error",
        { object: "document", property: "write", message },
        { object: "document", property: "writeln", message },
      ],
      "no-restricted-globals": ["error", { name: "localStorage", message: "A token must not outlive its tab." }],
      "max-lines": ["error", 250],
      "max-len": ["error", 120],
      "array-callback-return": "error",
      eqeqeq: "error",
      "no-console": "error",
      "no-duplicate-imports": "error",
      "no-empty": "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-script-url": "error",
      "no-self-compare": "error",
      "no-shadow": "error",
      "no-unreachable": "error",
      "no-unsafe-optional-chaining": "error",
      "no-unused-private-class-members": "error",
      "no-unused-vars": "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
];
