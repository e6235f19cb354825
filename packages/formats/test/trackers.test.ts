import path from "node:path";
import { describe, expect, test } from "vitest";
import { folderOf, imported, json, jsonl } from "./lists.js";

const mentions = (...texts) => texts.map((text) => expect.stringContaining(text));

describe("beads", () => {
  const link = (type, target) => ({ depends_on_id: target, type });

  test("an issue's fields find their places, and the rest is kept", async () => {
    const { tasks, format, warnings } = await imported(
      jsonl({
        id: "bd-1",
        title: "Fix",
        description: "Broken.",
        design: "Patch it.",
        acceptance_criteria: "It works.",
        notes: "Tried twice.",
        status: "Closed",
        priority: 0,
        issue_type: "bug",
        assignee: "worker",
        owner: "person@example.com",
        labels: ["core"],
        comments: [{ author: "bo", text: "Seen", created_at: "2026-01-02 03:00:00" }],
        created_at: "2026-01-01T10:00:00.123456789+01:00",
        closed_at: "2026-01-03T00:00:00Z",
        close_reason: "Shipped",
      }),
    );
    expect([format, warnings]).toEqual(["beads", []]);
    expect(tasks.Fix).toMatchObject({
      description: "Broken.\n\n## Design\n\nPatch it.\n\n## Acceptance criteria\n\nIt works.",
      status: "completed",
      priority: 0,
      owner: "worker",
      labels: ["core"],
      result: "Shipped",
      notes: [
        { text: "Tried twice." },
        { text: "Seen", author: "bo", at: "2026-01-02T03:00:00.000Z" },
      ],
      createdAt: "2026-01-01T09:00:00.123Z",
      completedAt: "2026-01-03T00:00:00.000Z",
    });
    expect(tasks.Fix.metadata.importedFrom).toEqual({
      format: "beads",
      id: "bd-1",
      fields: { issue_type: "bug", owner: "person@example.com" },
    });
  });

  test("statuses map to stages, and what is not work is skipped", async () => {
    const statuses = ["open", "hooked", "blocked", "deferred", "pinned", "triage", "tombstone"];
    const { tasks, skipped, warnings } = await imported(
      jsonl(
        { _schema: "beads/1" },
        ...statuses.map((status) => ({ id: status, title: status, status })),
        { title: "later", defer_until: "2999-01-01" },
        { _type: "memory", key: "k", value: "v" },
      ),
    );
    expect(Object.values(tasks).map((task) => task.stage)).toEqual([
      "ready",
      "in_progress",
      ...Array(5).fill("on_hold"),
    ]);
    expect([skipped, warnings]).toEqual([
      2,
      mentions("tombstone", 'memory record "k"', '"triage"'),
    ]);
  });

  test("links become edges and parents; a dot in an id does not", async () => {
    const { tasks, warnings } = await imported(
      jsonl(
        { id: "a", title: "A" },
        { id: "a.1", title: "B", status: "closed", dependencies: [link("blocks", "a")] },
        {
          id: "c",
          title: "C",
          dependencies: [link("parent-child", "a"), link("parent-child", "d")],
        },
        { id: "d", title: "D", dependencies: [link("related", "a"), link("blocks", "gone")] },
      ),
    );
    expect(tasks).toMatchObject({
      B: { status: "completed", blockedBy: ["A"], parent: undefined },
      C: { parent: "A", metadata: { importedFrom: { fields: { dependencies: { length: 2 } } } } },
      D: { blockedBy: [] },
    });
    expect(warnings).toEqual(mentions("parents a and d", '"related"', '"gone"'));
  });

  test("of two versions of an issue the later counts, and two issues with one id both stay", async () => {
    const issue = { id: "a", created_at: "2026-01-01" };
    const { subjects, warnings } = await imported(
      jsonl(
        { ...issue, title: "New", updated_at: "2026-03-01" },
        { ...issue, title: "Old", updated_at: "2026-02-01" },
        { id: "a", title: "Other", created_at: "2026-01-05" },
      ),
    );
    expect([subjects, warnings]).toEqual([
      ["New", "Other"],
      mentions("duplicate", "Duplicate id a"),
    ]);
  });

  test("a time or priority that is not understood is kept and reported", async () => {
    const { tasks, warnings } = await imported(
      jsonl({ title: "A", priority: 9, created_at: "1/2/26" }),
    );
    expect(tasks.A.metadata.importedFrom.fields).toEqual({ priority: 9, created_at: "1/2/26" });
    expect(warnings).toEqual(mentions("priority", "created_at"));
  });
});

describe("Task Master", () => {
  test("a subtask's plain number is a sibling if there is one, else a top-level task", async () => {
    const subtasks = [
      { id: "42-1", title: "S1", dependencies: [7] },
      { id: 42.2, title: "S2", dependencies: [1] },
      { id: 3, title: "S3", dependencies: ["42-1", "42.2", "7.1"] },
      { id: 3, title: "S3 again" },
    ];
    const { tasks, format, warnings } = await imported(
      json({
        tasks: [
          { id: 1, title: "One" },
          { id: "7", title: "Seven", subtasks: [{ id: 1, title: "Seven.1" }] },
          { id: 42, title: "Big", priority: "high", dependencies: ["1"], subtasks },
        ],
      }),
    );
    expect([format, warnings]).toEqual(["task-master", mentions("Duplicate id 42.3")]);
    expect(tasks).toMatchObject({
      Big: { blockedBy: ["One"] },
      S1: { parent: "Big", blockedBy: ["Seven"], priority: 1 },
      S2: { blockedBy: ["S1"] },
      S3: { blockedBy: ["Seven.1", "S1", "S2"] },
      "S3 again": { parent: "Big" },
    });
  });

  test("ids can be words", async () => {
    const { tasks } = await imported(
      json({
        tasks: [
          { id: "core", title: "Core", assignee: "bo", subtasks: [{ id: "cli", title: "CLI" }] },
          { id: "docs", title: "Docs", dependencies: ["cli"] },
        ],
      }),
    );
    expect([tasks.Core.owner, tasks.Docs.blockedBy]).toEqual(["bo", ["CLI"]]);
  });

  test("ids count within a tag, which becomes a label", async () => {
    const tag = (name) => ({
      tasks: [
        { id: 1, title: `${name} 1`, details: "How", testStrategy: ["Unit", "E2E"] },
        { id: 2, title: `${name} 2`, dependencies: [1] },
      ],
    });
    const { tasks } = await imported(json({ master: tag("M"), tasks: tag("T") }));
    expect(tasks).toMatchObject({
      "M 1": { description: "## Details\n\nHow\n\n## Test strategy\n\n- Unit\n- E2E" },
      "M 2": { labels: ["master"], blockedBy: ["M 1"] },
      "T 2": { labels: ["tasks"], blockedBy: ["T 1"] },
    });
  });

  test("cancelled work is completed with a result that says so", async () => {
    const statuses = ["in-progress", "review", "done", "deferred", "cancelled"];
    const { tasks } = await imported(
      json({ tasks: statuses.map((status) => ({ title: status, status })) }),
    );
    expect(Object.values(tasks).map((task) => task.stage)).toEqual([
      "in_progress",
      "in_progress",
      "completed",
      "on_hold",
      "completed",
    ]);
    expect(tasks.cancelled.result).toMatch(/^Cancelled/);
  });
});

describe("Backlog.md", () => {
  const task = (id, title, more = "status: To Do", body = "") =>
    `---\nid: ${id}\ntitle: ${title}\n${more}\n---\n${body}`;
  const body = `
## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Do it.
<!-- SECTION:DESCRIPTION:END -->

## Comments

<!-- COMMENTS:BEGIN -->
author: @bo
created: 2026-07-09 22:13
---
First
---

author: @cy
created: 2026-07-09 22:24
---
Second
---
<!-- COMMENTS:END -->

## Final Summary

<!-- SECTION:FINAL_SUMMARY:BEGIN -->
Did it.
<!-- SECTION:FINAL_SUMMARY:END -->
`;
  const files = {
    "backlog/config.yml": 'on_status_change: echo to: $NEW\nstatuses: ["Offen", "Dabei", "Fertig"]',
    "backlog/tasks/readme.md": "# Tasks",
    "backlog/tasks/back-2.md": task(
      "BACK-2",
      "Fix: issue #4",
      "status: fertig\nassignee: [@bo]",
      body,
    ),
    "backlog/tasks/back-10.md": task(
      "BACK-10",
      "Next",
      "status: Dabei\ndependencies:\n  - task-02",
    ),
    "backlog/tasks/back-10.1.md": task(
      "BACK-10.1",
      "Part",
      "parent_task_id: back-10\nonStatusChange: exit 1",
    ),
    "backlog/completed/back-1.md": task("BACK-1", "Old", "status: DONE\ncreated_date: 2025-06-09"),
    "backlog/drafts/draft-2.md": task("DRAFT-2", "Idea"),
    "backlog/archive/tasks/back-3.md": task("BACK-3", "Dropped"),
    "backlog/docs/doc-1.md": task("doc-1", "Not a task"),
  };

  test("a project's backlog is read with its own statuses and older prefixes", async () => {
    const { tasks, created, format } = await imported({ path: folderOf(files) });
    expect([format, created]).toEqual(["backlog", 6]);
    expect(tasks).toMatchObject({
      "Fix: issue #4": {
        status: "completed",
        owner: "bo",
        description: "Do it.",
        result: "Did it.",
        notes: [
          { author: "bo", text: "First", at: "2026-07-09T22:13:00.000Z" },
          { text: "Second" },
        ],
      },
      Next: { status: "in_progress", blockedBy: ["Fix: issue #4"] },
      Part: {
        parent: "Next",
        metadata: { importedFrom: { fields: { onStatusChange: "exit 1" } } },
      },
      Old: { status: "completed", createdAt: "2025-06-09T00:00:00.000Z" },
      Idea: { stage: "on_hold" },
      Dropped: { status: "completed", result: expect.stringMatching(/^Cancelled/) },
    });
  });

  test("its tasks folder can be named alone", async () => {
    const { tasks, created } = await imported({
      path: path.join(folderOf(files), "backlog/tasks"),
    });
    expect([created, tasks.Next.status]).toEqual([3, "in_progress"]);
  });

  test("broken front matter is named by file and line", async () => {
    const folder = folderOf({ ...files, "backlog/tasks/bad.md": task("B-9", "Bad", "id: again") });
    await expect(imported({ path: folder })).rejects.toThrow(/bad\.md:4: not valid YAML/);
  });
});

describe("plans in JSON", () => {
  test("the input of TaskPlan", async () => {
    const { tasks } = await imported(
      json({
        tasks: [
          { key: "api", subject: "API", blockedBy: ["db"], metadata: { area: 1 }, priority: 0 },
          { key: "db", subject: "DB", labels: ["x"] },
          { subject: "Routes", parent: "api" },
        ],
      }),
    );
    expect(tasks).toMatchObject({
      API: { blockedBy: ["DB"], metadata: { area: 1 }, priority: 0 },
      DB: { labels: ["x"] },
      Routes: { parent: "API" },
    });
  });

  test.each([(todos) => ({ todos }), (todos) => todos])("a TodoWrite list: %#", async (wrap) => {
    const todos = [{ content: "Test", status: "in_progress", activeForm: "Testing" }];
    const { tasks } = await imported(json(wrap(todos)));
    expect(tasks.Test).toMatchObject({ status: "in_progress", activeForm: "Testing" });
  });

  test("a file for each task, with an edge on either side alone", async () => {
    const { tasks, subjects } = await imported({
      path: folderOf({
        ".tasks/task_2.json": json({ id: 2, subject: "A", owner: "", blocks: [10] }),
        ".tasks/task_10.json": json({ id: 10, subject: "B", owner: null, blockedBy: [] }),
        ".tasks/task_ab12cd34.json": json({ id: "ab12cd34", subject: "C", blockedBy: [10] }),
      }),
    });
    expect(subjects).toEqual(["A", "B", "C"]);
    expect(tasks).toMatchObject({
      A: { stage: "ready" },
      B: { blockedBy: ["A"] },
      C: { blockedBy: ["B"] },
    });
  });
});
