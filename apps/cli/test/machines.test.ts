import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { storeFor } from "@tasks/postgres";
import { startProxy } from "@tasks/test-support/faulty-proxy";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { afterAll, beforeEach, expect, test } from "vitest";
import { createRemote } from "./machines-setting.js";
import { bin } from "./program.js";

let server: PostgresServer;
beforeEach(async (context) => {
  skipIfMissing(context, missingPostgres());
  server ??= await PostgresServer.create();
});
afterAll(() => server?.remove());

/** A database and a git remote. Commands can leave marks in the folder `$MARKS`. */
function createTeam() {
  const [remote, marks, database] = [createRemote(), scratchFolder(), server.createDatabase()];
  const readMark = (name: string) =>
    existsSync(path.join(marks, name)) ? readFileSync(path.join(marks, name), "utf8").trim() : "";
  return {
    ...{ remote, database, readMark },
    setMark: (name: string) => writeFileSync(path.join(marks, name), ""),
    addMachine: (name: string, env: NodeJS.ProcessEnv = {}) =>
      remote.addMachine({
        ...{ TASKS_DATABASE_URL: server.url(database), MARKS: marks, MACHINE: name },
        ...env,
      }),
  };
}

const agentFile = fileURLToPath(new URL("fixtures/working-agent.mjs", import.meta.url));
const agent = ["--acp", `${process.execPath} ${agentFile}`, "--allow", "edit"];
const check = 'test ! -e broken && git rev-parse HEAD >> "$MARKS/checked"';

const size = Number(process.env.MACHINES_TASKS ?? 12);
const timeout = 60_000 + size * 10_000;

test("three machines take a graph to one branch, while one is killed and one is cut off", {
  timeout,
}, async () => {
  const { remote, database, readMark, setMark, addMachine } = createTeam();
  const [toDatabase, toRemote] = [
    await startProxy(server.port),
    await startProxy(await remote.serve()),
  ];
  const steady = addMachine("steady");
  const killed = addMachine("killed");
  const cutOff = addMachine("cut-off", {
    TASKS_DATABASE_URL: server.url(database, toDatabase.port),
    TASKS_LAPSE_SECONDS: "5",
  });
  cutOff.git("remote", "set-url", "origin", `git://127.0.0.1:${toRemote.port}/`);
  const list = await steady.open({ store: storeFor });
  const ids = Array.from({ length: size }, (_, at) => at + 1);
  await list.plan(
    ids.map((id) => {
      const blockedBy = [id - 4, id - 5].filter((blocker) => blocker > 0);
      return { key: id, subject: `Needs ${blockedBy.join(" ")}`, blockedBy };
    }),
  );

  // A third of the way in, each machine stops in the middle of a task until the test lets it go on.
  const command = `for id in \${TASK_SUBJECT#Needs}; do
      test -f "$id.txt" || echo "$TASK_ID lacks $id" >> "$MARKS/faults"
    done
    echo "$MACHINE" >> "$TASK_ID.txt"
    test "$TASK_ID" -gt ${Math.floor(size / 3)} || exit 0
    echo "$TASK_ID" > "$MARKS/at-$MACHINE"
    until test -e "$MARKS/go-$MACHINE" || ! test -d "$MARKS"; do sleep 0.1; done
    if test $((TASK_ID % 10)) = 0 && mkdir "$MARKS/broke-$TASK_ID"; then touch broken; fi`;
  const work = ["work", "--json", "--remote", "origin", "--run", command, "--check", check];
  const workers = {
    steady: steady.start(work),
    killed: killed.start(work),
    cutOff: cutOff.start(work),
  };
  const getTasksInHand = () =>
    ["steady", "killed", "cut-off"].map((name) => readMark(`at-${name}`));
  await expect.poll(getTasksInHand, { timeout }).not.toContain("");
  const [, ofKilled = "", ofCutOff = ""] = getTasksInHand();

  workers.killed.child.kill("SIGKILL");
  toDatabase.cut();
  toRemote.cut();
  for (const name of ["steady", "killed", "cut-off"]) setMark(`go-${name}`);
  await expect
    .poll(() => list.get(ofCutOff), { timeout, interval: 100 })
    .toMatchObject({ status: "completed" });
  toDatabase.mend();
  toRemote.mend();

  for (const { code, stdout } of await Promise.all([workers.steady.ended, workers.cutOff.ended])) {
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 0, failed: [], remaining: [] });
  }
  expect(readMark("faults")).toBe("");
  const tips = remote.git("rev-list", "--first-parent", "main..tasks/demo").split("\n");
  const { tasks } = await list.list();
  expect(tasks.map(({ commit }) => commit).sort()).toEqual(tips.toSorted());
  expect(readMark("checked").split("\n")).toEqual(expect.arrayContaining(tips));
  const files = remote.git("diff", "--numstat", "main", "tasks/demo").split("\n");
  expect(files.sort()).toEqual(ids.map((id) => `1\t0\t${id}.txt`).sort());
  expect(remote.git("show", `tasks/demo:${ofCutOff}.txt`)).toBe("steady");
  expect(remote.git("show", `tasks/demo:${ofKilled}.txt`)).not.toBe("killed");
});

test("a dead machine's task goes on elsewhere from its last pushed work", async () => {
  const { remote, readMark, setMark, addMachine } = createTeam();
  const first = addMachine("first", {
    WORK: `if test ! -e broken; then echo first > work.txt; touch broken; exit; fi
      echo yes > "$MARKS/repairing"
      until test -e "$MARKS/go" || ! test -d "$MARKS"; do sleep 0.1; done`,
  });
  const second = addMachine("second", { WORK: "rm broken && echo second >> work.txt" });
  await first.run(["add", "Write it"]);
  const work = ["work", "--remote", "origin", ...agent, "--check", check];

  const dying = first.start(work);
  await expect.poll(() => readMark("repairing"), { timeout: 50_000 }).toBe("yes");
  dying.child.kill("SIGKILL");
  setMark("go");

  expect(await second.json(work)).toMatchObject({ exit: 0, completed: ["1"] });
  expect(remote.git("show", "tasks/demo:work.txt")).toBe("first\nsecond");
  expect(remote.listBranches()).toEqual(["main", "tasks/demo"]);
}, 120_000);

test("answer, diff, approve and report work from a clone that did none of the work", async () => {
  const { remote, addMachine } = createTeam();
  const first = addMachine("first", {
    WORK: `echo draft > work.txt; ${process.execPath} ${bin} ask 1 "Which colour?"`,
  });
  const second = addMachine("second", {
    WORK: 'echo "$PROMPT" | grep -o -m1 turquoise >> work.txt',
  });
  const person = addMachine("person");
  const work = ["work", "--remote", "upstream", "--review", ...agent];
  for (const { git } of [first, second]) git("remote", "rename", "origin", "upstream");
  await person.run(["add", "Paint it"]);

  expect(await first.json(work)).toMatchObject({ exit: 4, waiting: ["1"] });
  expect(await person.json(["answer", "1", "turquoise"])).toMatchObject({ exit: 0 });
  expect(await second.json(work)).toMatchObject({ exit: 4, waiting: ["1"] });
  expect((await person.json(["diff", "1"])).diff).toContain("+draft\n+turquoise\n");
  expect(await person.json(["approve", "1"])).toMatchObject({ exit: 0 });
  expect(await first.json(work)).toMatchObject({ exit: 0, completed: ["1"] });

  expect(await person.json(["report"])).toMatchObject({
    branch: "origin/tasks/demo",
    landed: [{ id: "1", size: { files: 1, additions: 2 } }],
  });
  expect(person.git("show", "origin/tasks/demo:work.txt")).toBe("draft\nturquoise");
  expect(remote.listBranches()).toEqual(["main", "tasks/demo"]);
}, 120_000);
