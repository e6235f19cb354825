import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });

async function startAgent(mode: "stay" | "leave", lapseSeconds: number) {
  const agent = spawn(
    process.execPath,
    [fileURLToPath(new URL("agent.mjs", import.meta.url)), mode],
    {
      env: {
        HOME: process.env.HOME,
        TASKS_DATABASE_URL: fixture.server.url(),
        TASKS_LIST: fixture.list,
        TASKS_LAPSE_SECONDS: String(lapseSeconds),
      },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  onTestFinished(() => void agent.kill("SIGKILL"));
  const exit = once(agent, "exit");
  await once(agent.stdout, "data");
  return { agent, exit };
}

test("a holder that is killed on this machine loses its claim without a lapse", async () => {
  const list = await fixture.join("alice");
  await list.create({ subject: "Dropped" });
  const { agent, exit } = await startAgent("stay", 3600);
  expect(await list.claim()).toBeUndefined();
  agent.kill("SIGKILL");
  await exit;
  expect(await list.claim({ wait: 20_000 })).toMatchObject({ id: "1", owner: "alice" });
});

test("a holder on a clone of this machine is not taken for dead", async () => {
  const [clone, list] = [await fixture.join("clone"), await fixture.join("alice")];
  await list.create({ subject: "Held" });
  const holder = String((await clone.claim())?.claim?.holder);
  // The same host and boot, and a process that is not here.
  const unseen = holder.replace(/\.\d+/, ".1");
  fixture.server.sql(`
    update tasks.holders set name = '${unseen}' where name = '${holder}';
    update tasks.tasks set holder = '${unseen}', body = replace(body, '${holder}', '${unseen}')
    where holder = '${holder}'`);
  expect(await list.claim()).toBeUndefined();
  await clone.close();
  await expect.poll(async () => (await list.get(1))?.stage).toBe("abandoned");
});

test("renewals and subscriptions keep no process alive", async () => {
  await (await fixture.join("alice")).create({ subject: "Claimed" });
  const { exit } = await startAgent("leave", 1);
  expect(await exit).toEqual([0, null]);
});

test("an idle holder renews its claim, and a stopped one lapses", async () => {
  const list = await fixture.join("alice");
  await list.create({ subject: "Held" });
  const { agent } = await startAgent("stay", 2);
  expect(await list.claim({ wait: 3000 })).toBeUndefined();
  agent.kill("SIGSTOP");
  expect(await list.claim({ wait: 30_000 })).toMatchObject({ id: "1" });
});

test.for(["stop", "kill"] as const)(
  "a restart that outlasts the lease takes nobody's claim (%s)",
  async (end) => {
    const { list: worker, proxy } = await fixture.joinThroughProxy("worker", { lapseMs: 2000 });
    const other = await fixture.join("other");
    await other.create({ subject: "Kept" });
    await worker.claim();

    await fixture.server[end]();
    // The other agent is the first to be back.
    proxy.cut();
    const claim = other.claim();
    await sleep(2100);
    await fixture.server.start();
    expect(await claim).toBeUndefined();
    proxy.mend();
    expect((await worker.complete(1)).task.status).toBe("completed");
  },
);

test("a holder that does not come back after a restart lapses", async () => {
  const { list: worker, proxy } = await fixture.joinThroughProxy("worker", { lapseMs: 1000 });
  const other = await fixture.join("other");
  await other.create({ subject: "Dropped" });
  await worker.claim();
  proxy.cut();
  await fixture.server.kill();
  await fixture.server.start();
  expect(await other.claim({ wait: 30_000 })).toMatchObject({ id: "1" });
  proxy.mend();
});

test.for([
  ["lapsed", "update tasks.holders set expires_at = now() - lapse", false],
  ["been forgotten", "delete from tasks.holders", false],
  ["been forgotten, one at a time", "delete from tasks.holders", true],
] as const)("a claim by a holder that had %s is held, and can lapse", async (row) => {
  const [, absence, oneAtATime] = row;
  const worker = await fixture.join("worker", { lapseMs: 3_600_000 });
  const other = await fixture.join("other");
  await worker.claim();
  await other.create({ subject: "Fresh" });
  // As after a long cut or a sleep, with the next renewal still to come.
  fixture.server.sql(`update tasks.uptime set answering_since = now() - interval '1 day';
    ${absence} where list = '${fixture.list}'`);

  await worker.claim({ oneAtATime });
  expect((await other.get(1))?.stage).toBe("in_progress");
  await worker.close();
  expect((await other.get(1))?.stage).toBe("abandoned");
});

test("holders that have ended with no task leave no rows behind", async () => {
  for (const agent of ["a", "b", "c"]) {
    const list = await fixture.join(agent);
    await list.claim();
    await list.close();
  }
  expect(
    fixture.server.sql(`select count(*) from tasks.holders where list = '${fixture.list}'`),
  ).toBe("0");
});
