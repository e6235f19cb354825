import { writeFileSync } from "node:fs";
import { type OutgoingHttpHeaders, request } from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { startBoard } from "@tasks/board";
import { describe, expect, onTestFinished, test } from "vitest";
import { served, servedPlan } from "./served.js";

const asJson = { "content-type": "application/json" };

/** Not `fetch`, which would not send another Host. With a body it is a POST. */
function ask(address: string, headers: OutgoingHttpHeaders = {}, body?: string) {
  return new Promise<{ status?: number; body: string }>((resolve, reject) => {
    request(address, { method: body === undefined ? "GET" : "POST", headers }, async (response) =>
      resolve({ status: response.statusCode, body: await text(response) }),
    )
      .on("error", reject)
      .end(body);
  });
}

/** The data of a stream's events of one name, as they come. */
function eventsOf(address: string, name: string) {
  const events: Record<string, unknown>[] = [];
  const asking = request(address, (response) => {
    let last = "";
    createInterface(response)
      .on("line", (line) => {
        if (last === `event: ${name}`) events.push(JSON.parse(line.slice("data: ".length)));
        last = line;
      })
      .on("error", () => {});
  });
  asking.on("error", () => {}).end();
  onTestFinished(() => void asking.destroy());
  return events;
}

describe("access", () => {
  test("every path needs the token", async () => {
    const { url, list } = await servedPlan();
    const { origin } = new URL(url);
    for (const query of ["", "?token=", `?token=${"0".repeat(48)}`, `?token=${"é".repeat(48)}`]) {
      for (const route of ["/", "/app.js", "/api/events", "/api/tasks/1"]) {
        expect((await ask(origin + route + query)).status).toBe(401);
      }
      expect((await ask(`${origin}/api/tasks/2/release${query}`, {}, "")).status).toBe(401);
    }
    expect((await list.get(2))?.owner).toBe("codex");
  });

  test("each board has a token of its own", async () => {
    const [first, second] = [await served(), await served()];
    expect((await ask(new URL(first.url).origin + new URL(second.url).search)).status).toBe(401);
  });

  test("other hosts and origins are refused, even with the token", async () => {
    const { url, addressOf, list } = await served();
    const { port } = new URL(url);
    const body = JSON.stringify({ subject: "Unwanted" });
    for (const headers of [
      { host: `other.example:${port}` },
      { host: `localhost.other.example:${port}` },
      { origin: "http://other.example" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
    ]) {
      expect((await ask(url, headers)).status).toBe(403);
      expect((await ask(addressOf("/api/tasks"), { ...asJson, ...headers }, body)).status).toBe(
        403,
      );
    }
    expect((await list.counts()).total).toBe(0);
    const own = { host: `localhost:${port}`, origin: `http://localhost:${port}` };
    expect((await ask(url, own)).status).toBe(200);
  });

  test("the page may load only its own files, and cannot be framed", async () => {
    const policy = (await fetch((await served()).url)).headers.get("content-security-policy");
    expect(policy).toMatch(/default-src 'none'.*script-src 'self';.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|http/);
  });
});

test.for([
  ["too large a body", asJson, JSON.stringify({ subject: "x".repeat(3e6) }), 413, "limit_exceeded"],
  ["a body that is not JSON", asJson, "{", 400, "invalid_input"],
  ["a form's body", { "content-type": "text/plain" }, '{"subject":"A"}', 400, "invalid_input"],
  ["a body with no fields", asJson, "null", 400, "invalid_input"],
  ["a missing blocker", asJson, '{"subject":"A","blockedBy":[9]}', 404, "task_not_found"],
] as const)("%s is refused by name and adds nothing", async ([, headers, body, status, code]) => {
  const { addressOf, list } = await served();
  const answer = await ask(addressOf("/api/tasks"), headers, body);
  expect([answer.status, JSON.parse(answer.body).error.code]).toEqual([status, code]);
  expect((await list.counts()).total).toBe(0);
});

test("a port that is no port is refused", async () => {
  const { list, runtime } = await served();
  await expect(startBoard({ list, runtime, port: -1 })).rejects.toMatchObject({
    code: "invalid_input",
  });
});

test("a page is sent the whole list once, and then only what changes", async () => {
  const { addressOf, list } = await servedPlan();
  await expect.poll(() => list.live().getSnapshot().counts.in_progress).toBe(1);
  const deltas = eventsOf(addressOf("/api/events"), "tasks");
  await expect.poll(() => deltas[0]).toMatchObject({ isWhole: true, changed: { length: 4 } });

  await list.note(3, "Halfway");
  await expect
    .poll(() => deltas[1])
    .toMatchObject({ isWhole: false, changed: [{ id: "3", notes: 1 }] });
  await list.delete(3);
  await expect.poll(() => deltas[2]).toMatchObject({ changed: [], removed: ["3"] });
});

test("a task file that cannot be read is named to the page", async () => {
  const { addressOf, list } = await servedPlan();
  const deltas = eventsOf(addressOf("/api/events"), "tasks");
  writeFileSync(path.join(list.settings.folder, "3.json"), "{");
  await expect.poll(() => deltas.at(-1)?.warnings).toEqual([expect.stringContaining("3.json")]);
});

test("a run that is over at once is still sent, and so is its removal", async () => {
  const { addressOf, host } = await served();
  const deltas = eventsOf(addressOf("/api/events"), "runs");
  await expect.poll(() => deltas).toHaveLength(1);
  const { id } = await host.run({ type: "local_bash", command: "exit 3" });
  await expect.poll(() => deltas.at(-1)?.changed).toMatchObject([{ id, status: "failed" }]);
  await host.clean();
  await expect.poll(() => deltas.at(-1)?.removed).toEqual([id]);
});

test("a flood of output is skipped, and its last line arrives", async () => {
  const { addressOf, host } = await served();
  const command = "echo first; until [ -e go ]; do sleep 0.02; done; seq 3000000; echo last";
  const cwd = path.dirname(host.dir);
  const { id } = await host.start({ type: "local_bash", command, cwd });
  const pages = eventsOf(addressOf(`/api/runs/${id}/output`), "output");
  await expect.poll(() => pages).toEqual([{ text: "first\n", restarts: true, skippedBytes: 0 }]);

  writeFileSync(path.join(cwd, "go"), "");
  await expect.poll(() => String(pages.at(-1)?.text).endsWith("last\n")).toBe(true);
  const sent = pages.reduce((sum, page) => sum + String(page.text).length, 0);
  expect(sent).toBeLessThan((await host.wait(id)).outputOffset);
  expect(pages.slice(1).some(({ restarts }) => restarts)).toBe(true);
});

test("a colour code that is cut in two between reads is still removed", async () => {
  const { addressOf, host } = await served();
  const command = "printf 'one \\033[3'; until [ -e go ]; do sleep 0.02; done; printf '1mtwo'";
  const cwd = path.dirname(host.dir);
  const { id } = await host.start({ type: "local_bash", command, cwd });
  const pages = eventsOf(addressOf(`/api/runs/${id}/output`), "output");
  await expect.poll(() => pages).toHaveLength(1);
  writeFileSync(path.join(cwd, "go"), "");
  await expect.poll(() => pages.map((page) => page.text).join("")).toBe("one two");
});
