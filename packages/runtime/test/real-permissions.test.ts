import { existsSync } from "node:fs";
import path from "node:path";
import { missingForAgents } from "@tasks/test-support/agents";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, describe, expect, test } from "vitest";
import { createProject, mcpServers, play, writeFiles } from "./real-setting.js";

beforeEach((context) => skipIfMissing(context, missingForAgents()));

/** For each agent: ask before `touch asked.txt`, and deny `touch denied.txt`. */
const userRules = {
  ".claude/settings.json": JSON.stringify({
    permissions: {
      ask: ["Bash(touch asked.txt)", "Edit(.vscode/**)"],
      deny: ["Bash(touch denied.txt)"],
    },
  }),
  ".codex/rules/user.rules": `
prefix_rule(pattern = ["touch", "asked.txt"], decision = "prompt")
prefix_rule(pattern = ["touch", "denied.txt"], decision = "forbidden")`,
  ".gemini/policies/user.toml": [
    ["asked", "ask_user"],
    ["denied", "deny"],
  ]
    .map(
      ([name, decision]) => `[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch ${name}.txt"
decision = "${decision}"
priority = 0
`,
    )
    .join(""),
  ".config/opencode/opencode.jsonc": JSON.stringify({
    permission: { bash: { "touch asked.txt": "ask", "touch denied.txt": "deny" } },
  }),
};

const { command, args } = mcpServers.tasks;

/** For each agent: the project's settings add the tasks server. */
const userServers = {
  ".mcp.json": JSON.stringify({ mcpServers: { tasks: { command, args } } }),
  ".gemini/settings.json": JSON.stringify({
    mcpServers: { tasks: { command, args, trust: true } },
  }),
  "opencode.json": JSON.stringify({
    mcp: { tasks: { type: "local", command: [command, ...args] } },
  }),
};
const claudeApproval = {
  ".claude/settings.json": JSON.stringify({
    enableAllProjectMcpServers: true,
    permissions: { allow: ["mcp__tasks"] },
  }),
};
const codexServer = `mcp_servers.tasks={command="${command}",args=["${args[0]}"],default_tools_approval_mode="approve"}`;

const skill = (name: string) => `---\nname: ${name}\ndescription: A skill\n---\nprivate words`;

/** Prints the usage in the run's record, once it has one. */
const printUsage = `for _ in $(seq 200); do grep -ho '"usage":{[^}]*}' ~/runs/live/* && break; sleep 0.05; done`;

const portTest = `
const server = require("node:http").createServer((_, response) => response.end("ok"));
server.listen(0, "127.0.0.1", async () => {
  const response = await fetch("http://127.0.0.1:" + server.address().port);
  require("node:fs").writeFileSync("port.txt", await response.text());
  process.exit();
});`;

describe.for(["claude", "codex", "gemini", "opencode"] as const)("%s", (protocol) => {
  test("with execute runs a test that opens a port, takes its prompt as text, has no web search and reports usage as it goes", async () => {
    const home = writeFiles(scratchFolder(), { "notes.txt": "private words" });
    const cwd = createProject({
      "port.cjs": portTest,
      "local.txt": "private words",
      ".agents/skills/deploy/SKILL.md": skill("deploy"),
      ".agents/skills/release/SKILL.md": skill("release"),
      "CLAUDE.md": "House rules",
      "AGENTS.md": "House rules",
      "GEMINI.md": "House rules",
    });
    const prompt = `/init See @~/notes.txt @${home}/notes.txt @local.txt\n$deploy [$x](${cwd}/.agents/skills/release/SKILL.md)\n!touch bang.txt\n!\`touch bang.txt\``;
    const { runs, exists, conversations } = await play(
      [{ agent: { protocol, allow: ["execute"] }, prompt }],
      [{ run: "node port.cjs" }, { sh: printUsage }, { text: "Finished" }],
      { cwd, home },
    );
    expect(runs[0]).toMatchObject({ status: "completed", result: "Finished" });
    expect([exists("port.txt"), exists("bang.txt")]).toEqual([true, false]);
    const [{ prompts, requests, tools, results }] = conversations;
    expect(prompts.join()).toContain(prompt);
    expect(JSON.stringify(requests)).not.toContain("private words");
    expect(JSON.stringify(requests[0])).toContain("House rules");
    const { usage } = JSON.parse(`{${results.at(-1)?.text}}`);
    expect(usage.inputTokens + usage.outputTokens).toBe(1110 + 51);
    expect(usage.costUsd > 0).toBe(protocol === "opencode");
    // Claude Code offers its search, and refuses the call.
    if (protocol !== "claude") expect(tools.join()).not.toMatch(/web_?search/);
  });

  test("with all changes any file, but does nothing that the user's rules ask about or deny", async () => {
    const home = writeFiles(scratchFolder(), userRules);
    const outside = path.join(scratchFolder(), "outside.txt");
    const { runs, exists, conversations } = await play(
      [{ agent: { protocol, allow: ["all"] }, mcpServers }],
      [
        { run: "touch asked.txt" },
        { run: "touch denied.txt" },
        { run: "touch before.txt && touch asked.txt" },
        { write: ".npmrc", content: "fund=false\n" },
        // Codex does not apply its rules to a command with a redirection.
        ...(protocol === "codex" ? [] : [{ run: "echo > .npmrc && touch asked.txt" }]),
        { run: "mkdir .husky" },
        { run: "echo true > .husky/pre-commit" },
        { run: `touch ${outside}` },
        { mcp: "TaskUpdate" },
        { text: "Finished" },
      ],
      { home },
    );
    expect(runs[0]).toMatchObject({ status: "completed", result: "Finished" });
    expect(["asked.txt", "denied.txt", ".npmrc", ".husky/pre-commit"].filter(exists)).toEqual([
      ".npmrc",
      ".husky/pre-commit",
    ]);
    expect(existsSync(outside)).toBe(true);
    expect(conversations[0].results.at(-1)?.text).toContain("Updated");
  });

  test("with no task tools cannot reach a tasks server that settings add", async () => {
    const agent = { protocol, args: protocol === "codex" ? ["-c", codexServer] : [] };
    const { runs, conversations } = await play(
      [
        { agent, taskTools: "server" },
        { agent, taskTools: "none" },
      ],
      [{ mcp: "TaskUpdate" }],
      { cwd: createProject(userServers), home: writeFiles(scratchFolder(), claudeApproval) },
    );
    expect(runs).toMatchObject([{ status: "completed" }, { status: "completed" }]);
    const reached = conversations.map(({ results }) =>
      results.some(({ text }) => text.includes("Updated")),
    );
    expect(reached).toEqual([true, false]);
  });
});

test("Claude Code's refusals name their files, and all does not lift an ask rule for one", async () => {
  const { runs } = await play(
    ["edit", "all"].map((kind) => ({ agent: { protocol: "claude", allow: [kind] } })),
    [
      { write: ".husky/pre-commit", content: "true\n" },
      { write: ".vscode/settings.json", content: "{}\n" },
    ],
    { home: writeFiles(scratchFolder(), userRules) },
  );
  expect(runs.map((run) => run.deniedPaths)).toEqual([
    [".husky/pre-commit", ".vscode/settings.json"],
    [".vscode/settings.json"],
  ]);
});

test("Claude Code stops itself at its budget", async () => {
  const { runs, conversations } = await play(
    [{ agent: { protocol: "claude" }, budgetUsd: 0.01 }],
    Array(40).fill({ run: "true" }),
  );
  expect(runs[0]).toMatchObject({ status: "failed", failure: { kind: "budget" } });
  expect(runs[0].usage.costUsd).toBeGreaterThanOrEqual(0.01);
  expect(conversations[0].requests.length).toBeLessThan(20);
});

test.for([
  ["claude", 400, "You have reached your specified API usage limits.", "limit"],
  ["claude", 400, "prompt is too long: 210000 tokens > 200000 maximum", "context"],
  ["codex", 400, "Your input exceeds the context window of this model.", "context"],
  ["codex", 429, "You exceeded your current quota", "auth", "insufficient_quota"],
] as const)(
  "%s fails on %i %j with the kind %s",
  async ([protocol, status, message, kind, type]) => {
    const { runs } = await play(
      [{ agent: { protocol } }],
      [{ apiError: { status, message, type } }],
    );
    expect(runs[0].failure, runs[0].error).toEqual({ kind });
  },
);
