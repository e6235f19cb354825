import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { currentProcess } from "@tasks/process";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { readDigest } from "../src/index.js";
import { fixture, scratchRuntime } from "./setting.js";

// The files of a runs folder, by path, as version 0.1.0 wrote them. Never regenerate them.
const files: Record<string, string> = JSON.parse(readFileSync(fixture("runs-0.1.0.json"), "utf8"));

/** The folder as it would be found on the same machine after a reboot. */
function openReleasedFolder() {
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
