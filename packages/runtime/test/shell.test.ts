import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { scratchRuntime, shell } from "./setting.js";

test("one read gives the status, the exit code and both streams in order", async () => {
  const runtime = scratchRuntime();
  const started = await runtime.start(shell("echo one; echo boom >/dev/stderr; echo two; exit 3"));
  expect(started).toMatchObject({ status: "running", id: expect.stringMatching(/^b[0-9a-z]{8}$/) });
  const { retrievalStatus, run, output } = await runtime.read(started.id, { wait: true });
  expect([retrievalStatus, run.status, output]).toEqual(["success", "failed", "one\nboom\ntwo\n"]);
  expect(run).toMatchObject({ exitCode: 3, outputOffset: 13 });
  expect(readFileSync(run.outputFile, "utf8")).toBe(output);
});

test("a command gets its folder, variables and input, and none of them is stored", async () => {
  const runtime = scratchRuntime();
  const cwd = scratchFolder();
  const spec = { cwd, env: { SECRET: "hunter2", HOME: undefined }, stdin: "hunter2 again" };
  const run = await runtime.run(shell('test "$SECRET$HOME again" = "$(cat)" && pwd', spec));
  expect((await runtime.read(run.id)).output).toBe(`${cwd}\n`);
  const stored = readdirSync(runtime.dir, { recursive: true, encoding: "utf8" })
    .map((name) => path.join(runtime.dir, name))
    .filter((file) => statSync(file).isFile())
    .map((file) => readFileSync(file, "utf8"));
  expect(stored.join()).not.toContain("hunter2");
});

test("runs in a row share no output, and leave no pipe behind", async () => {
  const runtime = scratchRuntime();
  const noisy = shell("(sleep 0.02; echo late) & echo first", { keepChildren: true });
  await runtime.run(noisy);
  for (const word of ["second", "third"]) {
    const { id } = await runtime.run(shell(`sleep 0.05; echo ${word}`));
    expect((await runtime.read(id)).output).toBe(`${word}\n`);
  }
  await expect
    .poll(() => readdirSync(runtime.dir, { recursive: true }).join())
    .not.toContain("/pipe");
});

test("stdin is empty unless given", async () => {
  expect(await scratchRuntime().run(shell("cat"))).toMatchObject({
    status: "completed",
    outputOffset: 0,
  });
});

test("no shell reads the words of an array", async () => {
  const runtime = scratchRuntime();
  const cwd = scratchFolder();
  const run = await runtime.run(shell(["echo", "$(touch x)", "it's"], { cwd }));
  expect((await runtime.read(run.id)).output).toBe("$(touch x) it's\n");
  expect(run.command).toBe("echo '$(touch x)' 'it'\\''s'");
  expect(existsSync(path.join(cwd, "x"))).toBe(false);
});

test.for([
  [shell("no-such-command"), { exitCode: 127, error: "Exit code 127 (command not found)" }],
  [shell(["no-such-command"]), { exitCode: 127 }],
  [shell("true", { cwd: "/no/such" }), { error: "The folder /no/such does not exist" }],
  [shell("kill -9 $$"), { exitCode: 137, signal: "SIGKILL" }],
  [shell("trap 'exit 4' TERM; kill 0"), { exitCode: 4 }],
  [shell(`: ${"x".repeat(3_000_000)}`), { error: expect.stringContaining("E2BIG") }],
])("failure %# is recorded with its cause", async ([spec, expected]) => {
  const runtime = scratchRuntime();
  const { id } = await runtime.run(spec as never);
  expect(await runtime.get(id)).toMatchObject({ status: "failed", ...expected });
});

test("a run started and awaited at once is always found, with all its output", async () => {
  const runtime = scratchRuntime();
  const reader = scratchRuntime({ dir: runtime.dir });
  const outputs = await Promise.all(
    Array.from({ length: 50 }, async (_, index) => {
      const { id } = await runtime.start(shell(`echo ${index}`));
      return (await reader.read(id, { wait: true })).output;
    }),
  );
  expect(outputs).toEqual(Array.from({ length: 50 }, (_, index) => `${index}\n`));
});

test("a wait that times out leaves the run running", async () => {
  const runtime = scratchRuntime();
  const { id } = await runtime.start(shell("sleep 30"));
  expect((await runtime.read(id)).retrievalStatus).toBe("not_ready");
  expect((await runtime.read(id, { wait: true, timeoutMs: 50 })).retrievalStatus).toBe("timeout");
  expect((await runtime.get(id))?.status).toBe("running");
});

test("a command is ended once it has been silent for its idle timeout, and not before", async () => {
  const runtime = scratchRuntime();
  const command = "for n in $(seq 15); do echo $n; sleep 0.1; done; sleep 600";
  const run = await runtime.run(shell(command, { idleTimeoutMs: 1000 }));
  expect(run).toMatchObject({ status: "failed", endReason: "idle" });
  expect((await runtime.read(run.id)).output).toContain("15\n");
});

test.runIf(process.platform === "linux")(
  "a variable that is not UTF-8 reaches a command as it is",
  () => {
    const dir = scratchFolder();
    const host = `import { createRuntime } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
    const runtime = createRuntime({ dir: "${dir}" });
    await runtime.run({ type: "local_bash", command: 'printf %s "$NAME" > ${dir}/seen' });
    await runtime.close();`;
    const script = String.raw`NAME=$(printf 'caf\351 %%s\\1') exec "$0" --input-type=module -e "$1"`;
    execFileSync("sh", ["-c", script, process.execPath, host]);
    expect(readFileSync(`${dir}/seen`, "latin1")).toBe("caf\xe9 %s\\1");
  },
);
