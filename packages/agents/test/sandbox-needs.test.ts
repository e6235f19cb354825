import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { getSandboxNeeds } from "../src/index.js";

function homeWith(name: string, text: string) {
  const HOME = mkdtempSync(path.join(tmpdir(), "home-"));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  mkdirSync(path.dirname(path.join(HOME, name)), { recursive: true });
  writeFileSync(path.join(HOME, name), text);
  return { HOME };
}

test.for([
  ['{ "env": { "CLAUDE_CODE_USE_BEDROCK": "1" } }', undefined, true],
  ['{ "env": { "CLAUDE_CODE_USE_BEDROCK": "0" } }', "1", false],
  ["not JSON", "1", true],
] as const)("Claude Code's settings %s decide whether it gets the cloud's login", (row) => {
  const [settings, CLAUDE_CODE_USE_BEDROCK, isOpen] = row;
  const env = { ...homeWith(".claude/settings.json", settings), CLAUDE_CODE_USE_BEDROCK };
  const needs = getSandboxNeeds({ protocol: "claude" }, env);
  expect([needs.read.includes("~/.aws"), needs.env.includes("AWS_*")]).toEqual([isOpen, isOpen]);
});

test("Gemini CLI gets its own key from ~/.env, and nothing else of that file", () => {
  const others = "GH_TOKEN=forge\nGOOGLE_CLIENT_SECRET=cloud\nGOOGLE_OAUTH_ACCESS_TOKEN=cloud";
  const env = homeWith(".env", `GEMINI_API_KEY="own"\n${others}\nGEMINI_MODEL=saved\n`);
  const { setEnv, read } = getSandboxNeeds({ protocol: "gemini" }, { ...env, GEMINI_MODEL: "set" });
  expect(setEnv).toEqual({ GEMINI_API_KEY: "own", GEMINI_SANDBOX: "false" });
  expect(read.join()).not.toContain(".env");
});

test("the commands in Codex's TOML settings are found too", () => {
  const env = homeWith(".codex/config.toml", `command = "~/a.sh"\n[b]\ncommand='~/b.sh'\n`);
  expect(getSandboxNeeds({ protocol: "codex" }, env).commands).toEqual(["~/a.sh", "~/b.sh"]);
});

test("a .env that Gemini CLI could have written in the sandbox opens nothing", () => {
  const text = "GOOGLE_CLOUD_PROJECT=p\nGOOGLE_APPLICATION_CREDENTIALS=~/key.json\n";
  const env = homeWith(".gemini/.env", text);
  expect(getSandboxNeeds({ protocol: "gemini" }, env).read).toContain("~/key.json");
  // Now no empty file is made in its place, so the name is free.
  writeFileSync(path.join(env.HOME, ".env"), "");
  expect(getSandboxNeeds({ protocol: "gemini" }, env).read).toEqual(["~/.agents"]);
});
