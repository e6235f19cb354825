import { once } from "node:events";
import type { AddressInfo } from "node:net";
import {
  AgentCard,
  Message,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from "@a2a-js/sdk";
import {
  AgentEvent,
  DefaultRequestHandler,
  type ExecutionEventBus,
  InMemoryTaskStore,
} from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { expect, onTestFinished, test, vi } from "vitest";
import { kill, scratchRuntime, startElsewhere, untilOutput } from "./setting.js";

// The SDK's server logs each request that it refuses, and some tests make such requests.
vi.spyOn(console, "error").mockImplementation(() => {});

/** The SDK's own server, whose one task the test drives by hand. */
async function agentServer({ streaming = true } = {}) {
  const app = express();
  const http = app.listen(0, "127.0.0.1");
  await once(http, "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  let bus: ExecutionEventBus;
  let ids: { taskId: string; contextId: string };
  let finish = () => {};
  let hasSaid = false;
  const server = {
    spec: { type: "remote_agent" as const, url, prompt: "Translate" },
    cancelled: false,
    authorizations: new Set<string | undefined>(),
    drop: () => http.closeAllConnections(),
    close: () => http.close().closeAllConnections(),
    say(text: string) {
      const artifact = { artifactId: "answer", parts: [{ text }] };
      bus.publish(
        AgentEvent.artifactUpdate(
          TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact, append: hasSaid }),
        ),
      );
      hasSaid = true;
    },
    become(state: string, text?: string) {
      const message = text && { messageId: text, role: "ROLE_AGENT", parts: [{ text }] };
      const status = { state: `TASK_STATE_${state}`, message };
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status })));
      if (state !== "WORKING") finish();
    },
  };
  const card = AgentCard.fromJSON({
    name: "scripted",
    capabilities: { streaming },
    supportedInterfaces: [
      { url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    ],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), {
    async execute({ taskId, contextId, userMessage }, eventBus) {
      if (userMessage.parts[0].content?.value === "Quick") {
        const answer = { messageId: "m", role: "ROLE_AGENT", parts: [{ text: "At once" }] };
        return eventBus.publish(AgentEvent.message(Message.fromJSON(answer)));
      }
      [bus, ids] = [eventBus, { taskId, contextId }];
      bus.publish(
        AgentEvent.task(
          Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } }),
        ),
      );
      await new Promise<void>((resolve) => {
        finish = resolve;
      });
    },
    async cancelTask() {
      server.cancelled = true;
      server.become("CANCELED");
    },
  });
  app.use((request, _response, next) => {
    server.authorizations.add(request.headers.authorization);
    next();
  });
  app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
  app.use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  onTestFinished(server.close);
  return server;
}

test.for([true, false])("a task is followed to its end (streaming: %s)", async (streaming) => {
  const server = await agentServer({ streaming });
  const runtime = scratchRuntime();
  const { id } = await runtime.start({
    ...server.spec,
    headers: { authorization: "Bearer secret" },
  });
  server.say("Bon");
  await untilOutput(runtime, id, "Bon");
  server.say("jour");
  server.become("COMPLETED");
  const { run, output } = await runtime.read(id, { wait: true });
  expect([id[0], run.status, run.result, output]).toEqual(["r", "completed", "Bonjour", "Bonjour"]);
  expect([...server.authorizations]).toEqual(["Bearer secret"]);
  expect(JSON.stringify(run)).not.toContain("secret");
});

test("dropped connections lose and repeat nothing, even if the task ends meanwhile", async () => {
  const server = await agentServer();
  const runtime = scratchRuntime();
  const { id } = await runtime.start(server.spec);
  server.say("one ");
  await untilOutput(runtime, id, "one ");
  server.drop();
  server.say("two ");
  await untilOutput(runtime, id, "two ");
  server.drop();
  server.say("three");
  server.become("COMPLETED");
  expect(await runtime.read(id, { wait: true })).toMatchObject({
    output: "one two three",
    run: { status: "completed" },
  });
});

test("another process takes the task up after its host was killed", async () => {
  const server = await agentServer();
  const runtime = scratchRuntime();
  const { id, host } = await startElsewhere(runtime.dir, server.spec);
  server.say("one ");
  await expect.poll(async () => (await runtime.get(id))?.result).toBe("one ");
  await kill(host);
  server.say("two");
  server.become("COMPLETED");
  runtime.recover();
  expect(await runtime.read(id, { wait: true })).toMatchObject({
    output: "one two",
    run: { status: "completed" },
  });
});

test("stop cancels the task on the server", async () => {
  const server = await agentServer();
  const runtime = scratchRuntime();
  const { run } = await runtime.stopTask((await runtime.start(server.spec)).id);
  expect([run.status, run.error, server.cancelled]).toEqual(["killed", undefined, true]);
});

test("a stop that cannot reach the server says so", async () => {
  const server = await agentServer();
  const runtime = scratchRuntime();
  const { id } = await runtime.start(server.spec);
  server.close();
  expect((await runtime.stopTask(id)).run.error).toContain("did not cancel");
});

test("a task that wants input has not ended, and one that is rejected has failed", async () => {
  const server = await agentServer();
  const runtime = scratchRuntime();
  const asking = await runtime.start(server.spec);
  server.become("INPUT_REQUIRED", "Which language?");
  await untilOutput(runtime, asking.id, "Which language?");
  expect(await runtime.get(asking.id)).toMatchObject({
    status: "running",
    remoteState: "input_required",
  });
  await runtime.stopTask(asking.id);

  const { id } = await runtime.start(server.spec);
  server.become("REJECTED", "Too long");
  expect(await runtime.wait(id)).toMatchObject({
    status: "failed",
    error: "The server says rejected: Too long",
  });
});

test("a plain message is a whole answer", async () => {
  const { spec } = await agentServer();
  expect(await scratchRuntime().run({ ...spec, prompt: "Quick" })).toMatchObject({
    status: "completed",
    result: "At once",
  });
});

test("a server that goes for good, or was never there, is the cause of failure", async () => {
  const server = await agentServer();
  const runtime = scratchRuntime();
  const { id } = await runtime.start({ ...server.spec, reconnectMs: 100 });
  server.close();
  expect(await runtime.wait(id)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("The server is unreachable"),
  });
  expect(await runtime.start(server.spec)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("ECONNREFUSED"),
  });
});
