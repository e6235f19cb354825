import { expect, test } from "vitest";
import { imported } from "./lists.js";

const plan = `# Launch

Prose, with a [link](https://example.com).

## Build

- [x] Design the schema (id: schema)
* [ ] Write the API (after: schema; priority: high; labels: api, v2; owner: @bob)
  Use REST.

  - with paging
  + [X] Routes
  + [>] Auth (after: Routes)

## Ship

1. [ ] Test, then fix (after: "Write the API", schema)
2) [ ] Release (after: 1) (hold: legal review)
`;

test("a checklist gives tasks, subtasks, edges and descriptions", async () => {
  const { tasks, format, warnings } = await imported(plan);

  expect([format, warnings]).toEqual(["markdown", []]);
  expect(tasks).toMatchObject({
    "Design the schema": { status: "completed" },
    "Write the API": {
      status: "pending",
      description: "Use REST.\n\n- with paging",
      blockedBy: ["Design the schema"],
      priority: 1,
      labels: ["api", "v2"],
      owner: "bob",
      metadata: { importedFrom: { fields: { section: "Build" } } },
    },
    Routes: { status: "completed", parent: "Write the API" },
    Auth: { status: "in_progress", parent: "Write the API", blockedBy: ["Routes"] },
    "Test, then fix": { parent: undefined, blockedBy: ["Design the schema", "Write the API"] },
    Release: { blockedBy: ["Test, then fix"], hold: "legal review" },
  });
});

test.each([
  ["a byte order mark", `\uFEFF${plan}`],
  ["Windows line ends", plan.replaceAll("\n", "\r\n")],
  ["colour codes", plan.replace(/.+/g, "\x1b[32m$&\x1b[0m")],
  ["trailing spaces", plan.replaceAll("\n", " \n")],
  ["tabs", plan.replace(/^ {2}/gm, "\t")],
  ["an indented paste", plan.replace(/^/gm, "    ")],
  ["no-break spaces after bullets", plan.replaceAll(" [", "\u00A0[")],
  ["no-break spaces between words", plan.replaceAll(" the ", "\u00A0the\u00A0")],
  ["front matter", `---\ntitle: Launch\ntags:\n  - x\n---\n${plan}`],
  ["a code fence around it all", `~~~md\n${plan}~~~\n`.replaceAll("~", "`")],
  ["a sentence with commas above it", `First, second, third, and last:\n${plan}`],
  ["a stray space", plan.replace("2) [ ]", " 2) [ ]")],
  ["capitals", plan.replaceAll("after:", "After:").replace("id: schema", "ID: Schema")],
])("%s changes nothing", async (_, text) => {
  const essence = ({ tasks, warnings }) => [
    warnings,
    Object.values(tasks).map(({ createdAt, ...task }) => task),
  ];
  expect(essence(await imported(text))).toEqual(essence(await imported(plan)));
});

test("agents' usual wordings make edges, and prose that names no item does not", async () => {
  const { tasks, warnings } = await imported(`
- [ ] T001 Scaffold
- [ ]* 2.1 Model
- [ ] T003 Service (depends on T001 and 2.1)
- [ ] T004 Docs
  - **Dependencies**: T003, T099
- [ ] Party (after the launch)
  Depends on: none
`);
  expect(Object.values(tasks).map((task) => task.blockedBy)).toEqual([
    [],
    [],
    ["T001 Scaffold", "2.1 Model"],
    ["T003 Service (depends on T001 and 2.1)"],
    [],
  ]);
  expect(warnings).toEqual([expect.stringMatching(/input:5.*"T099" names no items/)]);
});

test("a number means a sibling first, and an ambiguous name makes no edge", async () => {
  const { tasks, warnings } = await imported(
    "# A\n1. [ ] A1\n# B\n1. [ ] B1\n2. [ ] B2 (after: 1)\n# C\n- [ ] C1 (after: 1)",
  );
  expect([tasks.B2.blockedBy, tasks.C1.blockedBy]).toEqual([["B1"], []]);
  expect(warnings).toEqual([expect.stringMatching(/input:7.*names 2 items/)]);
});

test("code, comments and links are not tasks, and passed-over items are reported", async () => {
  const { subjects, warnings } = await imported(
    "```\n- [ ] Code\n```\n<!--\n- [ ] Comment\n-->\n- [x](link)\n- [ ] Real\n- Plain\n- [ ]",
  );
  expect(subjects).toEqual(["Real"]);
  expect(warnings).toEqual([
    expect.stringContaining("input:7, 9"),
    expect.stringContaining("input:10"),
  ]);
});

test("a mark that means different things in different tools is held", async () => {
  const { tasks, warnings } = await imported("- [-] Maybe cancelled");
  expect(tasks["Maybe cancelled"].stage).toBe("on_hold");
  expect(warnings).toEqual([expect.stringContaining("[-]")]);
});

test("a heading with a checkbox is the parent of the items below it", async () => {
  const { tasks } = await imported("## [ ] Phase\nWhy.\n- [ ] Step\n## Notes\n- [ ] Other");
  expect(tasks).toMatchObject({
    Phase: { description: "Why." },
    Step: { parent: "Phase" },
    Other: { parent: undefined },
  });
});

test("a list with no checkboxes is a plan too, and the guess is reported", async () => {
  const { tasks, warnings } = await imported("1. First\n   - Detail\n2. Second (after: 1)");
  expect([tasks.Detail.parent, tasks.Second.blockedBy]).toEqual(["First", ["First"]]);
  expect(warnings).toEqual([expect.stringContaining("no checkboxes")]);
});

test("items with the same text are all kept", async () => {
  expect((await imported("- [ ] Test\n- [ ] Test")).subjects).toEqual(["Test", "Test"]);
});

test("a range names every item in it", async () => {
  const { tasks } = await imported(
    "- [ ] T008 A\n- [ ] T009 B\n- [ ] T010 C\n- [ ] D (after: T008-T010)",
  );
  expect(tasks.D.blockedBy).toEqual(["T008 A", "T009 B", "T010 C"]);
});

test("Task 1 is not taken for a sibling Step 1", async () => {
  const { tasks } = await imported(
    "- [ ] **Task 1:** A\n- [ ] Task 2: B\n  - [ ] Step 1: C\n  - [ ] D (after: Task 1)",
    { order: "parallel" },
  );
  expect(tasks.D.blockedBy).toEqual(["**Task 1:** A"]);
});

test("a sentence that is wrapped with no indent is kept", async () => {
  const { tasks } = await imported("- [ ] Drop the table\nonce it is copied\n  - [ ] Copy\n\nend");
  expect(tasks).toMatchObject({
    "Drop the table": { description: "once it is copied" },
    Copy: { parent: "Drop the table", description: "" },
  });
});

test("an after that does not end its line still makes an edge, or is reported", async () => {
  const { tasks, warnings } = await imported(
    "- [ ] A\n- [ ] B (after: A; owner: bob).\n- [ ] C (after: Typo) soon",
  );
  expect(tasks["B (after: A; owner: bob)."].blockedBy).toEqual(["A"]);
  expect(warnings).toEqual([expect.stringContaining('"Typo" names no items')]);
});

test("code right below an item is its description, and code below prose is not", async () => {
  const code = "```json\n{}\n```";
  const { tasks } = await imported(`- [ ] A\n\n${code}\n\n- [ ] B\n\nFor example:\n${code}`);
  expect([tasks.A.description, tasks.B.description]).toEqual([code, ""]);
});
