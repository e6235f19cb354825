import { expect, test } from "vitest";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });

test("a writer waits past the lock timeout for a holder that works, but not one that idles", async () => {
  const warnings: string[] = [];
  const patient = await fixture.join("alice", {}, { onWarning: (text) => warnings.push(text) });
  const other = await fixture.join("bob", { list: "stalled" });
  const [working, idle] = [fixture.connect(), fixture.connect()];
  await working`select pg_advisory_lock(tasks.lock_of(${fixture.list}))`;
  await idle`select pg_advisory_lock(tasks.lock_of('stalled'))`;
  const statement = working`select pg_sleep(60)`.execute();
  const creation = patient.create({ subject: "Waits" });

  await expect(other.create({ subject: "Gives up" })).rejects.toMatchObject({
    code: "lock_timeout",
  });
  await expect.poll(() => warnings).toEqual([expect.stringContaining("Waiting")]);
  statement.cancel();
  await statement.catch(() => working`select pg_advisory_unlock_all()`);
  expect(await creation).toMatchObject({ id: "1" });
}, 60_000);
