import { execFile, spawnSync } from "node:child_process";
import fs, { linkSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { promisify } from "node:util";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { readOutput } from "../src/storage/output-reader.js";
import { OutputWriter } from "../src/storage/output-writer.js";
import { fixture, scratchRuntime, shell, startElsewhere } from "./setting.js";

function bytesIn(folder: string) {
  const sizes = readdirSync(folder).map(
    (name) => statSync(path.join(folder, name), { throwIfNoEntry: false })?.size ?? 0,
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}

async function finalRecordOf(program: string, args: string[]) {
  const { stdout } = await promisify(execFile)(program, args);
  return JSON.parse(stdout.trim().split("\n")[1]);
}

test("pages join up to the newest output, never split a character, and fit the cap", () => {
  const chunks = fc.array(fc.string({ unit: "grapheme", maxLength: 300, size: "max" }), {
    maxLength: 12,
  });
  fc.assert(
    fc.property(chunks, fc.integer({ min: 4, max: 200 }), (texts, maxBytes) => {
      const folder = scratchFolder();
      const writer = new OutputWriter(folder, 2048);
      for (const text of texts) writer.write(Buffer.from(text));
      writer.close();
      const all = Buffer.from(texts.join(""));
      const first = readOutput(folder, { offset: 0, maxBytes }, true);
      let joined = first.output;
      for (let offset = first.nextOffset; offset < all.length; ) {
        const page = readOutput(folder, { offset, maxBytes }, true);
        expect(page.nextOffset - offset).toBeLessThanOrEqual(maxBytes);
        joined += page.output;
        offset = page.nextOffset;
      }
      expect(Buffer.from(joined)).toEqual(all.subarray(first.offset));
      expect(all.length - first.droppedBytes).toBeGreaterThanOrEqual(Math.min(all.length, 800));
      expect(texts.join("").endsWith(readOutput(folder, { maxBytes }, true).output)).toBe(true);
      expect(bytesIn(folder)).toBeLessThanOrEqual(2048);
    }),
    { seed: 5, numRuns: 40 },
  );
});

test("half a character is held back until the rest has come", () => {
  const folder = scratchFolder();
  const writer = new OutputWriter(folder, 2048);
  writer.write(Buffer.from("a€").subarray(0, 3));
  expect(readOutput(folder, {}, false)).toMatchObject({ output: "a", nextOffset: 1 });
  writer.close();
});

test("a rotation that was cut short is read correctly and then finished", () => {
  const folder = scratchFolder();
  const first = new OutputWriter(folder, 2048);
  first.write(Buffer.alloc(896, "a"));
  first.close();
  linkSync(path.join(folder, "output"), path.join(folder, "output.0-768"));
  expect(readOutput(folder, { offset: 0 }, true).output).toBe("a".repeat(896));
  const second = new OutputWriter(folder, 2048);
  second.write(Buffer.from("b"));
  second.close();
  expect(readOutput(folder, { offset: 0 }, true).output).toBe(`${"a".repeat(896)}b`);
});

test("every byte of binary output is there once the status is final", async () => {
  const runtime = scratchRuntime();
  const cwd = scratchFolder();
  const run = await runtime.run(shell("head -c 1000000 /dev/urandom | tee copy", { cwd }));
  expect(readFileSync(run.outputFile).equals(readFileSync(path.join(cwd, "copy")))).toBe(true);
  expect((await runtime.read(run.id)).nextOffset).toBe(1_000_000);
});

test("an endless printer stays under its cap, and reads during rotation are true to their offsets", async () => {
  const runtime = scratchRuntime();
  const spec = shell("seq 100000000 999999999", { maxOutputBytes: 200_000 });
  const { id, outputFile } = await startElsewhere(runtime.dir, spec);
  for (let dropped = 0; dropped < 20_000_000; ) {
    const { output, offset, droppedBytes } = await runtime.read(id, {
      offset: 0,
      maxBytes: 200_000,
    });
    const skipped = (10 - (offset % 10)) % 10;
    const numbers = output.slice(skipped).split("\n").slice(0, -1);
    const first = 100_000_000 + (offset + skipped) / 10;
    expect(numbers.findIndex((number, index) => Number(number) !== first + index)).toBe(-1);
    expect(bytesIn(path.dirname(outputFile))).toBeLessThanOrEqual(200_000);
    dropped = droppedBytes;
  }
  expect((await runtime.get(id))?.status).toBe("running");
});

test("300 MB of output takes no more memory than none, and the last line is in the file", async () => {
  const host = (command: string) =>
    finalRecordOf(process.execPath, [
      fixture("host.mjs"),
      scratchFolder(),
      JSON.stringify(shell(command, { maxOutputBytes: 5e6 })),
    ]);
  const quiet = await host("true");
  const loud = await host("head -c 300000000 /dev/zero; echo last");
  expect(loud.peakKilobytes - quiet.peakKilobytes).toBeLessThan(25_000);
  expect(loud.outputOffset).toBe(300_000_005);
  expect(loud.outputOffset - loud.droppedBytes).toBeLessThan(5e6);
  expect(readFileSync(loud.outputFile, "utf8").endsWith("\0last\n")).toBe(true);
});

test("a full disk ends the run, and the cause is recorded on that disk", async (context) => {
  const dir = scratchFolder();
  const onSmallDisk = [
    "-rm",
    "sh",
    "-c",
    'mount -t tmpfs -o size=256k none "$0" && exec "$@"',
    dir,
  ];
  const canMount = spawnSync("unshare", [...onSmallDisk, "true"]).status === 0;
  skipIfMissing(context, canMount ? undefined : "a private tmpfs cannot be mounted");
  const host = [process.execPath, fixture("host.mjs"), dir, JSON.stringify(shell("yes"))];
  expect(await finalRecordOf("unshare", [...onSmallDisk, ...host])).toMatchObject({
    status: "failed",
    endReason: "output_failed",
    error: expect.stringMatching(/no space left/i),
  });
});

test("following gives each part once, and ends with the run", async () => {
  const runtime = scratchRuntime();
  const cwd = scratchFolder();
  const { id } = await runtime.start(
    shell("echo one; until test -e go; do sleep 0.02; done; echo two", { cwd }),
  );
  let text = "";
  for await (const { output } of runtime.follow(id, { offset: 0 })) {
    text += output;
    if (output === "one\n") await runtime.run(shell("touch go", { cwd }));
  }
  expect(text).toBe("one\ntwo\n");
});

test("following ends although the output has been emptied", async () => {
  const runtime = scratchRuntime();
  const { id, outputFile } = await runtime.run(shell("echo one"));
  truncateSync(outputFile);
  const pages = runtime.follow(id);
  expect((await pages.next()).value.output).toBe("");
  expect((await pages.next()).done).toBe(true);
});

test.for([
  [true, ["live", "live ended"]],
  [false, []],
])("with flush: %s, the records at each flush of a run's end are %j", async ([flush, expected]) => {
  const runtime = scratchRuntime({ flush: flush as boolean });
  const seen: string[] = [];
  const holdsRecord = (shelf: string) => readdirSync(path.join(runtime.dir, shelf)).length > 0;
  const spy = vi.spyOn(fs, "fsyncSync");
  spy.mockImplementation(() => void seen.push(["live", "ended"].filter(holdsRecord).join(" ")));
  syncBuiltinESMExports();
  await runtime.run(shell("true"));
  spy.mockRestore();
  syncBuiltinESMExports();
  expect(seen).toEqual(expected);
});

test("finished runs are pruned by total size, oldest first, and by clean", async () => {
  const runtime = scratchRuntime({ retention: { maxTotalBytes: 250_000 } });
  const live = await runtime.start(shell("sleep 30"));
  const ids = [];
  for (let round = 0; round < 4; round++)
    ids.push((await runtime.run(shell("head -c 100000 /dev/zero"))).id);
  expect((await runtime.list({ all: true })).map((run) => run.id)).toEqual([
    live.id,
    ...ids.slice(2),
  ]);
  expect((await runtime.clean({ olderThanMs: 60_000 })).removed).toEqual([]);
  expect((await runtime.clean()).removed).toHaveLength(2);
  expect(readdirSync(path.join(runtime.dir, "files"))).toEqual([live.id]);
});

test("finished runs are pruned by age", async () => {
  const runtime = scratchRuntime({ retention: { maxAgeMs: 0 } });
  await runtime.run(shell("true"));
  await runtime.close();
  expect(await runtime.list({ all: true })).toEqual([]);
});
