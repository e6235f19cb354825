import { expect, test } from "vitest";
import type { TaskList } from "../task-list.js";
import { type Harness, type Join, seed } from "./harness.js";

function team(join: Join, size: number, name?: string): Promise<TaskList[]> {
  return Promise.all(Array.from({ length: size }, (_, at) => join(name ?? `agent-${at}`)));
}

async function collectOutcomes(calls: Promise<unknown>[]): Promise<string[]> {
  const settled = await Promise.allSettled(calls);
  return settled.map((each) => (each.status === "fulfilled" ? "won" : each.reason.code)).sort();
}

export function raceBehaviour(start: Harness): void {
  test("racing creators each get ids of their own", async () => {
    const { list, join } = await start();
    const creations = (await team(join, 6)).flatMap((agent) =>
      Array.from({ length: 8 }, () => agent.create({ subject: "x" })),
    );
    expect(new Set((await Promise.all(creations)).map(({ id }) => id)).size).toBe(48);
    expect((await list.list()).total).toBe(48);
  });

  test("racing changes to one task are all kept", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const agents = await team(join, 6);
    await Promise.all([
      list.claim(1),
      ...agents.flatMap((each) => [
        each.note(1, "hello"),
        each.update(1, { metadata: { [each.agent]: 1 } }),
      ]),
    ]);
    const task = await list.get(1);
    const names = agents.map(({ agent }) => agent);
    expect(task?.status).toBe("in_progress");
    expect(task?.notes.map(({ author }) => author).sort()).toEqual(names);
    expect(Object.keys(task?.metadata ?? {}).sort()).toEqual(names);
  });

  test.each([undefined, "twin"])("of eight claimers one wins (shared name: %s)", async (name) => {
    const { list, join } = await start();
    await seed(list, "A", "B");
    const agents = await team(join, 8, name);
    const expected = [...Array<string>(7).fill("already_claimed"), "won"];
    expect(await collectOutcomes(agents.map((agent) => agent.claim(1)))).toEqual(expected);
    expect(
      await collectOutcomes(agents.map((agent) => agent.update(2, { status: "in_progress" }))),
    ).toEqual(expected);
  });

  test("the busy check and the claim are one step", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B", "C", "D");
    const claims = (await team(join, 4, "twin")).map((agent, at) =>
      agent.claim({ id: at + 1, oneAtATime: true }),
    );
    expect(await collectOutcomes(claims)).toEqual([
      "agent_busy",
      "agent_busy",
      "agent_busy",
      "won",
    ]);
  });

  test("racing edges cannot close a cycle", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B", "C", "D");
    const edges = (await team(join, 4)).map((agent, at) =>
      agent.update(at + 1, { addBlockedBy: [((at + 1) % 4) + 1] }),
    );
    expect(await collectOutcomes(edges)).toEqual(["cycle", "won", "won", "won"]);
  });

  test("when the last blockers finish together, the task is still reported", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B", "C");
    await list.create({ subject: "D", blockedBy: [1, 2, 3] });
    const updates = await Promise.all(
      (await team(join, 3)).map((agent, at) => agent.complete(at + 1)),
    );
    expect(updates.flatMap(({ unblocked }) => unblocked)).toContain("4");
    expect((await list.claim())?.id).toBe("4");
  });

  test("a team drains a graph: each task once, and after its blockers", async () => {
    const { list, join } = await start();
    const getBlockers = (at: number): string[] =>
      [at - 4, at - 7].filter((other) => other >= 0).map((other) => `k${other}`);
    const tasks = await list.plan(
      Array.from({ length: 60 }, (_, at) => ({
        key: `k${at}`,
        subject: "x",
        blockedBy: getBlockers(at),
      })),
    );
    const taken: string[] = [];
    const allTaken = new AbortController();
    const work = async (agent: TaskList): Promise<void> => {
      const next = (): ReturnType<TaskList["claim"]> =>
        agent.claim({ wait: true, signal: allTaken.signal });
      for (let task = await next(); task; task = await next()) {
        expect(task.blockerResults.map(({ id }) => id)).toEqual(task.blockedBy);
        if (taken.push(task.id) === tasks.length) allTaken.abort();
        await agent.complete(task.id);
      }
    };
    await Promise.all((await team(join, 5)).map(work));
    expect(new Set(taken).size).toBe(60);
    expect((await list.counts()).completed).toBe(60);
  });

  test("a reader never sees half of a plan", async () => {
    const { list, join } = await start();
    const reader = await join("reader");
    let isWriting = true;
    const totals = new Set<number>();
    const reading = (async (): Promise<void> => {
      while (isWriting) totals.add((await reader.list({ limit: 0 })).total);
    })();
    // Large enough that a store cannot write it in one turn of the event loop.
    await list.plan(Array.from({ length: 1200 }, () => ({ subject: "x" }))).finally(() => {
      isWriting = false;
    });
    await reading;
    expect([...totals].filter((total) => total % 1200 !== 0)).toEqual([]);
  });
}
