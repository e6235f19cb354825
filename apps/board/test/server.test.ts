import { statSync, writeFileSync } from "node:fs";
import { type OutgoingHttpHeaders, request } from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { startBoard } from "@tasks/board";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serveBoard, servePlan } from "./serve-board.js";

const asJson = { "content-type": "application/json" };

/** Not `fetch`, which would not send another Host. With a body it is a POST. */
function send(address: string, headers: OutgoingHttpHeaders = {}, body?: string) {
  return new Promise<{ status?: number; body: string }>((resolve, reject) => {
    request(address, { method: body === undefined ? "GET" : "POST", headers }, async (response) =>
      resolve({ status: response.statusCode, body: await text(response) }),
    )
      .on("error", reject)
      .end(body);
  });
}

/** The data of a stream's events of one name, as they come. */
function collectEvents(address: string, name: string) {
  const events: Record<string, unknown>[] = [];
  const pending = request(address, (response) => {
    let last = "";
    createInterface(response)
      .on("line", (line) => {
        if (last === `event: ${name}`) events.push(JSON.parse(line.slice("data: ".length)));
        last = line;
      })
      .on("error", () => {});
  });
  pending.on("error", () => {}).end();
  onTestFinished(() => void pending.destroy());
  return events;
}

describe("access", () => {
  test("every path needs the token", async () => {
    const { url, list } = await servePlan();
    const { origin } = new URL(url);
    for (const query of ["", "?token=", `?token=${"0".repeat(48)}`, `?token=${"é".repeat(48)}`]) {
      for (const route of ["/", "/app.js", "/api/events", "/api/tasks/1"]) {
        expect((await send(origin + route + query)).status).toBe(401);
      }
      expect((await send(`${origin}/api/tasks/2/release${query}`, {}, "")).status).toBe(401);
    }
    expect((await list.get(2))?.owner).toBe("codex");
  });

  test("each board has a token of its own", async () => {
    const [first, second] = [await serveBoard(), await serveBoard()];
    expect((await send(new URL(first.url).origin + new URL(second.url).search)).status).toBe(401);
  });

  test("other hosts and origins are refused, even with the token", async () => {
    const { url, buildUrl, list } = await serveBoard();
    const { port } = new URL(url);
    const body = JSON.stringify({ subject: "Unwanted" });
    for (const headers of [
      { host: `other.example:${port}` },
      { host: `localhost.other.example:${port}` },
      { origin: "http://other.example" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
    ]) {
      expect((await send(url, headers)).status).toBe(403);
      expect((await send(buildUrl("/api/tasks"), { ...asJson, ...headers }, body)).status).toBe(
        403,
      );
    }
    expect((await list.counts()).total).toBe(0);
    const own = { host: `localhost:${port}`, origin: `http://localhost:${port}` };
    expect((await send(url, own)).status).toBe(200);
  });

  test("the page may load only its own files, and cannot be framed", async () => {
    const policy = (await fetch((await serveBoard()).url)).headers.get("content-security-policy");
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
  const { buildUrl, list } = await serveBoard();
  const answer = await send(buildUrl("/api/tasks"), headers, body);
  expect([answer.status, JSON.parse(answer.body).error.code]).toEqual([status, code]);
  expect((await list.counts()).total).toBe(0);
});

test("a second board of one list takes another port, and has it again after a restart", async () => {
  const { url, restart } = await serveBoard();
  const second = await restart();
  await second.close();
  const ports = [url, second.url, (await restart()).url].map((each) => new URL(each).port);
  expect(ports[1]).not.toBe(ports[0]);
  expect(ports[2]).toBe(ports[1]);
});

test("a port that is no port is refused", async () => {
  const { list, runtime } = await serveBoard();
  await expect(startBoard({ list, runtime, port: -1 })).rejects.toMatchObject({
    code: "invalid_input",
  });
});

test("a page is sent the whole list once, and then only what changes", async () => {
  const { buildUrl, list } = await servePlan();
  await expect.poll(() => list.live().getSnapshot().counts.in_progress).toBe(1);
  const deltas = collectEvents(buildUrl("/api/events"), "tasks");
  await expect.poll(() => deltas[0]).toMatchObject({ isSnapshot: true, changed: { length: 4 } });

  await list.note(3, "Halfway");
  await expect
    .poll(() => deltas[1])
    .toMatchObject({ isSnapshot: false, changed: [{ id: "3", notes: 1 }] });
  await list.delete(3);
  await expect.poll(() => deltas[2]).toMatchObject({ changed: [], removed: ["3"] });
});

test("a stream stops watching the runs when its page disconnects", async () => {
  const { buildUrl, runtime } = await serveBoard();
  const unwatch = vi.fn();
  const watch = vi.spyOn(runtime, "watch").mockReturnValue(unwatch);
  const response = await fetch(buildUrl("/api/events"));
  await expect.poll(() => watch).toHaveBeenCalled();
  await response.body?.cancel();
  await expect.poll(() => unwatch).toHaveBeenCalled();
});

test("a task file that cannot be read is named to the page", async () => {
  const { buildUrl, list } = await servePlan();
  const deltas = collectEvents(buildUrl("/api/events"), "tasks");
  writeFileSync(path.join(list.settings.folder, "3.json"), "{");
  await expect.poll(() => deltas.at(-1)?.warnings).toEqual([expect.stringContaining("3.json")]);
});

test("a run that is over at once is still sent, and so is its removal", async () => {
  const { buildUrl, host } = await serveBoard();
  const deltas = collectEvents(buildUrl("/api/events"), "runs");
  await expect.poll(() => deltas).toHaveLength(1);
  const { id } = await host.run({ type: "local_bash", command: "exit 3" });
  await expect.poll(() => deltas.at(-1)?.changed).toMatchObject([{ id, status: "failed" }]);
  await host.clean();
  await expect.poll(() => deltas.at(-1)?.removed).toEqual([id]);
});

test("a reader that has fallen far behind skips to the newest output", async () => {
  const { buildUrl, host } = await serveBoard();
  const { id, outputOffset } = await host.run({ type: "local_bash", command: "seq 300000" });
  const chunk = await (await fetch(`${buildUrl(`/api/runs/${id}/output`)}&offset=6`)).json();
  expect(chunk).toMatchObject({ offset: outputOffset - 128 * 1024, isLast: true });
  expect(chunk.text.slice(-7)).toBe("300000\n");
});

test("a colour code that is cut in two between reads is still removed", async () => {
  const { buildUrl, host } = await serveBoard();
  const command = "printf 'one \\033[3'; until [ -e go ]; do sleep 0.02; done; printf '1mtwo'";
  const cwd = path.dirname(host.dir);
  const { id } = await host.start({ type: "local_bash", command, cwd });
  const read = async (offset: number) =>
    (await fetch(`${buildUrl(`/api/runs/${id}/output`)}&offset=${offset}`)).json();
  await expect.poll(() => read(0)).toMatchObject({ text: "one ", nextOffset: 4 });
  writeFileSync(path.join(cwd, "go"), "");
  await expect.poll(() => read(4)).toMatchObject({ text: "two", isLast: true });
});

test("a chunked body is read, and is refused past the limit", async () => {
  const { buildUrl } = await serveBoard();
  const headers = { ...asJson, "transfer-encoding": "chunked" };
  const create = (subject: string) =>
    send(buildUrl("/api/tasks"), headers, JSON.stringify({ subject }));
  expect((await create("Small")).status).toBe(200);
  expect((await create("x".repeat(3e6))).status).toBe(413);
});

test("the board leaves the program's globals alone, and its secret is private", async () => {
  const globals = [Request, Response];
  const { list, buildUrl } = await serveBoard();
  expect([Request, Response]).toEqual(globals);
  expect(statSync(path.join(list.settings.dir, ".board-secret")).mode & 0o777).toBe(0o600);
  expect((await send(buildUrl("/nothing"))).status).toBe(404);
});
