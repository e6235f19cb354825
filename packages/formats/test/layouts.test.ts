import path from "node:path";
import { describe, expect, test } from "vitest";
import { importTasks } from "../src/index.js";
import { emptyList, exported, folderOf, imported, workInRounds } from "./lists.js";

const roundsOf = async (text, options?) => workInRounds((await imported(text, options)).list);

const specKit = `# Tasks: Bird feeder

## Phase 1: Setup
- [ ] T001 Start
- [ ] T002 [P] Lint
- [ ] T003 [P] Format
## Phase 2: User Story 1 - Weigh the seed
### Tests
- [ ] T004 [P] [US1] Test the scale
### Code
- [ ] T005 [P] [US1] Read the scale
## Phase 3: User Story 2 - Count the birds
- [ ] T006 [US2] Count
## Phase 4: Polish
- [ ] T007 Document
`;
const storiesInOrder = ["T001", "T002 T003", "T004", "T005", "T006", "T007"];

describe("spec-kit", () => {
  test("phases run in order, and [P] neighbours side by side", async () => {
    const { list, formatName, shape } = await imported(specKit);
    expect([formatName, shape]).toEqual([
      "a spec-kit plan",
      { tasks: 7, ready: 1, longestChain: 6 },
    ]);
    expect(await workInRounds(list)).toEqual(storiesInOrder);
  });

  test.each(["US2 must not start before US1 ends", "Stories can run in parallel"])(
    "stories run in order, whatever the prose says: %j",
    async (note) => {
      expect(await roundsOf(`${specKit}## Dependencies\n${note}`)).toEqual(storiesInOrder);
    },
  );

  test("a task names its file, relative to the repository, and its section", async () => {
    const folder = folderOf({ ".git/HEAD": "", "specs/tasks.md": specKit });
    const { tasks } = await imported({ path: path.join(folder, "specs/tasks.md") });
    expect(tasks["T001 Start"].description).toBe(
      'Source: specs/tasks.md, section "Phase 1: Setup"',
    );
  });

  test("two large parallel phases keep their order with a linear number of edges", async () => {
    const phase = (n) => `## Phase ${n}\n${`- [ ] T00${n} [P] Work\n`.repeat(60)}`;
    const { list } = await imported(phase(1) + phase(2));
    const { tasks } = await list.list();
    expect(tasks.flatMap(({ blockedBy }) => blockedBy).length).toBeLessThan(120);
    expect(tasks.filter(({ stage }) => stage === "ready")).toHaveLength(60);
  });
});

describe("numbered plans", () => {
  test("1.1 is a subtask of 1, indented or not", async () => {
    const text = "- [ ] 1. A\n- [ ] 1.1 B\n  - [ ] 1.2 C\n- [ ] 2. D";
    expect(await roundsOf(text)).toEqual(["1.1", "1.2", "1.", "2."]);
  });

  test.each(["*", "\\*"])("an item marked %s is held and blocks nothing", async (star) => {
    const { list, tasks } = await imported(
      `- [ ] 1. A\n  - [ ]${star} 1.1 B\n  - [ ] 1.2 C\n- [ ] 2. D`,
    );
    expect(tasks["1.1 B"]).toMatchObject({ parent: undefined, hold: 'Optional part of "1. A"' });
    expect(await workInRounds(list)).toEqual(["1.2", "1.", "2."]);
  });

  test("a started parent is pending, and started leaves are listed", async () => {
    const { tasks, started } = await imported("- [-] 1. A\n  - [-] 1.1 B\n  - [~] 1.2 C");
    expect(Object.values(tasks).map(({ stage }) => stage)).toEqual([
      "blocked",
      "in_progress",
      "blocked",
    ]);
    expect(started).toEqual(["2"]);
  });

  test("a completed task does not let later ones overtake an unfinished one", async () => {
    expect(await roundsOf("- [ ] 1.1 A\n- [x] 1.2 B\n- [ ] 1.3 C")).toEqual(["1.1", "1.3"]);
  });

  test("a stated edge wins over the order", async () => {
    const { list, warnings } = await imported("- [ ] 1.1 A (after: 1.3)\n- [ ] 1.2 B\n- [ ] 1.3 C");
    expect([warnings, await workInRounds(list)]).toEqual([[], ["1.3", "1.1", "1.2"]]);
  });

  test("waves replace the order, and a checkpoint waits for everything above it", async () => {
    const waves = JSON.stringify(
      { waves: [{ tasks: ["1.1", "2.1"] }, { tasks: ["1.2"] }] },
      null,
      1,
    );
    const items = ["1. A", "1.1 B", "1.2 C", "2. D", "2.1 E", "3. Checkpoint"];
    const text = `${items.map((item) => `- [ ] ${item}\n`).join("")}\n\`\`\`json\n${waves}\n\`\`\``;
    expect(await roundsOf(text)).toEqual(["1.1 2.1", "1.2 2.", "1.", "3."]);
  });

  test("an export of numbered tasks gains no order", async () => {
    const { list } = await imported("- [ ] 1. A\n- [ ] 2. B", { order: "parallel" });
    expect(await roundsOf(await exported(list, "markdown"))).toEqual(["1. 2."]);
  });
});

test("a BMAD story gives its tasks, and not its criteria or review", async () => {
  const { list, warnings } = await imported(`# Story 1.2
## Acceptance Criteria
- [ ] Works
## Tasks / Subtasks
- [ ] Form (AC: 1)
  - [ ] Field
- [ ] Save
## QA Results
- [ ] Reviewed`);
  expect(await workInRounds(list)).toEqual(["Field", "Form", "Save"]);
  expect(warnings).toEqual([expect.stringContaining("input:3, 9")]);
});

describe("headings", () => {
  test("a task heading takes its whole section, and its status from its steps", async () => {
    const { tasks } = await imported(`# Lamp
### Task 1: Wire
- [x] Strip
### Task 2: Switch
Use a relay.
#### Detail
- [ ] Solder
\`\`\`
### Task 9: Quoted
\`\`\`
---
## Success criteria
- [ ] It lights`);
    expect(tasks).toEqual({
      "Task 1: Wire": expect.objectContaining({ status: "completed" }),
      "Task 2: Switch": expect.objectContaining({
        stage: "ready",
        description:
          'Use a relay.\n#### Detail\n- [ ] Solder\n```\n### Task 9: Quoted\n```\n\nSource: section "Lamp"',
      }),
    });
  });

  test.each([
    ["Phase 1: One", "Phase 2: Two"],
    ["🚀 **Stage A**", "Stage B"],
    ["阶段一", "第二阶段"],
    ["Vaihe 1", "Vaihe 2"],
    ["1. Storage", "2. Screens"],
  ])("checkboxes under %s and %s run in order", async (first, second) => {
    expect(await roundsOf(`## ${first}\n- [ ] A\n- [ ] B\n## ${second}\n- [ ] C`)).toEqual([
      "A",
      "B",
      "C",
    ]);
  });

  test.each([
    "Task 1: Wire ✅",
    "✅ Task 1: Wire",
    "Task 1: ✅ Wire",
    "Task 1: Wire ✅ **DONE** (May 3)",
    "Task 1: Wire (Completed - May 2026)",
  ])("%s is completed", async (title) => {
    const { tasks } = await imported(`## ${title}\n## Task 2: Test`);
    expect(Object.values(tasks)[0]).toMatchObject({
      subject: expect.stringMatching(/^Task 1: +Wire$/),
      status: "completed",
    });
  });

  test.each([
    ["Task 1: Draw a ✓ on paid bills", ""],
    ["Task 1: Hide (done) bills", ""],
    ["Task 1: Add an (optional) note", ""],
    ["Task 1: Seed the bills", "```yaml\nstatus: done\n```"],
    ["Task 1: Sort the bills", "- Edit `sort.ts` (after line 9)\n\n**After:** newest first"],
  ])("%s is ready, with its whole subject and no warning", async (subject, body) => {
    const { tasks, warnings } = await imported(`## ${subject}\n${body}\n## Task 2: Test`);
    expect([tasks[subject].stage, warnings]).toEqual(["ready", []]);
  });

  test.each(["Done, except the tests", "API ✅ and screens to do"])(
    "the status %j is not understood, so the task is held",
    async (status) => {
      const { tasks } = await imported(`## Task 1\nStatus: ${status}\n## Task 2`);
      expect(tasks["Task 1"].stage).toBe("on_hold");
    },
  );

  test("a phase of prose is one task, with the status that it states", async () => {
    const phase = (n, status) =>
      `## Stage ${n}\n**Goal**: G\n**Success Criteria**:\n- [ ] C\n\n**Status**: ${status}\n`;
    const { tasks } = await imported(phase(1, "✅ Complete (May 3)") + phase(2, "Not Started"));
    expect(tasks).toMatchObject({
      "Stage 1": { stage: "completed" },
      "Stage 2": { stage: "ready" },
    });
    expect(Object.keys(tasks)).toHaveLength(2);
  });

  test("of a summary, a how-to and a checklist, only the checklist gives tasks", async () => {
    const { subjects } = await imported(
      "## Summary\n### Phase 1\nText\n### Phase 2\nText\n## How to\n### Step 1\nText\n## Work\n### Phase 1\n- [ ] A\n### Phase 2\n- [ ] B",
    );
    expect(subjects).toEqual(["A", "B"]);
  });

  test("status headings give the status, and Blocked holds only what names no blocker", async () => {
    const { tasks } = await imported(
      "## Done ✅\n- [ ] A\n## In progress\n- [ ] B (#7)\n## Blocked\n- [ ] C\n  Blocked by: #7 (the base)\n- [ ] D\n## Testing\n- [ ] E",
    );
    expect(Object.values(tasks).map(({ stage }) => stage)).toEqual([
      "completed",
      "in_progress",
      "blocked",
      "on_hold",
      "ready",
    ]);
  });
});

test("the rows of a table of steps run in order, with their other cells as the description", async () => {
  const { tasks, subjects } = await imported(
    "| # | Task | Output | Status |\n|---|---|---|---|\n| 1 | Dig | A hole | ✅ |\n| 2 | Plant | A tree | |\n\n| File | Size |\n|-|-|\n| a | 1 |\n\n- A principle",
  );
  expect(subjects).toEqual(["1 Dig", "2 Plant"]);
  expect(tasks["1 Dig"]).toMatchObject({ status: "completed", description: "Output: A hole" });
  expect(tasks["2 Plant"].blockedBy).toEqual(["1 Dig"]);
});

test("a numbered list under Steps is the plan, and the document's other bullets are not", async () => {
  const { tasks, subjects } = await imported(
    "# Move\n## Background\nWe grew.\n- Too small\n## Steps\n1. Pack\n   - Books first\n2. Drive",
  );
  expect(subjects).toEqual(["Pack", "Drive"]);
  expect(tasks).toMatchObject({
    Pack: { description: expect.stringContaining("- Books first") },
    Drive: { blockedBy: ["Pack"] },
  });
});

test.each([
  ["goals", "# Search\n## Goals\n- Find\n## Non-goals\n- Share\n## Open questions\n- How?"],
  ["a PRD", "# PRD: Search\n## Phase 1\n- Find\n## Phase 2\n- [ ] Share"],
  ["user stories", "# Search\n### US-001: Find\n**Acceptance Criteria:**\n- [ ] Fast"],
  ["a README", "# Tool\n## Features\n- Fast\n## Usage\n- Run it"],
  ["a letter", "Dear Ana,\nI saw:\n- a fox\n- a hen\n\nYours,\nBo"],
  ["an unknown CSV file", 'Nom,Clé,État,Texte\nA,1,Fini,"Voir:\n- [ ] un\n- [ ] deux"'],
  ["a list of books", '[{"title": "Emma", "year": 1815}]'],
  ["another tool's JSON", '{"tasks": [{"title": "A", "done": true}]}'],
])("%s is refused, with a pointer to tasks plan", async (_, text) => {
  await expect(importTasks(await emptyList(), { text })).rejects.toThrow("tasks plan");
});

test("the order can be overridden, and stated edges stay", async () => {
  expect(await roundsOf(`${specKit}- [ ] T008 End (after: T001)`, { order: "parallel" })).toEqual([
    "T001 T002 T003 T004 T005 T006 T007",
    "T008",
  ]);
  expect(await roundsOf("- [ ] A\n- [ ] B\n  - [ ] C", { order: "sequential" })).toEqual([
    "A",
    "C",
    "B",
  ]);
  expect(await roundsOf(specKit, { order: "sequential" })).toHaveLength(7);
});
