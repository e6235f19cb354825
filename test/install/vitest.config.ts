import { defineConfig } from "vitest/config";

// These checks download from npm, so they are apart from `npm test`.
export default defineConfig({
  test: {
    include: ["*.check.ts"],
    globalSetup: "registry.ts",
    testTimeout: 300_000,
    maxConcurrency: 2,
    maxWorkers: 2,
  },
});
