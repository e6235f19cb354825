import { configDefaults, defineConfig } from "vitest/config";

/** Those that kill a process at every step, or drive real agent clients. */
const longTests = [
  "**/test/**/*real-*.test.ts",
  "packages/core/test/crash-points.test.ts",
  "packages/worker/test/{crashes,model,night}.test.ts",
  "examples/github/*.test.ts",
  "test/claude-code/*.test.ts",
];

const allTests = ["{packages,apps}/*/test/**/*.test.ts", "{test,examples}/**/*.test.ts"];

export default defineConfig({
  test: {
    setupFiles: ["test/support/src/isolate.ts"],
    // Tests wait on events, so a generous limit costs nothing and spares a loaded machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: {
          name: "quick",
          include: allTests,
          exclude: [...configDefaults.exclude, ...longTests],
        },
      },
      { extends: true, test: { name: "long", include: longTests } },
    ],
  },
});
