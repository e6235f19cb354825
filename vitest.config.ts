import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{packages,apps}/*/test/**/*.test.ts", "{test,examples}/**/*.test.ts"],
    setupFiles: ["test/support/src/isolate.ts"],
    // Tests wait on events, so a generous limit costs nothing and spares a loaded machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    maxWorkers: 2,
  },
});
