// Runs before every test file, so that no test or child of one can reach the real home folder.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll } from "vitest";
import { withoutSandbox } from "./sandbox.js";

const inherited = /^(CLAUDE|ANTHROPIC|TASKS?_|XDG_|GIT_|CODEX_|PG|NO_COLOR|FORCE_COLOR|NODE_EXTRA)/;
for (const name of Object.keys(process.env)) {
  if (inherited.test(name)) delete process.env[name];
}

Object.assign(process.env, withoutSandbox);

const home = mkdtempSync(path.join(tmpdir(), "tasks-home-"));
process.env.HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
