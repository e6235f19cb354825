import { appendFileSync, readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { agents, expectEachOnceAndInOrder, plan } from "./main-job.js";
import { root } from "./packages.js";
import { Project } from "./project.js";

// git clones the last commit, not the working tree.
const gitUrl = `git+${pathToFileURL(root)}`;

async function tasks(project: Project, ...words: string[]) {
  return JSON.parse(await project.run("tasks", ...words, "--json"));
}

async function workThroughPlan(project: Project): Promise<void> {
  const ids = new Map<string, string>();
  for (const [subject, blockers] of Object.entries(plan)) {
    const after =
      blockers.length > 0 ? ["--after", blockers.map((key) => ids.get(key)).join()] : [];
    ids.set(subject, (await tasks(project, "add", subject, ...after)).task.id);
  }
  const record = (line: string) =>
    appendFileSync(path.join(project.folder, "journal"), `${line}\n`);
  const nothingLeft = 3;
  const claim = (agent: string) =>
    tasks(project, "claim", "--as", agent, "--wait", "--timeout", "1s").then(
      ({ task }) => task,
      (error) => (error.code === nothingLeft ? undefined : Promise.reject(error)),
    );
  await Promise.all(
    agents.map(async (agent) => {
      for (let task = await claim(agent); task; task = await claim(agent)) {
        record(`start ${task.subject}`);
        await tasks(project, "note", task.id, "Under way", "--as", agent);
        record(`end ${task.subject}`);
        await tasks(project, "done", task.id, "--as", agent);
      }
    }),
  );
  expectEachOnceAndInOrder(project);
  expect((await tasks(project, "list", "--status", "completed")).total).toBe(ids.size);
}

async function runInBackground(project: Project): Promise<void> {
  const { run } = await tasks(project, "run", "echo built; exit 3");
  expect(await tasks(project, "output", run.id, "--wait")).toMatchObject({
    output: "built\n",
    run: { status: "failed", exitCode: 3 },
  });
}

async function callServer({ folder, env }: Project, command: string, ...args: string[]) {
  const client = new Client({ name: "install-check", version: "1" });
  const call = async (name: string, input: Record<string, unknown>) =>
    JSON.stringify((await client.callTool({ name, arguments: input })).content);
  await client.connect(
    new StdioClientTransport({ command, args: [...args, "--allow-run"], cwd: folder, env }),
  );
  try {
    await call("TaskCreate", { subject: "Announce it" });
    expect(await call("TaskClaim", {})).toMatch(/Claimed task #\d+: Announce it/);
    const [id] =
      /\bb[0-9a-z]{8}\b/.exec(await call("TaskRun", { command: "expr 1200 + 34" })) ?? [];
    expect(await call("TaskOutput", { task_id: id })).toContain("1234");
  } finally {
    await client.close();
  }
}

test.concurrent.for([
  ["a git URL", ["--global", "--install-links", gitUrl]],
  ["its tarball", ["--global", "@tasks/cli"]],
] as const)("the command line works when installed from %s", async ([, args], context) => {
  const project = new Project(context);
  await project.install(...args);
  const { version } = JSON.parse(readFileSync(path.join(root, "apps/cli/package.json"), "utf8"));
  expect(await project.run("sh", "-c", "command -v tasks")).toContain(project.env.HOME);
  expect(await project.run("tasks", "--version")).toContain(version);
  await workThroughPlan(project);
  await runInBackground(project);
  await callServer(project, "tasks", "mcp");
});

test.concurrent("the MCP server works when installed from its tarball", async (context) => {
  const project = new Project(context);
  await project.install("@tasks/mcp");
  await callServer(project, "tasks-mcp");
});
