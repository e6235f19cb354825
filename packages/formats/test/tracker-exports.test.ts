import path from "node:path";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { folderOf, imported, json, jsonl, workInRounds } from "./lists.js";

const fromBytes = (bytes) => imported({ stream: Readable.from([bytes]) });
const toUtf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

test("ralph's stories run in the order of their priority, after those that they depend on", async () => {
  const { list, tasks, format } = await imported(
    json({
      userStories: [
        { id: "US-3", title: "C", priority: 30, passes: false },
        { id: "US-1", title: "A", priority: 1, passes: true, acceptanceCriteria: ["It runs"] },
        { id: "US-2", title: "B", priority: 2, passes: false, dependsOn: ["US-4"] },
        { id: "US-4", title: "D", priority: 4, passes: false },
      ],
    }),
  );
  expect(format).toBe("ralph");
  expect(tasks.A).toMatchObject({
    status: "completed",
    priority: 2,
    description: "## Acceptance criteria\n\n- It runs",
  });
  expect(await workInRounds(list)).toEqual(["D", "B", "C"]);
});

describe("GitHub issues", () => {
  const issues = [
    {
      number: 5,
      title: "A",
      body: "Text",
      state: "OPEN",
      url: "https://example.com/5",
      labels: [{ name: "bug" }],
      assignees: [{ login: "bo" }],
      comments: [{ author: { login: "cy" }, body: "Me too" }],
    },
    { number: 4, title: "B", state: "CLOSED", stateReason: "COMPLETED" },
    { number: 3, title: "C", state: "CLOSED", stateReason: "NOT_PLANNED" },
    { number: 2, title: "D", state: "open", pull_request: {} },
  ];

  test.each([
    ["an array", Buffer.from(json(issues))],
    ["the pages of gh api --slurp", Buffer.from(json([issues.slice(0, 2), issues.slice(2)]))],
    ["one on each line", Buffer.from(jsonl(...issues))],
    ["PowerShell's UTF-16", toUtf16(json(issues))],
  ])("%s", async (_, bytes) => {
    const { tasks, subjects, format } = await fromBytes(bytes);
    expect([format, subjects]).toEqual(["github", ["A", "B", "C"]]);
    expect(tasks).toMatchObject({
      A: {
        description: "Text\n\nSource: https://example.com/5",
        labels: ["bug"],
        owner: "bo",
        notes: [{ author: "cy", text: "Me too" }],
      },
      B: { status: "completed" },
      C: { status: "completed", result: expect.stringMatching(/^Cancelled/) },
    });
  });
});

describe("links between GitHub issues", () => {
  const link = (number, repository = "a") => ({
    number,
    url: `https://example.com/${repository}/issues/${number}`,
  });
  const page = (...nodes) => ({ nodes, totalCount: nodes.length });
  const issue = (number, title, fields = {}) => ({
    ...link(number),
    title,
    state: "OPEN",
    ...fields,
  });

  test("give parents and edges", async () => {
    const { tasks, warnings } = await imported(
      json([
        issue(1, "A", { parent: null, blockedBy: page() }),
        issue(2, "B", { parent: link(1), blocking: page(link(4)) }),
        issue(3, "C", { parent_issue_url: link(1).url, blockedBy: page(link(2)) }),
        issue(4, "D"),
      ]),
    );
    expect(warnings).toEqual([]);
    expect(tasks).toMatchObject({
      B: { parent: "A" },
      C: { parent: "A", blockedBy: ["B"] },
      D: { blockedBy: ["B"] },
    });
  });

  test.each([
    [{ blockedBy: page(link(1, "other")) }, "other/issues/1"],
    [{ blockedBy: { nodes: [], totalCount: 60 } }, "cut short"],
    [{ issue_dependencies_summary: { blocked_by: 1 } }, "does not name"],
  ])("that lead out of the file are reported: %j", async (fields, warning) => {
    const { tasks, warnings } = await imported(json([issue(1, "A"), issue(2, "B", fields)]));
    expect([tasks.B.blockedBy, warnings]).toEqual([[], [expect.stringContaining(warning)]]);
  });
});

describe("CSV", () => {
  const jira = `Summary,Issue key,Issue id,Status,Status Category,Priority,Labels,Labels,Description,Parent,Inward issue link (Blocks)
Shop,S-1,101,To Do,To Do,High,web,pay,,,
Card,S-2,102,Live,Done,Minor,,,"Needs:
- [ ] a bank",101,
Mail,S-3,103,To Do,To Do,Medium,,,,S-1,S-2
`;

  test.each([
    ["a clean file", Buffer.from(jira)],
    ["a byte order mark and CRLF", Buffer.from(`\uFEFF${jira.replaceAll("\n", "\r\n")}`)],
    ["UTF-16 and tabs", toUtf16(jira.replaceAll(",", "\t"))],
    ["big-endian UTF-16", toUtf16(jira).swap16()],
    ["semicolons", Buffer.from(`sep=;\n${jira.replaceAll(",", ";")}`)],
    [
      "a title and blank rows",
      Buffer.from(`Our issues\n\n${jira.replace("\nMail", "\n,,,\n\nMail")}`),
    ],
    ["a header in capitals", Buffer.from(jira.replace(/.*/, (header) => header.toUpperCase()))],
  ])("Jira: %s", async (_, bytes) => {
    const { tasks, formatName, warnings, created } = await fromBytes(bytes);
    expect([formatName, warnings, created]).toEqual(["a Jira CSV file", [], 3]);
    expect(tasks).toMatchObject({
      Shop: { priority: 1, labels: ["web", "pay"] },
      Card: { status: "completed", parent: "Shop", description: "Needs:\n- [ ] a bank" },
      Mail: { parent: "Shop", blockedBy: ["Card"] },
    });
  });

  test("a row of totals is skipped, and that is reported", async () => {
    expect(await imported(`${jira}Total,,,,,,,,3`)).toMatchObject({
      created: 3,
      warnings: [expect.stringContaining("input:6")],
    });
  });

  test("Linear", async () => {
    const { tasks, warnings } = await imported(
      'ID,Team,Title,Status,Priority,Labels,Archived,Parent issue\nE-1,Eng,A,Backlog,No priority,"x, y",,\nE-2,Eng,B,Canceled,Urgent,,,E-1\nE-3,Eng,C,Todo,,,2026-01-01,',
    );
    expect(warnings).toEqual([]);
    expect(tasks).toMatchObject({
      A: { stage: "ready", labels: ["x", "y"] },
      B: { status: "completed", parent: "A", priority: 0 },
      C: { status: "completed", result: expect.stringContaining("archived") },
    });
  });

  test("Linear: a team's own status is read from the times", async () => {
    const { tasks } = await imported(`ID,Team,Title,Status,Started,Completed,Canceled
E-1,Eng,A,Live,2026-01-01,2026-01-02,
E-2,Eng,B,Dropped,,,Fri Jan 02 2026 10:00:00 GMT+0000
E-3,Eng,C,QA,1/1/2026,,
E-4,Eng,D,Triage,,no,`);
    expect(Object.values(tasks).map(({ stage, result }) => result ?? stage)).toEqual([
      "completed",
      'Cancelled (status "Dropped")',
      "in_progress",
      "on_hold",
    ]);
  });

  test.each([
    ["an extra cell", "ID,Title\n1,A\n2,B,C", /input:3: .*more cells/],
    ["an open quote", 'ID,Title\n1,"A', /not valid CSV/],
    ["a blank title", 'ID,Title,Description\n1,A,"a\nb"\n2,,c', /input:4: .*missing or blank/],
  ])("%s is refused with its line", async (_, text, message) => {
    await expect(imported(text)).rejects.toThrow(message);
  });
});

test("beads: a dotted id is a child of an epic, and gates and pinned issues are held", async () => {
  const { tasks } = await imported(
    jsonl(
      { id: "e", title: "Epic", issue_type: "epic" },
      { id: "e.1", title: "Child", dependencies: [{ depends_on_id: "g", type: "blocks" }] },
      { id: "g", title: "Gate", issue_type: "gate" },
      { id: "p", title: "Pinned", pinned: true },
    ),
  );
  expect(tasks).toMatchObject({
    Child: { parent: "Epic", stage: "blocked" },
    Gate: { stage: "on_hold" },
    Pinned: { stage: "on_hold" },
  });
});

test("beads: a missing or possibly stale export names the command that writes it", async () => {
  const database = { ".beads/embeddeddolt/data": "" };
  await expect(imported({ path: folderOf(database) })).rejects.toThrow("bd export");
  const folder = folderOf({ ...database, ".beads/issues.jsonl": jsonl({ id: "a", title: "A" }) });
  expect((await imported({ path: folder })).warnings).toEqual([
    expect.stringContaining("bd export"),
  ]);
});

test("Task Master: the open subtask of a finished task is held", async () => {
  const { tasks } = await imported(
    json({ tasks: [{ title: "A", status: "done", subtasks: [{ title: "B" }] }] }),
  );
  expect(tasks.B.stage).toBe("on_hold");
});

test("Backlog.md: the statuses can be set in the project's root", async () => {
  const folder = folderOf({
    "backlog.config.yml": "statuses: [Offen, Fertig]",
    "backlog/tasks/task-1.md": "---\nid: task-1\ntitle: A\nstatus: Fertig\n---\n",
  });
  expect((await imported({ path: path.join(folder, "backlog") })).tasks.A.status).toBe("completed");
});
