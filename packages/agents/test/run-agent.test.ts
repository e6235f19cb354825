import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { runAgent } from "../src/index.js";

/** Stands in for Claude Code, and answers with its arguments. */
const echoArguments = {
  protocol: "claude",
  command: [
    process.execPath,
    "-e",
    'console.log(JSON.stringify({ type: "result", result: process.argv.join(" ") }))',
    "--",
  ],
} as const;

test("the host's spawn starts the program, and no file of the turn is left", async () => {
  const programs: string[] = [];
  const { result = "" } = await runAgent(
    { agent: echoArguments, prompt: "go", mcpServers: { tasks: { command: "x" } } },
    {
      spawn(program, args, options) {
        programs.push(program);
        return spawn(program, args, options);
      },
    },
  );
  expect(programs).toEqual([process.execPath]);
  const [, config] = result.match(/--mcp-config (\S+)/);
  expect(existsSync(config)).toBe(false);
});

test("a missing program is the report's error", async () => {
  const agent = { protocol: "codex", command: ["no-such-agent"] } as const;
  expect((await runAgent({ agent, prompt: "go" }, { spawn })).error).toContain("no-such-agent");
});

test("an abort ends the process, and keeps the partial answer", async () => {
  const script = `echo '{"type": "assistant", "message": {"content": "So far"}}'; exec sleep 80`;
  const agent = { protocol: "claude", command: ["sh", "-c", script] } as const;
  const controller = new AbortController();
  const host = { spawn, signal: controller.signal, onOutput: () => controller.abort() };
  expect(await runAgent({ agent, prompt: "go" }, host)).toMatchObject({
    result: "So far",
    error: "It was stopped",
  });
});

test("an agent in this process waits for the gate, and never starts if that fails", async () => {
  const events: string[] = [];
  async function* messages() {
    events.push("started");
    yield { type: "result", result: "Done" };
  }
  const run = (gate: () => Promise<unknown>) =>
    runAgent({ agent: { protocol: "stream", messages }, prompt: "go", gate }, { spawn });
  expect((await run(() => Promise.reject(new Error("No")))).error).toBe("No");
  await run(() => new Promise(setImmediate).then(() => events.push("opened")));
  expect(events).toEqual(["opened", "started"]);
});
