import { openTaskList } from "@tasks/core";
import { cli } from "../frame/scratch.mjs";
import { homeWith } from "../frame/workload.mjs";

export const name = "tasks";

export async function open(tasks) {
  const scratch = await homeWith(tasks);
  return {
    ...scratch,
    // Each server then has a name of its own.
    env: { ...scratch.env, TASKS_AGENT: undefined },
    server: [process.execPath, cli, "mcp"],
    tools: {
      create: (subject) => ["TaskCreate", { subject }],
      get: (id) => ["TaskGet", { taskId: String(id) }],
      setStatus: (id, status) => [
        "TaskUpdate",
        { taskId: String(id), status, ...(status === "pending" && { owner: "" }) },
      ],
      ready: () => ["TaskList", { ready: true }],
      claim: () => ["TaskClaim", {}],
    },
    async stored() {
      const list = await openTaskList({ ...scratch.options, oneShot: true });
      return (await list.list().finally(() => list.close())).tasks;
    },
  };
}
