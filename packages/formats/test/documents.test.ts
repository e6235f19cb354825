import path from "node:path";
import { describe, expect, test } from "vitest";
import { folderOf, imported, workInRounds } from "./lists.js";

const roundsOf = async (input) => workInRounds((await imported(input)).list);
const topics = ["Background", "Storage", "Screens", "Security", "Cost", "Speed", "Logs", "Limits"];
const design = (rest, title = "Greenhouse") =>
  `# ${title}\n${topics.map((topic) => `## ${topic}\nSome prose.\n`).join("")}${rest}`;

describe("a design document", () => {
  test.each([
    ["a review checklist", "## Review checklist\n- [ ] Signed"],
    ["checkboxes under a topic", "## Browsers\n- [ ] Safari"],
    ["checkboxes under numbered topics", "## 9. Budget\n- [ ] Agreed\n## 10. Legal\n- [ ] Read"],
    ["a checklist inside the work", "## Implementation\n### Review checklist\n- [ ] Signed"],
    ["future work", "## Future work\n- [ ] Rain sensor"],
    ["next steps", "## Next steps\n1. Read the guide\n2. Ask us"],
    ["planned features", "## Planned\n- Rain sensor"],
    ["a procedure", "## Watering\n### Step 1\nOpen.\n### Step 2\nClose."],
    ["a table of states", "## Progress\n| Step | Shown |\n|-|-|\n| 1 | Queued |\n| 2 | Sent |"],
    ["bullets", "## Tasks\n- Dig\n- Plant"],
    [
      "phases and a second list of the work",
      "## Phase 1\n- [ ] A\n## Phase 2\nB\n## Phase 3\nC\n## Next steps\n- [ ] A",
    ],
    ["one phase", "## Dates\n### Phase 2\n- Charts\n- Alerts"],
    ["a count of steps", "## 5步进度\n文字"],
  ])("with only %s is refused", async (_, rest) => {
    await expect(imported(design(rest))).rejects.toThrow("tasks plan");
  });

  test.each([
    ["## Implementation checklist\n- [ ] A\n- [ ] B\n## Browsers\n- [ ] C", undefined],
    ["## Beds\n- [ ] A\n- [ ] B", "Greenhouse: tasks"],
    ["## Tasks\n- [ ] A\n- [ ] B\n## Future work\n- [ ] C", undefined],
    ["## Phase 1\n- [ ] A\n## Phase 2\n- [ ] B\n## To decide\n- [ ] C", undefined],
    ["## Task list\n### Phase 1\n- [ ] A\n### Deploy\n- [ ] B\n## To decide\n- [ ] C", undefined],
  ])("gives only what it calls work: %j", async (rest, title) => {
    expect((await imported(design(rest, title))).subjects).toEqual(["A", "B"]);
  });

  test("gives its phases when few of them have checkboxes, and reports the others", async () => {
    const { tasks, subjects, warnings } = await imported(
      design(
        "## Phase 1\nMeasure:\n- [ ] Heat\n## Phase 2\nVent.\n## Phase 3\nShade.\n## Ask\n- [ ] Ana",
      ),
    );
    expect(subjects).toEqual(["Phase 1", "Phase 2", "Phase 3"]);
    expect(tasks["Phase 1"].description).toContain("Heat");
    expect(warnings).toEqual([expect.stringContaining("input:26")]);
  });

  test("runs its checklist in order", async () => {
    expect(await roundsOf(design("## To do\n- [ ] A\n- [ ] B"))).toEqual(["A", "B"]);
  });

  test("gives the steps under any heading if its title calls it a plan", async () => {
    const text = design("## Approach\n### Step 1\nDig.\n### Step 2\nPlant.", "Greenhouse plan");
    expect((await imported(text)).subjects).toEqual(["Step 1", "Step 2"]);
  });

  test("a short checklist keeps its items under any heading", async () => {
    expect(await roundsOf("## Browsers\n- [ ] A\n## Review checklist\n- [ ] B")).toEqual(["A B"]);
  });
});

const steps = "### Step 1: Dig\nDeep.\n### Step 2: Plant\nOak.\n";

test.each([
  ["a pasted chat", `## Answer\n${steps}## Answer\n${steps}`, "line 2 start again at line 7"],
  ["options", `## Option A\n${steps}## Option B\n${steps}`, "lines 1 and 6 start alternative"],
  ["notes on a phase", "## Phase 2 results\nGood.\n## Phase 2 risks\nFew.", "the same phase"],
  [
    "a heading that only starts like a number",
    "# 庭\n## タスク一覧\n### 準備\n掘る。",
    "tasks plan",
  ],
  ["a how-to", `# Tool\n## Getting started\n${steps}`, "found no tasks"],
  ["a table of contents", "# Guide\n- [Beds](beds.md)\n- [Paths](#paths)", "found no tasks"],
])("%s is refused", async (_, text, cause) => {
  await expect(imported(text)).rejects.toThrow(cause);
});

test("steps can start again under another heading, and one number can repeat", async () => {
  const text = `## Front\n${steps}## Back\n${steps}### Step 2: Water\nWell.`;
  expect(await roundsOf(text)).toHaveLength(5);
});

describe("checkboxes with no numbers", () => {
  const items = "- [ ] A\n- [ ] B\n- [ ] C";

  test.each(["## Implementation Tasks", "## 1. Implementation", "# Move\n## Steps"])(
    "run in order under %j",
    async (heading) => {
      expect(await roundsOf(`${heading}\n${items}`)).toEqual(["A", "B", "C"]);
    },
  );

  test("run in order in an OpenSpec change, and not in another tasks.md", async () => {
    const [change, text] = ["openspec/changes/add-vents/tasks.md", `# Tasks\n${items}`];
    const folder = folderOf({ [change]: text, "tasks.md": text });
    expect(await roundsOf({ path: path.join(folder, change) })).toEqual(["A", "B", "C"]);
    expect(await roundsOf({ path: path.join(folder, "tasks.md") })).toEqual(["A B C"]);
  });

  test("have only their stated edges once one uses after", async () => {
    expect(await roundsOf(`## Steps\n${items} (after: A)`)).toEqual(["A B", "C"]);
  });
});

test.each([
  "## Phase 1\n- [ ] A\n## Phase 2 (Future): Pond\n- [ ] B\n## Phase 3\n- [ ] C",
  "## Phase 1\n- [ ] A\n## Deferred\n- [ ] B\n## Phase 2\n- [ ] C",
  "## Task 1\nA\n## Task 2: Pond (optional)\nB\n## Task 3\nC",
])("deferred work is on hold and stops nothing: %j", async (text) => {
  const { list, tasks } = await imported(text);
  expect(Object.values(tasks).map(({ stage }) => stage)).toEqual(["ready", "on_hold", "blocked"]);
  expect(await workInRounds(list)).toHaveLength(2);
});

test("a phase's checkboxes are not its tasks when it lists those separately", async () => {
  const phase = (n) => `## Phase ${n}\n### Tasks\n1. Build\n### Tests\n- [ ] It stands\n`;
  expect((await imported(phase(1) + phase(2))).subjects).toEqual(["Phase 1", "Phase 2"]);
});

test("a numbered subsection with no checkboxes is a task beside its neighbour's", async () => {
  const text = "## Phase 1\n### 1.1 Frame\nWeld it.\n### 1.2 Glass\n- [ ] Cut\n- [ ] Fit";
  expect(await roundsOf(text)).toEqual(["1.1", "Cut", "Fit"]);
});

test("a phase of bullets is one task, which is completed if they are all ticked", async () => {
  const { tasks } = await imported(
    "## Phase 1\n- ✅ Dig\n## Phase 2\n- ✅ Plant\n- Check: it stands",
  );
  expect(Object.values(tasks)).toMatchObject([
    { subject: "Phase 1", stage: "completed" },
    { subject: "Phase 2", stage: "ready", description: expect.stringContaining("it stands") },
  ]);
});

test("criteria that are grouped by phase are not the plan", async () => {
  const text =
    "## Phase 1\nA\n## Phase 2\nB\n## Success criteria by phase\n### Phase 1\n- [ ] Fast";
  expect((await imported(text)).subjects).toEqual(["Phase 1", "Phase 2"]);
});

describe("checkboxes that sum up the headings", () => {
  const summary = "## Overview\n- [x] **Phase 1: Beds** - raised\n- [ ] Phase 2: Seeds\n";

  test("are not tasks themselves, and give the status", async () => {
    const { tasks } = await imported(`${summary}## Phase 1: Beds\nDig.\n## Phase 2\n- [ ] Sow`);
    expect(Object.values(tasks)).toMatchObject([
      { subject: "Phase 1: Beds", stage: "completed" },
      { subject: "Sow", stage: "ready" },
    ]);
  });

  test("do not include one that only mentions a phase", async () => {
    const text =
      "## Before\n- [x] Phase 1 is approved\n## Phase 1\n- [ ] Dig\n## Phase 2\n- [ ] Sow";
    expect(await roundsOf(text)).toEqual(["Dig", "Sow"]);
  });
});
