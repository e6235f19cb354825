import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { runWithAgents, type Step } from "@tasks/test-support/agents";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect } from "vitest";
import { fixture } from "./setting.js";

export const mcpServers = {
  tasks: {
    command: process.execPath,
    args: [fixture("tasks-server.mjs")],
    env: { SHADE: "red {env:HOME}" },
    trusted: true,
    tools: ["TaskUpdate"],
  },
};

export function createProject(files: Record<string, string> = {}) {
  const cwd = scratchFolder();
  writeFiles(cwd, { "a.txt": "one\n", ...files });
  const commit = "git init -q && git add -A && git -c user.name=t -c user.email=t@t commit -qm a";
  execFileSync("sh", ["-c", commit], { cwd });
  return cwd;
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

export async function play(specs: object[], steps: Step[], options = {}) {
  const command = ["node", fixture("agent-host.mjs"), JSON.stringify(specs)];
  const outcome = await runWithAgents(command, {
    cwd: createProject(),
    scripts: [{ steps }],
    ...options,
  });
  expect(outcome.stderr).toBe("");
  const exists = (name: string) => existsSync(path.join(outcome.cwd, name));
  return { ...outcome, runs: JSON.parse(outcome.stdout), exists };
}
