import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, onTestFinished, test } from "vitest";
import { openTaskList, resolveSettings, useListForProject } from "../src/index.js";

function scene(configDir?: string) {
  const home = scratchFolder();
  const env = { HOME: home, CLAUDE_CONFIG_DIR: configDir };
  const link = path.join(configDir ?? path.join(home, ".claude"), "tasks/demo");
  const folder = path.join(home, ".tasks/demo");
  const warnings: string[] = [];
  const open = async (options = {}) => {
    const onWarning = (text) => warnings.push(text);
    const list = await openTaskList({ env, list: "demo", agent: "ann", onWarning, ...options });
    onTestFinished(() => list.close());
    return list;
  };
  const share = () => open({ shareWithClaudeCode: true });
  const openInClient = () =>
    open({ list: undefined, env: { ...env, CLAUDE_CODE_TASK_LIST_ID: "demo" } });
  return { home, env, link, folder, warnings, open, share, openInClient };
}

/** A task file as Claude Code writes one. */
function writeTheirs(folder, id, fields) {
  fs.mkdirSync(folder, { recursive: true });
  const task = { id, description: "", status: "pending", blocks: [], blockedBy: [], ...fields };
  fs.writeFileSync(path.join(folder, `${id}.json`), JSON.stringify(task));
}

function writeTheirPair(folder) {
  writeTheirs(folder, "1", { subject: "Their first", blocks: ["2"] });
  writeTheirs(folder, "2", { subject: "Their second", blockedBy: ["1"] });
  fs.writeFileSync(path.join(folder, ".highwatermark"), "5");
}

function guardsIn(folder) {
  return fs
    .readdirSync(folder)
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")))
    .filter((task) => task.metadata?._tasks?.guard);
}

async function outline(list) {
  const { tasks } = await list.list();
  return tasks.map(({ id, subject, blockedBy }) => [id, subject, ...blockedBy].join(" "));
}

const inWorkingOrder = [{ status: "pending", metadata: { _internal: true } }];

describe("linking", () => {
  test("a new list that Claude Code names is made in our folder, linked and guarded", async () => {
    const { link, folder, openInClient } = scene();
    await openInClient();
    expect(fs.readlinkSync(link)).toBe(folder);
    expect(guardsIn(folder)).toMatchObject(inWorkingOrder);
  });

  test("a list that Claude Code already has is used where it is, and left as it is", async () => {
    const { link, openInClient } = scene();
    writeTheirPair(link);
    expect(await outline(await openInClient())).toHaveLength(2);
    expect(fs.lstatSync(link).isDirectory()).toBe(true);
    expect(guardsIn(link)).toEqual([]);
  });

  test("a link whose own list was removed gets a new list", async () => {
    const { folder, share, openInClient, warnings } = scene();
    await share();
    fs.rmSync(folder, { recursive: true });
    await openInClient();
    expect(guardsIn(folder)).toMatchObject(inWorkingOrder);
    expect(warnings).toEqual([]);
  });

  test("a link that leads nowhere is replaced, and the warning says where it led", async () => {
    const { home, link, folder, share, warnings } = scene();
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(home, "gone"), link);
    await share();
    expect(fs.readlinkSync(link)).toBe(folder);
    expect(warnings).toEqual([expect.stringContaining(path.join(home, "gone"))]);
  });

  test("two names that Claude Code spells alike are not joined", async () => {
    const { open } = scene();
    await open({ list: "设计", shareWithClaudeCode: true });
    await expect(open({ list: "测试", shareWithClaudeCode: true })).rejects.toMatchObject({
      code: "invalid_input",
      message: expect.stringContaining("already leads to"),
    });
  });

  test("a list that could not be protected is refused", async () => {
    const { link, open } = scene();
    const share = (options) => open({ shareWithClaudeCode: true, ...options });
    await expect(share({ dir: path.dirname(link) })).rejects.toThrow("its own folder");
    await expect(share({ databaseUrl: "postgres://db.invalid/x" })).rejects.toThrow("only files");
    expect(fs.existsSync(link)).toBe(false);
  });
});

describe("adopting", () => {
  test("Claude Code's list moves to our folder with its ids", async () => {
    const { link, folder, share } = scene();
    writeTheirPair(link);
    const list = await share();
    expect(fs.readlinkSync(link)).toBe(folder);
    expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
    expect(await outline(list)).toEqual(["1 Their first", "2 Their second 1"]);
    expect(guardsIn(folder)).toMatchObject([{ id: "6" }]);
    expect(await list.doctor()).toEqual([]);
  });

  test("it moves across file systems, and a file that cannot be read is kept", async (context) => {
    const isOther =
      fs.existsSync("/dev/shm") && fs.statSync("/dev/shm").dev !== fs.statSync(scratchFolder()).dev;
    skipIfMissing(context, isOther ? undefined : "/dev/shm is not a second file system");
    const configDir = fs.mkdtempSync("/dev/shm/tasks-test-");
    onTestFinished(() => fs.rmSync(configDir, { recursive: true }));
    const { link, folder, share, warnings } = scene(configDir);
    writeTheirPair(link);
    fs.writeFileSync(path.join(link, "3.json"), "{ half a task");

    expect(await outline(await share())).toEqual(["1 Their first", "2 Their second 1"]);
    expect(fs.readdirSync(path.dirname(link))).toEqual(["demo"]);
    expect(fs.readlinkSync(link)).toBe(folder);
    const kept = /kept in (.+)\.$/.exec(warnings[0])[1];
    expect(fs.readFileSync(path.join(kept, "3.json"), "utf8")).toBe("{ half a task");
    expect(warnings[1]).toContain("Task #3 cannot be read");
  });

  test("when both sides hold tasks, ours keep their ids and theirs keep their edges", async () => {
    const { link, open, share, warnings } = scene();
    const ours = await open();
    await ours.create({ subject: "Ours" });
    writeTheirPair(link);
    await share();
    await share();
    expect(await outline(ours)).toEqual(["1 Ours", "2 Their first", "3 Their second 2"]);
    expect(warnings).toContainEqual(expect.stringContaining("new ones"));
  });

  test("a purge after a merge leaves no copy, and a second version is kept until then", async () => {
    const { home, link, open, share } = scene();
    const importId = "plan:1";
    await (await open()).import([{ subject: "In both", importId }]);
    const theirs = await open({ dir: path.dirname(link) });
    await theirs.import([{ subject: "In both", importId }, { subject: "Only there: secret" }]);
    await theirs.note(1, "A later secret");

    const list = await share();
    expect(await outline(list)).toEqual(["1 In both", "2 Only there: secret"]);
    expect(JSON.stringify(await list.history({ taskId: 1 }))).toContain("A later secret");
    for (const id of [1, 2]) await list.delete(id, { purge: true });
    const leaks = fs
      .readdirSync(home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => path.join(entry.parentPath, entry.name))
      .filter((file) => fs.readFileSync(file, "utf8").includes("secret"));
    expect(leaks).toEqual([]);
  });

  test("a merge waits for a change that Claude Code has begun", async () => {
    const { link, open, share } = scene();
    await (await open()).create({ subject: "Ours" });
    writeTheirs(link, "1", { subject: "Before" });
    fs.mkdirSync(path.join(link, "1.json.lock"));
    const sharing = share();
    await expect.poll(() => fs.existsSync(path.join(link, ".locks"))).toBe(true);
    writeTheirs(link, "1", { subject: "After" });
    fs.rmdirSync(path.join(link, "1.json.lock"));
    expect(await outline(await sharing)).toEqual(["1 Ours", "2 After"]);
  });

  test.each(["neither side", "their side", "both sides"])(
    "processes that race to share a list with tasks on %s make one list with one guard",
    async (sides) => {
      const { home, link, folder, open } = scene();
      if (sides !== "neither side") writeTheirPair(link);
      if (sides === "both sides") await (await open()).create({ subject: "Ours" });
      const before = { "neither side": 0, "their side": 2, "both sides": 3 }[sides];
      const core = new URL("../dist/index.js", import.meta.url);
      const script = `
        const { openTaskList } = await import("${core}");
        await new Promise((resolve) => setTimeout(resolve, ${Date.now() + 600} - Date.now()));
        const list = await openTaskList({ list: "demo", shareWithClaudeCode: true });
        await list.create({ subject: "Racer" });`;
      const race = () =>
        promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
          env: { HOME: home },
        });
      await Promise.all(Array.from({ length: 5 }, race));

      expect(await outline(await open())).toHaveLength(before + 5);
      expect(guardsIn(link)).toMatchObject(inWorkingOrder);
      expect(fs.readlinkSync(link)).toBe(folder);
    },
  );
});

describe("the guard", () => {
  test("stays through archive and reset, and out of lists, claims and backups", async () => {
    const { folder, share } = scene();
    const list = await share();
    expect(await list.claim()).toBeUndefined();
    await list.complete((await list.create({ subject: "Done" })).id);
    await list.create({ subject: "Open" });
    expect(await list.archive()).toEqual(["2"]);
    expect(await list.reset()).toEqual(["3"]);

    expect(guardsIn(folder)).toMatchObject(inWorkingOrder);
    expect((await list.counts()).total).toBe(0);
    expect((await list.dump()).tasks.map(({ id }) => id)).toEqual(["2", "3"]);
  });

  const rewrite = (change) => (file) =>
    fs.writeFileSync(file, JSON.stringify(change(JSON.parse(fs.readFileSync(file, "utf8")))));
  test.each([
    ["deleted", (file) => fs.rmSync(file)],
    ["completed", rewrite((task) => ({ ...task, status: "completed", owner: "bob" }))],
    ["unhidden", rewrite((task) => ({ ...task, metadata: { _tasks: task.metadata._tasks } }))],
  ])("that another program %s is put right by the next opener", async (_, harm) => {
    const { folder, share, open } = scene();
    await share();
    harm(path.join(folder, "1.json"));
    await open();
    expect(await outline(await open())).toEqual([]);
    expect(guardsIn(folder)).toMatchObject(inWorkingOrder);
  });

  test("is not given to a list that Claude Code cannot see", async () => {
    const { folder, open } = scene();
    await (await open()).create({ subject: "Private" });
    await open();
    expect(guardsIn(folder)).toEqual([]);
  });
});

test("a project takes a named list as its own, and brings its tasks along", async () => {
  const { env, open } = scene();
  const cwd = scratchFolder();
  const openProject = () => open({ list: undefined, cwd });
  await (await openProject()).create({ subject: "The project's" });
  await (await open()).create({ subject: "Named" });

  await useListForProject(resolveSettings({ env, list: "demo" }), { cwd });
  await (await openProject()).create({ subject: "Later" });
  expect(await outline(await open())).toEqual(["1 Named", "2 The project's", "3 Later"]);
});

test.each(["we", "Claude Code"])(
  "a second name for one Claude Code folder is refused, when %s created the folder",
  async (creator) => {
    const { env, link, open } = scene();
    if (creator !== "we") writeTheirPair(path.join(path.dirname(link), "--"));
    const openAs = (name) =>
      open({ list: undefined, env: { ...env, CLAUDE_CODE_TASK_LIST_ID: name } });
    const { id } = await (await openAs("前端")).create({ subject: "Front end" });
    await expect(openAs("后端")).rejects.toMatchObject({
      code: "invalid_input",
      message: expect.stringContaining("前端"),
    });
    expect(await (await openAs("前端")).get(id)).toMatchObject({ subject: "Front end" });
  },
);
