import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchHome } from "../frame/scratch.mjs";

const statuses = { pending: "pending", in_progress: "in-progress", completed: "done" };

export const name = "Task Master";

export function open(tasks) {
  const scratch = scratchHome();
  const folder = path.join(scratch.home, ".taskmaster");
  const file = path.join(folder, "tasks", "tasks.json");
  mkdirSync(path.dirname(file), { recursive: true });

  // Without these two, it sends telemetry and updates itself.
  const config = { global: { anonymousTelemetry: false } };
  writeFileSync(path.join(folder, "config.json"), JSON.stringify(config));
  Object.assign(scratch.env, { TASKMASTER_SKIP_AUTO_UPDATE: "1", TASK_MASTER_TOOLS: "standard" });

  const records = tasks.map(({ key, subject, description, status, blockedBy }) => ({
    id: key,
    title: subject,
    description,
    status: statuses[status],
    priority: "medium",
    dependencies: blockedBy,
    subtasks: [],
  }));
  writeFileSync(file, JSON.stringify({ master: { tasks: records, metadata: {} } }, null, 2));

  const tool = (name, input) => [name, { projectRoot: scratch.home, ...input }];
  return {
    ...scratch,
    commands: {
      // With no description, it asks a model for one.
      create: (title) => ["task-master", "add-task", "--title", title, "--description", title],
      ready: () => ["task-master", "next"],
    },
    server: ["task-master-mcp"],
    tools: {
      create: (title) => tool("add_task", { title, description: title }),
      get: (id) => tool("get_task", { id: String(id) }),
      setStatus: (id, to) => tool("set_task_status", { id: String(id), status: statuses[to] }),
      ready: () => tool("next_task"),
    },
    stored: () =>
      JSON.parse(readFileSync(file, "utf8")).master.tasks.map(({ title, status }) => ({
        subject: title,
        status: Object.keys(statuses).find((each) => statuses[each] === status),
      })),
  };
}
