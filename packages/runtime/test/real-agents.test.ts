import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { missingForAgents } from "@tasks/test-support/agents";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, describe, expect, test } from "vitest";
import { agentPresets } from "../src/index.js";
import { createProject, mcpServers, play, writeFiles } from "./real-setting.js";

beforeEach((context) => skipIfMissing(context, missingForAgents()));

const countTokens = (...usages: { inputTokens: number; outputTokens: number }[]) =>
  usages.reduce((sum, usage) => sum + usage.inputTokens + usage.outputTokens, 0);

describe.for(["claude", "codex", "gemini", "opencode"] as const)("the %s preset", (protocol) => {
  test("stops at a limit, resumes after it, and reports the usage that was served", async () => {
    const agent = { protocol, allow: ["edit"] };
    const resetsAt = (Math.floor(Date.now() / 1000) + 3600) * 1000;
    const { runs, served, conversations, exists } = await play(
      [
        { agent, mcpServers },
        { agent, mcpServers, resume: true, prompt: "Go on" },
      ],
      [
        { write: "new.txt", content: "new\n" },
        { apiError: { status: 429, message: "Limit", resetsAt }, untilNextPrompt: true },
        { mcp: "TaskUpdate" },
        { text: "Finished" },
      ],
      { env: { CLAUDE_CODE_OAUTH_TOKEN: "subscription" } },
    );
    const [limited, resumed] = runs;
    expect(limited).toMatchObject({ status: "failed", failure: { kind: "limit" } });
    if (protocol === "claude" || protocol === "codex")
      expect(limited.failure.resetsAt).toBe(resetsAt);
    expect(resumed).toMatchObject({
      status: "completed",
      result: "Finished",
      sessionId: limited.sessionId,
    });
    expect(resumed.output).not.toContain("new.txt");
    expect(exists("new.txt")).toBe(true);
    expect(conversations).toMatchObject([{ prompts: ["Do the work", "Go on"] }]);
    expect(conversations[0].results.at(-1)?.text).toContain("Updated with red {env:HOME}");
    expect(countTokens(limited.usage)).toBe(1110 + 51);
    expect(countTokens(limited.usage, resumed.usage)).toBe(countTokens(served));
    expect(resumed.usage.outputTokens).toBe(served.outputTokens - 51);
    expect(resumed.usage.costUsd > 0).toBe(agentPresets[protocol].reportsCost);
  });

  test("changes nothing without allow, even if the user's settings would let it", async () => {
    const home = writeFiles(scratchFolder(), {
      ".claude/settings.json":
        '{"permissions": {"defaultMode": "acceptEdits", "allow": ["Write"]}}',
    });
    const { runs, exists } = await play(
      [{ agent: { protocol } }],
      [{ write: "new.txt", content: "new\n" }, { run: "touch run.txt" }, { text: "Could not" }],
      { home },
    );
    expect(runs[0]).toMatchObject({ editDenied: true });
    expect([exists("new.txt"), exists("run.txt")]).toEqual([false, false]);
  });

  test("asks for a new session when the old one is gone, and runs commands when allowed", async () => {
    const model =
      { opencode: "anthropic/claude-haiku-4-5", gemini: "gemini-2.5-flash-lite" }[
        protocol as string
      ] ?? "small-model";
    const agent = { protocol, allow: ["execute"], model };
    const { runs, exists, conversations } = await play(
      [{ agent, resume: "0199aaaa-0000-7000-8000-000000000000" }, { agent }],
      [{ run: "touch run.txt" }, { apiError: { status: 401, message: "Bad key" } }],
    );
    expect(runs).toMatchObject([{ failure: { kind: "session" } }, { failure: { kind: "auth" } }]);
    expect(exists("run.txt")).toBe(true);
    expect(model).toContain(conversations[0].model);
  });
});

describe("over ACP", () => {
  test.for([
    ["codex-acp", { INITIAL_AGENT_MODE: "read-only" }],
    ["opencode acp", { OPENCODE_PERMISSION: '{"*": "ask"}' }],
  ] as const)("%s may call a trusted server's tool with no allow", async ([command, env]) => {
    const { runs, conversations } = await play(
      [{ agent: { protocol: "acp", command }, mcpServers, env }],
      [{ mcp: "TaskUpdate" }, { text: "Finished" }],
    );
    expect(runs[0]).toMatchObject({ status: "completed", result: "Finished" });
    expect(conversations[0].results.at(-1)?.text).toContain("Updated with red");
  });

  test("an API error that codex-acp reports as an ended turn fails the run", async () => {
    const agent = { protocol: "acp", command: "codex-acp" };
    const { runs } = await play(
      [
        { agent },
        { agent, resume: true, prompt: "Go on" },
        { agent, resume: true, prompt: "Again" },
      ],
      [
        { run: "true" },
        { apiError: { status: 429, message: "Slow down" }, untilNextPrompt: true },
        { apiError: { status: 500, message: "Broken" }, untilNextPrompt: true },
        { text: "Finished" },
      ],
    );
    expect(runs).toMatchObject([
      { status: "failed", failure: { kind: "limit" } },
      { status: "failed", failure: { kind: "outage" } },
      { status: "completed", result: "Finished" },
    ]);
  });
});

test("a hook that stops Claude Code fails the run", async () => {
  const hook = { type: "command", command: `echo '{"continue": false}'` };
  const settings = JSON.stringify({ hooks: { PostToolUse: [{ hooks: [hook] }] } });
  const { runs } = await play([{ agent: { protocol: "claude" } }], [{ run: "echo hi" }], {
    cwd: createProject({ ".claude/settings.json": settings }),
  });
  expect(runs[0]).toMatchObject({
    status: "failed",
    error: expect.stringContaining("hook_stopped"),
  });
});

test("an empty answer from Claude Code is not replaced by an earlier message", async () => {
  const { runs } = await play(
    [{ agent: { protocol: "claude" } }],
    [[{ text: "Looking" }, { run: "echo hi" }], { text: "" }, { text: "" }, { text: "" }],
  );
  expect(runs[0].result ?? "").toBe("");
});

test("an agent that is logged out says so", async () => {
  const env = { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "", GEMINI_API_KEY: "" };
  const specs = ["claude", "codex", "gemini"].map((protocol) => ({ agent: { protocol }, env }));
  const { runs } = await play(specs, []);
  expect(runs).toMatchObject(specs.map(() => ({ status: "failed", failure: { kind: "auth" } })));
});

test("OpenCode's unknown model is named", async () => {
  const { runs } = await play([{ agent: { protocol: "opencode", model: "anthropic/nope" } }], []);
  expect(runs[0]).toMatchObject({
    failure: { kind: "model" },
    error: expect.stringContaining("nope"),
  });
});

describe("a worktree is trusted only if its project is", () => {
  test("by Gemini CLI", async () => {
    const spec = { agent: { protocol: "gemini" }, mcpServers, worktree: true };
    const { runs, conversations } = await play(
      [spec, { ...spec, cwd: createProject() }],
      [{ mcp: "TaskUpdate" }],
    );
    expect(conversations).toMatchObject([
      { results: [{ text: expect.stringContaining("Updated") }] },
    ]);
    expect(runs[1]).toMatchObject({
      status: "failed",
      error: expect.stringContaining("does not trust"),
    });
  });

  test("by Codex, whose config file is left alone", async () => {
    const files = { ".codex/config.toml": 'model = "project-model"\n' };
    const [trusted, untrusted, workspace] = [1, 2, 3].map(() => createProject(files));
    const { home } = await play([], []);
    const config = path.join(home, ".codex/config.toml");
    const text = `${readFileSync(config, "utf8")}[projects."${trusted}"]\ntrust_level = "trusted"\n`;
    writeFileSync(config, text);
    const spec = { agent: { protocol: "codex", allow: ["execute"] }, cwd: workspace };
    const specs = [trusted, untrusted].map((projectRoot) => ({ ...spec, projectRoot }));
    const { conversations } = await play(specs, [], { home });
    expect(conversations.map(({ model }) => model)).toEqual(["project-model", "gpt-5.5"]);
    expect(readFileSync(config, "utf8")).toBe(text);
  });
});
