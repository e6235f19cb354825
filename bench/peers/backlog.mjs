import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchHome } from "../frame/scratch.mjs";

const statuses = { pending: "To Do", in_progress: "In Progress", completed: "Done" };

const formatTaskFile = ({ key, subject, description, status, blockedBy }) => `---
id: TASK-${key}
title: ${subject}
status: ${statuses[status]}
assignee: []
created_date: '2027-01-01 12:00'
labels: []
dependencies: [${blockedBy.map((other) => `TASK-${other}`).join(", ")}]
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
${description}
<!-- SECTION:DESCRIPTION:END -->
`;

export const name = "Backlog.md";

export function open(tasks) {
  const scratch = scratchHome();
  const setUp =
    "init bench --defaults --no-git --integration-mode none --check-branches false " +
    "--include-remote false --auto-open-browser false";
  scratch.run("backlog", setUp.split(" "));
  const folder = path.join(scratch.home, "backlog", "tasks");
  for (const task of tasks) {
    const fileName = `task-${task.key} - ${task.subject.replaceAll(" ", "-")}.md`;
    writeFileSync(path.join(folder, fileName), formatTaskFile(task));
  }
  return {
    ...scratch,
    commands: {
      create: (subject) => ["backlog", "task", "create", subject],
      ready: () => ["backlog", "task", "list", "--ready", "--plain"],
    },
    server: ["backlog", "mcp", "start"],
    tools: {
      create: (title) => ["task_create", { title }],
      get: (id) => ["task_view", { id: `TASK-${id}` }],
      setStatus: (id, status) => ["task_edit", { id: `TASK-${id}`, status: statuses[status] }],
      ready: () => ["task_list", { ready: true, status: statuses.pending, limit: 50 }],
    },
    stored: () =>
      readdirSync(folder).map((file) => {
        const text = readFileSync(path.join(folder, file), "utf8");
        const field = (key) => text.match(new RegExp(`^${key}: (.*)`, "m"))?.[1];
        const status = Object.keys(statuses).find((each) => statuses[each] === field("status"));
        return { subject: field("title"), status };
      }),
  };
}
