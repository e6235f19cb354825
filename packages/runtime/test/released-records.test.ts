import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { currentProcess } from "@tasks/process";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { readDigest } from "../src/index.js";
import { migrateRecord } from "../src/storage/migrate-record.js";
import { fixture, scratchRuntime } from "./setting.js";

/** A runs folder as that version wrote it, on the same machine after a reboot. Never regenerate one. */
function openReleasedFolder(version = "0.1.0") {
  const files: Record<string, string> = JSON.parse(
    readFileSync(fixture(`runs-${version}.json`), "utf8"),
  );
  const dir = scratchFolder();
  const [, hostname] = currentProcess().split("@");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), text.replaceAll("HOSTNAME", hostname));
  }
  // Otherwise these runs would be pruned for their age.
  return scratchRuntime({
    dir,
    starter: "alice",
    retention: { maxAgeMs: Number.POSITIVE_INFINITY },
  });
}

test("finished runs of version 0.1.0 keep every field, their output and their notifications", async () => {
  const runtime = openReleasedFolder();
  const ids = ["b0000fail", "b000cappe", "a000agent", "d000dream"];
  for (const id of ids) {
    const stored = JSON.parse(readFileSync(path.join(runtime.dir, `ended/${id}.json`), "utf8"));
    const outputFile = path.join(runtime.dir, "files", id, "output");
    expect(await runtime.get(id)).toEqual({ ...stored, outputFile });
  }
  expect((await runtime.read("b0000fail")).output).toBe("built\n");
  const numbers = Array.from({ length: 500 }, (_, index) => `${index + 1}\n`).join("");
  expect(await runtime.read("b000cappe", { offset: 0 })).toMatchObject({
    droppedBytes: 1152,
    output: numbers.slice(1152),
  });
  expect(readDigest(runtime.dir)?.text).toBe("- #1 Design the schema: Three tables");
  const notified = (await runtime.takeNotifications()).map(({ run }) => run.id);
  expect(notified).toEqual(expect.arrayContaining(ids));
});

test("an unfinished run of version 0.1.0 is recorded as failed, with its output", async () => {
  expect(await openReleasedFolder().read("t0000live")).toMatchObject({
    output: "At work\n",
    run: { status: "failed", endReason: "host_died", name: "bob" },
  });
});

test("runs of version 0.2.0 get the labels that a purge looks for", async () => {
  const runs = await openReleasedFolder("0.2.0").list({ all: true });
  const worker = expect.stringMatching(/^\d+\.\d+\.\w+\.\w+@/);
  const labels = runs.map((run) => [run.description.slice(0, 10), run.labels]);
  expect(Object.fromEntries(labels)).toStrictEqual({
    "tasks work": { role: "worker" },
    "#2 Step 2 ": { tasks: "2", worker },
    "#3 check: ": { tasks: "3", worker },
    "notify: fi": { tasks: "" },
    "Plan: A go": { role: "planner" },
    "echo '#1'": undefined,
  });
  const check = runs.find((run) => run.labels?.tasks === "3");
  const shared = { ...check, labels: undefined, description: "#3 #4 check: Step 3 of #9" };
  expect(migrateRecord(shared).labels).toEqual({ tasks: "3 4", worker });
});
