import { describe, expect, test } from "vitest";
import { imported, workInRounds } from "./lists.js";

const roundsOf = async (text) => workInRounds((await imported(text)).list);

const cursor = `---
name: Rain gauge
todos:
  - id: read
    content: "Read: the sensor"
    status: completed
  - id: store
    content: Store it
    status: pending
  - id: draw
    content: Draw it
    status: pending
---
# Rain gauge
- [ ] Not a task
`;

const gsd = `---
phase: 01-gauge
---
<tasks>
<task type="auto">
  <name>Read the sensor</name>
  <action>
    - Keep it if a < b && b < 9
  </action>
</task>
<task type="auto"><name>Store it</name></task>
<task type="checkpoint:human-verify" gate="blocking">
  <how-to-verify>Pour water in</how-to-verify>
</task>
<task type="auto"><name>Draw it</name></task>
</tasks>
<success_criteria>
- [ ] It is dry
</success_criteria>
`;

const execPlan = `# Rain gauge
## Progress
- [x] (2026-05-01) Read the sensor
- [ ] Store it
- [ ] Draw it
## Decision Log
Millimetres.
## Plan of Work
### Milestone 1: Sensor
Read and store.
### Milestone 2: Chart
Draw.
`;

describe.each([
  ["as written", (text) => text],
  ["with a byte order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["with blank lines and trailing spaces", (text) => `\n${text.replaceAll("\n", " \n\n")}`],
])("%s", (_, save) => {
  test.each([
    ["a Cursor plan", cursor, ["Store", "Draw"]],
    ["a GSD plan", gsd, ["Read", "Store"]],
    ["an ExecPlan", execPlan, ["Store", "Draw"]],
  ])("%s gives its open tasks in order", async (name, text, rounds) => {
    const { formatName, list } = await imported(save(text));
    expect([formatName, await workInRounds(list)]).toEqual([name, rounds]);
  });
});

describe("Cursor", () => {
  test("stated dependencies replace the order", async () => {
    expect(await roundsOf(cursor.replace("Draw it", "Draw it\n    dependencies: [read]"))).toEqual([
      "Store Draw",
    ]);
  });

  test("with no todos, the text is the plan", async () => {
    expect(await roundsOf("---\ntodos: []\n---\n- [ ] A")).toEqual(["A"]);
  });

  test("broken front matter is refused with its line", async () => {
    await expect(imported(cursor.replace("Store it", "Store: it"))).rejects.toThrow("input:8");
  });
});

describe("GSD", () => {
  test("a task keeps its elements, and a checkpoint waits for a person", async () => {
    const { tasks } = await imported(gsd);
    expect(tasks).toMatchObject({
      "Read the sensor": { description: "<action>\n  - Keep it if a < b && b < 9\n</action>" },
      "Checkpoint: human-verify": { hold: "A checkpoint for a person" },
      "Draw it": { blockedBy: ["Checkpoint: human-verify"] },
    });
  });

  test("a task with no name is refused, and the criteria do not take its place", async () => {
    await expect(imported(gsd.replace("<name>Store it</name>", ""))).rejects.toThrow("tasks plan");
  });

  test("elements in a code block are an example", async () => {
    expect(await roundsOf("```\n<task><name>A</name></task>\n```\n- [ ] B")).toEqual(["B"]);
  });
});

test("the stories of BMAD's epics run in order", async () => {
  const { subjects, shape } = await imported(
    "# Epics\n## Epic List\n### Epic 1: Rain\n## Epic 1: Rain\n### Story 1.1: Read\n- A rule\n## Epic 2: Wind\n### Story 2.1: Spin",
  );
  expect([subjects, shape.longestChain]).toEqual([["Story 1.1: Read", "Story 2.1: Spin"], 2]);
});

test("every task of a GSD plan is read, however its tags are laid out", async () => {
  const text = `<tasks><task type="auto" status="done"><name>A</name></task>
  <task
    type="auto"><name>B</name>
- A list with no indent
  </task>
  <task type="auto"><name>C</name></task><task type="auto"><name>D</name>
\`\`\`xml
<task type="auto"><name>An example</name>
\`\`\`
  </task>
<!--
<task type="auto"><name>Dropped</name></task>
--> <task type="auto"><name>E</name></task>
</tasks>`;
  expect(await roundsOf(text)).toEqual(["B", "C", "D", "E"]);
});

test("a GSD plan is refused if a stray code fence would hide a task", async () => {
  const task = (name) => `<task type="auto"><name>${name}</name>\n<action>~~~\nx\n~~~\n</task>\n`;
  await expect(imported(task("A") + task("B"))).rejects.toThrow(/fence at line 4.*tasks plan/);
});

test("a Cursor plan whose only dependency is not in the file still runs in order", async () => {
  const text = cursor.replace("content: Draw it", "content: Draw it\n    dependencies: [gone]");
  expect(await roundsOf(text)).toEqual(["Store", "Draw"]);
});

test.each([
  ["ticks are the bullets of its criteria", "Acceptance criteria:\n- ✅ It builds", "pending"],
  ["an open checkbox ends with a tick", "- [ ] Show a ✅", "pending"],
  ["it describes a status field", "It returns:\n- id: 7\n- status: completed", "pending"],
  ["it is only a list of ticked items", "- ✅ Wire it\n- Test it ✅", "completed"],
  ["it has a status line", "Wire it.\n- Status: completed", "completed"],
])("the status of a section where %s", async (_, body, status) => {
  const { tasks } = await imported(`# Plan\n## Task 1: A\n${body}\n## Task 2: B\nLater.`);
  expect(tasks["Task 1: A"].status).toBe(status);
});
