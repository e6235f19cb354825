import { configDefaults, defineConfig } from "vitest/config";

const longTests = [
  // Crashes at every step, and random runs.
  "packages/core/test/crash-points.test.ts",
  "packages/git/test/workspace-reuse.test.ts",
  "packages/worker/test/{crashes,model,night,reducer}.test.ts",
  // Real agent clients.
  "{packages,apps}/*/test/*real-*.test.ts",
  "apps/cli/test/setup.test.ts",
  "test/claude-code/*.test.ts",
  // A browser.
  "apps/board/test/*.test.ts",
  "apps/cli/test/board.test.ts",
  // Postgres, and several machines.
  "packages/postgres/test/*.test.ts",
  "apps/cli/test/{*postgres,machines}.test.ts",
  "packages/worker/test/remote.test.ts",
  // gh and the stand-in for GitHub.
  "{packages/github/test,examples/github}/*.test.ts",
  "packages/worker/test/{issues,pull-requests}.test.ts",
  "apps/cli/test/{pr,work-github}.test.ts",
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
