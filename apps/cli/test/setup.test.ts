import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parse as parseToml } from "@decimalturn/toml-patch";
import { missingForAgents, runWithAgents } from "@tasks/test-support/agents";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { parseToValue } from "jsonc-morph";
import { describe, expect, onTestFinished, test } from "vitest";
import { bin, program } from "./program.js";

function scene(env = {}) {
  const tasks = program({ env: { TASKS_LIST: undefined, ...env } });
  const { home, cwd } = tasks;
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  git("init", "-q", "--template=");
  const files = {
    codex: path.join(home, ".codex/config.toml"),
    gemini: path.join(home, ".gemini/settings.json"),
    opencode: path.join(home, ".config/opencode/opencode.json"),
    cursor: path.join(cwd, ".cursor/mcp.json"),
    "claude-code": path.join(home, ".claude.json"),
    local: path.join(cwd, ".claude/settings.local.json"),
    shared: path.join(cwd, ".claude/settings.json"),
  };
  const read = (name) => fs.readFileSync(files[name], "utf8");
  const entry = (client) => {
    if (client === "codex") return parseToml(read(client)).mcp_servers.tasks;
    const config = (client === "claude-code" ? JSON.parse : parseToValue)(read(client).trim());
    if (client === "opencode") {
      const [command, ...args] = config.mcp.tasks.command;
      return { ...config.mcp.tasks, command, args };
    }
    return (config.projects?.[cwd] ?? config).mcpServers.tasks;
  };
  const everything = () =>
    [home, cwd].flatMap((root) =>
      fs.readdirSync(root, { recursive: true }).map((name) => {
        const file = path.join(root, name);
        return [name, fs.statSync(file).isFile() && fs.readFileSync(file, "latin1")];
      }),
    );
  const setup = (...words) => tasks.json(["setup", ...words]);
  const subjects = async (own?) => (await tasks.json(["list"], own)).tasks.map((t) => t.subject);
  return { ...tasks, git, files, read, entry, everything, setup, subjects };
}

function put(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const isData = typeof content === "object" && !Buffer.isBuffer(content);
  fs.writeFileSync(file, isData ? `${JSON.stringify(content, null, 2)}\n` : content);
}

const configs = {
  codex:
    '\ufeffmodel = "o" # mine\r\nbig = 9007199254740993\r\n\r\n# The docs\r\n' +
    "[mcp_servers.docs]\r\ncommand = 'docs'\r\n\r\n[tui]\r\nscale = 1.0\r\n",
  gemini:
    '{\n\t// Mine\n\t"ui": {"theme": "x"}, /* here */\n\t"mcpServers": {\n' +
    '\t\t"docs": {"command": "docs", "args": [1,2]} // last\n\t}\n}\n',
  opencode: '{\n  // Mine\n  "mcp": {\n    "docs": { "type": "remote", "url": "u" }\n  }\n}\n',
  cursor: '\ufeff{\r\n    "mcpServers": {\r\n        "docs": { "url": "u" },\r\n    },\r\n}',
  "claude-code":
    '{\n  "id": 12345678901234567890,\n  "cut": "\\ud83d",\n  "projects": {\n    "/other": {}\n  }\n}',
};

describe.each(Object.entries(configs))("%s", (client, config) => {
  test("the registered command serves the project's list, with nothing on its PATH", async () => {
    const { setup, entry, run, home, cwd, git } = scene();
    await run(["add", "From the terminal"]);
    expect(await setup(client)).toMatchObject({ exit: 0 });

    const { command, args } = entry(client);
    const clientInfo = { name: "test", version: "1" };
    const input = [
      ["initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }],
      ["tools/call", { name: "TaskList", arguments: {} }],
    ].map(([method, params], id) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    const options = { cwd: client === "cursor" ? home : cwd, env: { HOME: home, PATH: "" } };
    const server = spawn(command, args, options);
    onTestFinished(() => void server.kill());
    let replies = "";
    server.stdout.on("data", (data) => {
      replies += data;
    });
    server.stdin.write(input.join(""));
    await expect.poll(() => replies).toContain("From the terminal");
    expect(git("status", "--porcelain")).toBe("");
  });

  test("the rest of the file stays, a repeat changes nothing, and removal restores it", async () => {
    const { setup, files, read, entry, everything, home } = scene();
    const real = path.join(home, "dotfiles/config");
    put(real, config);
    fs.chmodSync(real, 0o640);
    fs.mkdirSync(path.dirname(files[client]), { recursive: true });
    fs.symlinkSync(real, files[client]);

    const untouched = everything();
    expect((await setup(client, "--dry-run")).files[0].action).toBe("changed");
    expect(everything()).toEqual(untouched);

    await setup(client);
    expect(entry(client).args).toContain("mcp");
    expect(/[^\r]\n/.test(read(client))).toBe(!config.includes("\r\n"));
    expect(fs.readlinkSync(files[client])).toBe(real);
    expect(fs.statSync(real).mode & 0o777).toBe(0o640);

    const once = everything();
    await setup(client);
    expect(everything()).toEqual(once);

    await setup(client, "--remove");
    expect(read(client)).toBe(config);
  });

  test("a database URL is written nowhere", async () => {
    const { setup, entry, everything } = scene();
    const outcome = await setup(client, "--database-url", "postgres://me:hunter2@db.invalid/x");
    expect(JSON.stringify([outcome, everything()])).not.toContain("hunter2");
    expect(JSON.stringify(entry(client))).toContain("TASKS_DATABASE_URL");
  });

  test("removal creates nothing", async () => {
    const { setup, everything } = scene();
    const before = everything();
    expect(await setup(client, "--remove")).toMatchObject({ exit: 0 });
    expect(everything()).toEqual(before);
  });
});

test.each([
  ["codex", "codex", 'a = 1\ntoken = "hunter2\n', "line 2"],
  ["codex", "codex", "mcp_servers = 3\n", '"mcp_servers" is not an object'],
  ["gemini", "gemini", '{\n"a": 1 "b": 2}', "line 2"],
  ["gemini", "gemini", Buffer.from('{"name": "Zoë"}', "latin1"), "UTF-8"],
  ["gemini", "gemini", '{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}}', "twice"],
  ["cursor", "cursor", "[]", "does not hold an object"],
  ["cursor", "cursor", '{"mcpServers": {"tasks": {"command": "gtasks"}}}', "another server"],
  ["claude-code", "claude-code", '{"projects": ', "line 1"],
  ["claude-code", "local", "{ // Claude Code ignores such a file\n}", "without comments"],
  ["claude-code", "local", '{"hooks": {"SessionStart": {}}}', "not a list"],
  ["claude-code", "shared", "{", "line 1"],
])(
  "%s: a bad %s config is refused, and no file changes (%#)",
  async (client, name, text, cause) => {
    const { setup, files, everything } = scene();
    put(files[name], text);
    const before = everything();
    const { error, exit } = await setup(client);
    expect({ code: error?.code, exit }).toEqual({ code: "invalid_config", exit: 1 });
    expect(error.message).toContain(files[name]);
    expect(error.message).toContain(cause);
    expect(error.message).not.toContain("hunter2");
    expect(everything()).toEqual(before);
  },
);

test("when one file cannot be written, neither is the other", async () => {
  const { setup, files, home } = scene();
  fs.symlinkSync(path.join(home, "missing/folder"), path.dirname(files.local));
  expect((await setup("claude-code")).error.code).toBe("storage_failed");
  expect(fs.readdirSync(home).sort()).toEqual([".claude", ".tasks"]);
});

test.each([
  '[mcp_servers.tasks]\ncommand = "tasks" # by hand\nargs = ["mcp", "--list", "a", "--allow-run"]\nenabled = true\n',
  'mcp_servers = { tasks = { command = "tasks-mcp", args = ["--list=a", "--allow-run"], enabled = true } } # by hand\n',
])("an entry of ours is renewed, and keeps what the user added: %j", async (config) => {
  const { setup, files, read, entry } = scene();
  put(files.codex, config);
  await setup("codex", "--list", "b");
  expect(entry("codex")).toMatchObject({
    command: process.execPath,
    args: [bin, "mcp", "--list", "b", "--allow-run"],
    enabled: true,
  });
  expect(read("codex")).toContain("# by hand");
});

test("servers in an inline table stay in one", async () => {
  const { setup, files, read } = scene();
  put(files.codex, "mcp_servers = { docs = { command = 'docs' } }\n");
  await setup("codex");
  expect(read("codex")).toMatch(/^mcp_servers = \{ docs = .*, tasks = .*\}\n$/);
});

test("each client's own variable moves its config", async () => {
  const moved = scratchFolder();
  const { setup } = scene({ CODEX_HOME: moved, GEMINI_CLI_HOME: moved, CLAUDE_CONFIG_DIR: moved });
  for (const client of ["codex", "gemini", "claude-code"]) await setup(client);
  expect(fs.readdirSync(moved).sort()).toEqual([".claude.json", ".gemini", "config.toml", "tasks"]);
});

test("OpenCode's config is the .jsonc file if there is one, unless the other has our entry", async () => {
  const { setup, files } = scene();
  const getPath = async (...flags) => (await setup("opencode", ...flags)).files[0].path;
  put(`${files.opencode}c`, "{}");
  expect(await getPath("--dry-run")).toBe(`${files.opencode}c`);
  put(files.opencode, { mcp: { tasks: { type: "local", command: ["tasks", "mcp"] } } });
  expect(await getPath()).toBe(files.opencode);
});

test.for([
  ["claude-code", "--allowedTools mcp__tasks", "claude -p Go --allowedTools mcp__tasks"],
  [
    "codex",
    'default_tools_approval_mode = "approve"',
    `echo 'default_tools_approval_mode = "approve"' >> ~/.codex/config.toml && codex exec Go`,
  ],
  [
    "gemini",
    '"trust": true',
    `sed -i 's/"command":/"trust": true, &/' ~/.gemini/settings.json && gemini -p Go`,
  ],
  ["opencode", "its own list", "opencode run Go"],
])(
  "the real %s reads and changes the list once setup's advice is followed",
  async ([client, advice, start], context) => {
    skipIfMissing(context, missingForAgents());
    const script = `git init -q && node ${bin} add First && node ${bin} setup ${client} && ${start} && node ${bin} list`;
    const steps = [
      { mcp: "TaskList" },
      { mcp: "TaskCreate", input: { subject: "From the agent", description: "d" } },
    ];
    const { stdout, conversations } = await runWithAgents(["sh", "-c", script], {
      scripts: [{ steps }],
    });
    expect(stdout).toContain(advice);
    expect(conversations[0].results[0].text).toContain("First");
    expect(stdout).toMatch(/ready +From the agent/);
  },
);

test("the tasks command can change the list from Codex's sandbox only as setup advises", async (context) => {
  skipIfMissing(context, missingForAgents("codex"));
  // The sandbox can write under the temporary folders, where this test's home is.
  const codex = "codex exec -s workspace-write -c sandbox_workspace_write.exclude_slash_tmp=true";
  const script = `git init -q && node ${bin} add First && node ${bin} setup codex && ${codex} Go && ${codex} --add-dir ~/.tasks Go`;
  const { stdout, conversations, home } = await runWithAgents(["sh", "-c", script], {
    scripts: [{ steps: [{ run: `node ${bin} add Second` }] }],
  });
  expect(stdout).toContain(`--add-dir ${home}/.tasks`);
  expect(conversations.map(({ results }) => results[0].text.includes("#2"))).toEqual([false, true]);
});

describe("Claude Code", () => {
  const inClient = (list) => ({ env: { CLAUDE_CODE_TASK_LIST_ID: list } });

  test("the user's hooks and settings stay through setup and removal", async () => {
    const { setup, files, read } = scene();
    const own = { matcher: "startup", hooks: [{ type: "command", command: "echo hello" }] };
    put(files.local, { env: { A: "1" }, hooks: { SessionStart: [own] } });
    const before = read("local");
    const { list } = await setup("claude-code");
    expect(JSON.parse(read("local"))).toMatchObject({
      env: { A: "1", CLAUDE_CODE_TASK_LIST_ID: list.name },
      hooks: { SessionStart: [own, {}] },
    });
    await setup("claude-code", "--remove");
    expect(read("local")).toBe(before);
  });

  test("removal deletes the settings that setup made, or keeps them out of git", async () => {
    const { setup, files, read, git } = scene();
    await setup("claude-code");
    await setup("claude-code", "--remove");
    expect(git("status", "--porcelain", "--ignored")).toBe("");

    await setup("claude-code");
    put(files.local, { ...JSON.parse(read("local")), model: "mine" });
    await setup("claude-code", "--remove");
    expect(JSON.parse(read("local"))).toEqual({ model: "mine" });
    expect(git("status", "--porcelain")).toBe("");
  });

  test.each(["local", "shared"])("a list named in the %s settings is adopted", async (name) => {
    const { setup, files, read, run, home, subjects } = scene();
    put(files[name], { env: { CLAUDE_CODE_TASK_LIST_ID: "team/a" } });
    const before = read(name);
    const theirs = path.join(home, ".claude/tasks/team-a");
    put(path.join(theirs, "1.json"), { id: "1", subject: "Theirs", status: "pending" });
    await run(["add", "Ours"]);

    await setup("claude-code");
    expect(fs.lstatSync(theirs).isSymbolicLink()).toBe(true);
    await run(["add", "Later"]);
    expect(await subjects()).toEqual(["Ours", "Theirs", "Later"]);
    expect(await subjects(inClient("team/a"))).toEqual(["Ours", "Theirs", "Later"]);

    await setup("claude-code", "--remove");
    expect(read(name)).toBe(before);
    expect(await subjects()).toHaveLength(3);
  });

  test("a named list and data folder reach the client through the link alone", async () => {
    const dir = scratchFolder();
    const { setup, read, run, subjects } = scene();
    await setup("claude-code", "--list", "plan", "--dir", dir);
    await run(["add", "Elsewhere", "--dir", dir]);
    expect(JSON.parse(read("local")).env).toEqual({
      CLAUDE_CODE_TASK_LIST_ID: "plan",
      TASKS_SETUP_PATH: expect.any(String),
    });
    expect(await subjects(inClient("plan"))).toEqual(["Elsewhere"]);
  });

  test("hooks run from any install path, follow a move, and are silent once it is gone", async () => {
    const { setup, read, home, cwd, env } = scene();
    await setup("claude-code");
    const installed = path.join(home, "it's $(touch x)/dist");
    fs.cpSync(path.dirname(bin), installed, { recursive: true });
    const link = path.join(home, "tasks");
    fs.symlinkSync(path.join(installed, "bin.js"), link);
    execFileSync(link, ["setup", "claude-code"], { cwd, env });

    const groups = JSON.parse(read("local")).hooks.SessionStart;
    expect(groups).toHaveLength(1);
    const fire = (input) =>
      spawnSync("sh", ["-c", groups[0].hooks[0].command], { cwd, env, input, encoding: "utf8" });
    const start = '{"hook_event_name": "SessionStart"}';
    const silent = { status: 0, stdout: "", stderr: "" };
    expect(fire(start).stdout).toContain("additionalContext");
    expect(fire("not JSON")).toMatchObject(silent);
    fs.rmSync(installed, { recursive: true });
    expect(fire(start)).toMatchObject(silent);
    expect(fs.existsSync(path.join(cwd, "x"))).toBe(false);
  });
});
