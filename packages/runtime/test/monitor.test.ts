import { renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { livenessOf } from "@tasks/process";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { fixture, scratchRuntime, untilOutput } from "./setting.js";

function monitoredFile() {
  const file = path.join(scratchFolder(), "state");
  const set = (text: string) => {
    writeFileSync(`${file}.next`, text);
    renameSync(`${file}.next`, file);
  };
  set("first");
  const command = [process.execPath, fixture("file-server.mjs"), file];
  return { set, spec: { type: "monitor_mcp" as const, uri: "file://state", command } };
}

test("each change is appended and raises an event, until a stop ends the server", async () => {
  const runtime = scratchRuntime();
  const { set, spec } = monitoredFile();
  const events: string[] = [];
  runtime.subscribe((event) => event.kind === "event" && events.push(event.text));
  const { id } = await runtime.start(spec);
  await untilOutput(runtime, id, "first");
  for (const text of ["second", "third"]) {
    set(text);
    await untilOutput(runtime, id, text);
  }
  const { run } = await runtime.stopTask(id);
  expect(run).toMatchObject({ status: "killed", changeCount: 2 });
  expect(run.error).toBeUndefined();
  expect(events).toEqual(["second", "third"]);
  expect((await runtime.read(id)).output).toBe("first\nsecond\nthird\n");
  expect(livenessOf(run.process ?? "")).toBe("dead");
});

test("a server that dies, or is none, is the cause of failure", async () => {
  const runtime = scratchRuntime();
  const { set, spec } = monitoredFile();
  const { id } = await runtime.start(spec);
  await untilOutput(runtime, id, "first");
  set("exit");
  expect(await runtime.wait(id)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("code 5"),
  });
  expect((await runtime.run({ ...spec, command: "echo hello" })).error).toContain("hello");
});
