import { describe, expect, test } from "vitest";
import { generations, openWorkplace, overHttp } from "./clients.js";

const ways = generations.flatMap((generation) =>
  ["stdio", "HTTP"].map((transport) => ({ generation, transport })),
);

describe.each(ways)("protocol $generation over $transport", ({ generation, transport }) => {
  async function meetAlice() {
    const { list, overStdio, serve } = await openWorkplace();
    const alice = await (transport === "stdio"
      ? overStdio(generation, ["--as", "alice"])
      : overHttp(await serve(), generation, "alice"));
    return { list, ...alice };
  }

  test("tools are small, answer in text, refuse with a code and carry messages", async () => {
    const { client, call, say, list } = await meetAlice();
    expect(client.getNegotiatedProtocolVersion()).toContain(generation);
    expect(client.getInstructions()).toContain('"alice"');
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name).join(" ")).toBe(
      "TaskCreate TaskPlan TaskGet TaskList TaskUpdate TaskClaim TaskAsk TaskOutput TaskStop",
    );
    expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThanOrEqual(6500);
    for (const tool of tools) expect(tool._meta).toEqual({ "anthropic/alwaysLoad": true });

    const created = await call("TaskCreate", { subject: "A" });
    expect(created.content).toEqual([{ type: "text", text: "Task #1 created successfully: A" }]);
    expect(created.structuredContent).toBeUndefined();
    expect(created.isError).toBeFalsy();
    expect(await call("TaskUpdate", { taskId: "1", addBlockedBy: ["1"] })).toMatchObject({
      isError: true,
      text: expect.stringMatching(/\[cycle\]$/),
    });

    expect(await say("TaskClaim")).toBe("Claimed task #1: A\nStatus: in_progress\nOwner: alice");
    await list.create({ subject: "B", owner: "alice" });
    expect((await say("TaskList")).match(/Message from \w+/g)).toEqual(["Message from lead"]);
    expect(await say("TaskList")).not.toContain("Message");
  });

  test("a cancelled wait claims nothing", async () => {
    const { call, say, list } = await meetAlice();
    const cancel = new AbortController();
    const waiting = call("TaskClaim", { wait: 50_000 }, cancel.signal);
    await say("TaskList");
    cancel.abort();
    await expect(waiting).rejects.toThrow();
    // A short wait of its own gives a claim that outlived its cancellation the time to show.
    const pause = { wait: 100, label: "none" };
    await say("TaskClaim", pause);
    await list.create({ subject: "A" });
    await say("TaskClaim", pause);
    expect((await list.history()).entries.map(({ action }) => action)).toEqual(["created"]);
  });

  test("the list and each task are resources, and subscribers hear of their changes", async () => {
    const { client, list, subscribe, updated } = await meetAlice();
    await list.plan([{ subject: "A" }, { subject: "B" }, { subject: "C" }]);
    const read = async (uri: string) => (await client.readResource({ uri })).contents[0];
    const { resources } = await client.listResources();
    expect(resources.slice(0, 2).map(({ uri }) => uri)).toEqual(["tasks://list", "tasks://task/1"]);
    const { resourceTemplates } = await client.listResourceTemplates();
    expect(resourceTemplates[0]?.uriTemplate).toBe("tasks://task/{id}");
    expect(await read("tasks://list")).toMatchObject({ text: expect.stringMatching(/^#1 .* C$/s) });
    await expect(read("tasks://task/9")).rejects.toThrow(/not found/i);

    const endFirst = await subscribe("tasks://task/1");
    await subscribe("tasks://task/2");
    await subscribe("tasks://task/3");
    await list.note(1, "Begun");
    await expect.poll(() => updated).toEqual(["tasks://task/1"]);
    expect(await read("tasks://task/1")).toMatchObject({ text: expect.stringContaining("Begun") });

    await endFirst();
    await subscribe("tasks://list");
    await list.note(1, "Unheard");
    await list.delete(2);
    await expect
      .poll(() => updated)
      .toEqual(expect.arrayContaining(["tasks://list", "tasks://task/2"]));
    expect(updated.filter((uri) => uri !== "tasks://list")).toEqual([
      "tasks://task/1",
      "tasks://task/2",
    ]);
  });
});
