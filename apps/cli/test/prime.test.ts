import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";

test("prime gives the caller's tasks and the digest that a dream wrote", async () => {
  const { run, json, open } = program();
  const list = await open();
  await list.plan([{ subject: "Design" }, { subject: "Build", owner: "tester" }]);
  await list.complete(1, { result: "Three tables" });
  const { run: dream } = await json(["run", "--type", "dream"]);
  await run(["output", dream.id, "--wait"]);
  await list.archive();

  const { stdout } = await run(["prime"]);
  expect(stdout).toMatch(/Yours:\n#2 \[pending\] Build.*Earlier work:.*Three tables/s);
  expect(await json(["prime"])).toEqual({ text: stdout.trimEnd(), exit: 0 });
});

let nextId = 0;
const reply = (block, id = `reply${nextId++}`) => ({
  type: "assistant",
  message: { id, content: [block] },
});
const call = (name) => ({ type: "tool_use", name, id: `call${nextId++}` });
const result = (size) => ({ type: "user", message: { content: "语".repeat(size) } });
const turns = (count, size = 1) =>
  Array.from({ length: count }, () => [reply(call("Bash")), result(size)]).flat();

async function hooked() {
  const { run, open, home } = program();
  await (await open()).create({ subject: "Build" });
  const transcript = path.join(home, "transcript.jsonl");
  const fire = async (lines, event = {}) => {
    fs.appendFileSync(transcript, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    const input = JSON.stringify({
      hook_event_name: "UserPromptSubmit",
      transcript_path: transcript,
      ...event,
    });
    const { stdout, stderr } = await run(["prime", "--claude-code-hook"], { input });
    expect(stderr).toBe("");
    return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
  };
  return { fire, transcript };
}

test("the hook reminds ten turns after the last use, and again ten turns later", async () => {
  const { fire } = await hooked();
  expect(await fire([reply(call("mcp__tasks__TaskUpdate")), ...turns(9, 100_000)])).toBe("");
  const reminder = await fire(turns(1));
  expect(reminder).toContain("#1. [pending] Build");
  const given = { attachment: { type: "hook_additional_context", content: [reminder] } };
  expect(await fire([given, ...turns(9)])).toBe("");
  expect(await fire(turns(1))).toBe(reminder);
  expect(await fire([], { agent_id: "a subagent" })).toBe("");
  expect(await fire([{ type: "system", subtype: "compact_boundary" }, ...turns(2)])).toBe("");
});

test("a reply is one turn however many lines it has, even before it is written", async () => {
  const { fire } = await hooked();
  const parallel = Array.from({ length: 9 }, () => [reply(call("Read"), "one"), result(1)]).flat();
  expect(await fire([...parallel, ...turns(8)])).toBe("");
  const batch = (tool_name) => ({
    hook_event_name: "PostToolBatch",
    tool_calls: [{ tool_name, tool_use_id: "unwritten" }],
  });
  expect(await fire([], batch("TaskUpdate"))).toBe("");
  expect(await fire([], batch("Bash"))).toContain("Build");
});

test("the hook reads only the end of a transcript", async () => {
  const { fire, transcript } = await hooked();
  // A hole takes no disk, and is more than a process can hold.
  fs.writeFileSync(transcript, "");
  fs.truncateSync(transcript, 2 ** 36);
  expect(await fire([{}, ...turns(3)])).toBe("");
  expect(await fire(turns(7))).toContain("Build");
});
