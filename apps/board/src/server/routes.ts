import { limits, type NewTask, type Task, type TaskList } from "@tasks/core";
import { longestChain } from "@tasks/formats";
import type { Runtime } from "@tasks/runtime";
import { approveTasks, diffTask, rejectTask } from "@tasks/worker";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { streamSSE } from "hono/streaming";
import { validator } from "hono/validator";
import * as z from "zod/mini";
import type { SearchResult } from "../protocol.js";
import * as requests from "../requests.js";
import { formatRejection, maxDiffBytes, parseDiff, summarizeDiff } from "./diff.js";
import { BoardError } from "./errors.js";
import { streamEvents } from "./event-stream.js";
import { RequestLog } from "./request-log.js";
import { readOutputChunk } from "./run-output.js";
import { findArchivedTask, readTaskDetail, requireTask } from "./task-detail.js";
import { readWorkLocations } from "./work-locations.js";

const limitBody = bodyLimit({
  // Room for the largest task, with JSON's escapes.
  maxSize: 2 * limits.taskBytes,
  onError() {
    throw new BoardError("limit_exceeded", "A request can hold at most 2 MB.");
  },
});

/** The API that the page calls. Each action is one call to the list, the runtime or the worker. */
export function createApiRoutes(list: TaskList, runtime: Runtime): Hono {
  const api = new Hono();
  const liveRuns = runtime.live({ all: true });

  api.get("/events", (context) =>
    streamSSE(context, (stream) => streamEvents(stream, list, liveRuns)),
  );
  api.get("/chain", (context) =>
    context.json(longestChain(list.live().getSnapshot().tasks).map(({ id }) => id)),
  );
  api.get("/work-locations", async (context) => context.json(await readWorkLocations(list)));
  api.get("/search", async (context) => {
    const text = context.req.query("text") ?? "";
    const ids = /^#\d+$/.test(text)
      ? [text.slice(1)]
      : (await list.list({ search: text })).tasks.map(({ id }) => id);
    return context.json({
      ids,
      archived: await findArchivedTask(list, text),
    } satisfies SearchResult);
  });
  api.get("/tasks/:id", async (context) =>
    context.json(await readTaskDetail(list, context.req.param("id"))),
  );
  api.get("/tasks/:id/diff", async (context) => {
    const id = context.req.param("id");
    return context.json(parseDiff(await diffTask({ list, id, maxBytes: maxDiffBytes })));
  });
  api.get("/tasks/:id/diff-summary", async (context) =>
    context.json(summarizeDiff(await diffTask({ list, id: context.req.param("id"), maxBytes: 1 }))),
  );
  api.get("/runs/:id/output", async (context) => {
    const offset = context.req.query("offset");
    const from = offset ? Number(offset) : undefined;
    return context.json(await readOutputChunk(runtime, context.req.param("id"), from));
  });

  const requestLog = new RequestLog();
  api.get("/requests/:key", (context) => requestLog.replay(context.req.param("key")));
  api.post("*", limitBody, requestLog.deduplicate);

  /** Adds a POST route whose response is the id of the task or run that it acted on. */
  function addAction<Body>(
    path: string,
    schema: z.ZodMiniType<Body>,
    act: (id: string, body: Body) => Promise<unknown>,
  ): void {
    const parseBody = validator("json", (value) => parseRequest(schema, value));
    api.post(path, parseBody, async (context) => {
      const id = context.req.param("id") ?? "";
      await act(id, context.req.valid("json") as Body);
      return context.json({ id });
    });
  }

  api.post(
    "/tasks",
    validator("json", (value) => value as NewTask),
    async (context) => context.json({ id: (await list.create(context.req.valid("json"))).id }),
  );
  addAction("/tasks/:id/notes", requests.noteRequest, (id, { text }) => list.note(id, text));
  addAction("/tasks/:id/update", requests.updateRequest, async (id, { expect, changes }) => {
    // The list checks that the hold is still `expect.hold`, so this read cannot be out of date.
    if (changes?.hold !== undefined) assertHoldIsEditable(await requireTask(list, id));
    await list.update(id, changes, { expect });
  });
  addAction("/tasks/:id/release", requests.releaseRequest, (id, { expect }) =>
    list.release(id, { expect }),
  );
  addAction("/tasks/:id/answer", requests.answerRequest, (id, { expect, text }) =>
    list.answer(id, text, { expect }),
  );
  addAction("/tasks/:id/approve", requests.approveRequest, (id, { head }) =>
    approveTasks({ list, ids: [id], heads: { [id]: head } }),
  );
  addAction("/tasks/:id/reject", requests.rejectRequest, (id, { head, reason, comments }) =>
    rejectTask({ list, id, head, reason: formatRejection(reason, comments) }),
  );
  addAction("/runs/:id/stop", z.object({}), (id) => runtime.stopTask(id));
  return api;
}

/** Any other change to such a hold would drop the question or the review. */
function assertHoldIsEditable({ id, holdKind }: Task): void {
  if (holdKind !== "question" && holdKind !== "review") return;
  const awaited = holdKind === "question" ? "an answer" : "a review";
  throw new BoardError(
    "conflict",
    `#${id} now waits for ${awaited}, so its hold cannot be changed.`,
  );
}

function parseRequest<Body>(schema: z.ZodMiniType<Body>, value: unknown): Body {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join(".") || "body";
  throw new BoardError("invalid_input", `The request's ${field} is missing or invalid.`);
}
