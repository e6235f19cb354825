import { expect, test } from "vitest";
import {
  describeAgent,
  findMissingPermission,
  getAgentCommand,
  getAgentKey,
  getAgentTraits,
  hasPermissions,
  withoutWriteAccess,
} from "../src/index.js";

const stream = { protocol: "stream", async *messages() {} } as const;

test.for([
  [{ protocol: "claude", args: ["--model=opus"] }, false],
  [{ protocol: "claude", args: ["--permission-mode", "plan"] }, true],
  [{ protocol: "codex", args: ["-c", 'model="o"'] }, false],
  [{ protocol: "codex", args: ["-c", "sandbox_mode=workspace-write"] }, true],
  [{ protocol: "opencode", allow: ["edit"] }, true],
  [{ protocol: "acp", command: "npx -y some-agent", allow: [] }, false],
  [{ protocol: "acp", command: "gemini --acp --yolo" }, true],
])("hasPermissions(%j) is %s", ([agent, expected]) => {
  expect(hasPermissions(agent)).toBe(expected);
});

test.for([
  [
    { protocol: "claude" },
    "reportsCost enforcesBudget canResume isReadOnly passesEnvironmentToServers",
  ],
  [{ protocol: "codex", allow: ["edit"] }, "canResume"],
  [{ protocol: "gemini", args: ["--yolo"] }, "canResume mayEditWithoutAsking"],
  [{ protocol: "acp", command: "x" }, "canResume isReadOnly mayEditWithoutAsking"],
  [stream, "reportsCost"],
])("the traits of %j are %s", ([agent, expected]) => {
  const traits = Object.entries(getAgentTraits(agent)).filter(([, value]) => value);
  expect(traits.map(([name]) => name).join(" ")).toBe(expected);
});

test("an agent's name leaves out its flags and variables, and its key has its model", () => {
  const command = "KEY=secret /usr/bin/npx -y some-agent --token secret";
  expect(describeAgent({ protocol: "acp", command })).toBe("npx some-agent");
  expect(getAgentKey({ protocol: "claude", model: "opus" })).toBe("claude opus");
});

test("a preset's command defaults to its program", () => {
  const agents = [{ protocol: "codex" }, { protocol: "codex", command: "npx codex" }, stream];
  expect(agents.map(getAgentCommand)).toEqual([["codex"], "npx codex", undefined]);
});

test("without write access an agent may fetch only if it could before, and that is asked for", () => {
  const restrict = (allow: string[], keepFetch: boolean) =>
    withoutWriteAccess({ protocol: "claude", allow }, { keepFetch }).allow;
  expect(restrict(["all"], true)).toEqual(["fetch"]);
  expect(restrict(["all"], false)).toEqual([]);
  expect(restrict(["edit"], true)).toEqual([]);
});

test.for([
  [{ protocol: "claude", allow: ["edit"] }, "Bash", "execute"],
  [{ protocol: "claude", allow: ["execute"] }, "Bash", undefined],
  [{ protocol: "claude" }, "mcp__db__query", undefined],
  [{ protocol: "opencode" }, "webfetch", "fetch"],
  [{ protocol: "codex", allow: ["execute"] }, "execute", "all"],
  [{ protocol: "acp", command: "x" }, "execute", "execute"],
] as const)("%j would be permitted %s by %s", ([agent, tool, kind]) => {
  expect(findMissingPermission(agent, tool)).toBe(kind);
});
