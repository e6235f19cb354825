// Runs the macOS code on Linux, and checks that it never waits for the pipe to be readable.
import { readFileSync } from "node:fs";
import net from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchRuntime, shell } from "./setting.js";

vi.mock("node:os", async (original) => ({ ...(await original()), platform: () => "darwin" }));

test.for([
  ["a copier", undefined],
  ["the host, under a small cap,", 200_000],
])("%s reads a write that is larger than the pipe", async ([, maxOutputBytes]) => {
  const spy = vi.spyOn(net, "Socket");
  onTestFinished(() => spy.mockRestore());
  const command = "dd if=/dev/zero bs=500000 count=1 2>/dev/null; echo end";
  const run = await scratchRuntime().run(shell(command, { maxOutputBytes, timeoutMs: 20_000 }));
  expect(run).toMatchObject({ status: "completed", outputOffset: 500_004 });
  expect(readFileSync(run.outputFile, "utf8").slice(-4)).toBe("end\n");
  expect(spy.mock.calls.filter(([options]) => options?.onread)).toHaveLength(0);
});
