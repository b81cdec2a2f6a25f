// Beyond ordinary checks, this holds two architectural rules: the direction of imports between
// packages, and that only adapters touch the real clock and real randomness.

/** What each package may import, always through the other's entry file. */
const layers = {
  base: [],
  archive: ["base"],
  hcl: ["base"],
  template: ["base"],
  consul: ["base", "hcl"],
  vault: ["base"],
  model: ["base"],
  acl: ["base", "model"],
  api: ["base", "model", "acl"],
  jobspec: ["base", "hcl", "template", "model"],
  rpc: ["base", "model", "api"],
  raft: ["base", "rpc"],
  fsm: ["base", "model"],
  scheduler: ["base", "model", "fsm"],
  server: [
    "base",
    "archive",
    "consul",
    "vault",
    "model",
    "acl",
    "api",
    "jobspec",
    "rpc",
    "raft",
    "fsm",
    "scheduler",
  ],
  client: ["base", "template", "consul", "vault", "model", "acl", "api", "rpc"],
  agent: [
    "base",
    "archive",
    "hcl",
    "template",
    "consul",
    "vault",
    "model",
    "acl",
    "api",
    "jobspec",
    "rpc",
    "raft",
    "server",
    "client",
  ],
  sdk: ["base", "model", "api"],
  cli: ["base", "archive", "hcl", "template", "model", "jobspec", "agent", "sdk"],
  ui: ["base", "model", "acl", "sdk"],
  sim: [
    "base",
    "archive",
    "template",
    "consul",
    "vault",
    "model",
    "acl",
    "api",
    "rpc",
    "raft",
    "fsm",
    "server",
    "client",
  ],
};

const message = "Take time and randomness from a Clock and a Random, so that a seed replays exactly.";

const injectedWorld = {
  "no-restricted-globals": [
    "error",
    ...["setTimeout", "setInterval", "setImmediate", "performance", "crypto"].map((name) => ({
      name,
      message,
    })),
  ],
  "no-restricted-properties": [
    "error",
    { object: "Date", property: "now", message },
    { object: "Math", property: "random", message },
    { object: "AbortSignal", property: "timeout", message },
    { object: "process", property: "hrtime", message },
    { property: "randomUUID", message },
  ],
};

const annotated = {
  "typescript/explicit-function-return-type": ["error", { allowExpressions: true }],
  "typescript/no-explicit-any": "error",
  "typescript/no-non-null-assertion": "error",
  "typescript/no-unsafe-assignment": "error",
  "typescript/no-unsafe-return": "error",
  "typescript/no-unsafe-call": "error",
  "typescript/no-unsafe-member-access": "error",
  "typescript/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
  "no-console": "error",
};

const importsOf = ([name, allowed]) => ({
  files: [`packages/${name}/src/**`],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        paths: [
          { name: "node:crypto", importNames: ["randomUUID", "randomBytes", "randomInt"], message },
          { name: "node:timers", message },
          { name: "node:timers/promises", message },
        ],
        patterns: [
          {
            group: [
              "@drover/**",
              "**/src/**",
              "**/lib/**",
              ...allowed.flatMap((other) =>
                [
                  "",
                  "/testing",
                  "/simulation",
                  "/syntax",
                  "/templates",
                  "/sockaddr",
                  "/gateway",
                  "/browser",
                ].map((entry) => `!@drover/${other}${entry}`),
              ),
            ],
            message: `${name} may import only the entry files of: ${allowed.join(", ") || "no other package"}.`,
          },
        ],
      },
    ],
  },
});

const off = (rules) => Object.fromEntries(Object.keys(rules).map((rule) => [rule, "off"]));

export default {
  plugins: ["eslint", "typescript", "unicorn", "oxc", "import"],
  categories: { correctness: "error", suspicious: "error" },
  ignorePatterns: ["dist", "packages/*/lib", "packages/rpc/src/generated"],
  rules: {
    eqeqeq: ["error", "always", { null: "ignore" }],
    "prefer-const": "error",
    "no-var": "error",
    "import/no-cycle": "error",
    "no-underscore-dangle": "off",
    "unicorn/consistent-function-scoping": "off",
    "unicorn/no-array-sort": "off",
    "unicorn/no-array-reverse": "off",
    "unicorn/require-post-message-target-origin": "off",
    "typescript/no-unsafe-type-assertion": "off",
    "typescript/consistent-return": "off",
    "typescript/no-unsafe-enum-assignment": "off",
    "typescript/no-unsafe-class-instance-assignment": "off",
    "typescript/no-floating-promises": "error",
    "typescript/no-misused-promises": "error",
  },
  overrides: [
    { files: ["packages/*/src/**"], rules: { ...annotated, ...injectedWorld } },
    ...Object.entries(layers).map(importsOf),
    { files: ["packages/base/src/system/**"], rules: off(injectedWorld) },
    {
      files: ["**/*.test.ts", "**/*.suite.ts"],
      rules: { ...off(annotated), "typescript/await-thenable": "off" },
    },
  ],
};
