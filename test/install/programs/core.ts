import { openTaskList, type Task } from "@tasks/core";

export async function addPlan(plan: Record<string, string[]>): Promise<void> {
  const list = await openTaskList();
  await list.plan(
    Object.entries(plan).map(([key, blockedBy]) => ({ key, subject: key, blockedBy })),
  );
  await list.close();
}

export async function drain(agent: string, record: (line: string) => void): Promise<void> {
  const list = await openTaskList({ agent });
  const next = (): Promise<Task | undefined> => list.claim({ wait: 1000 });
  for (let task = await next(); task; task = await next()) {
    record(`start ${task.subject}`);
    await list.update(task.id, { metadata: { agent } });
    record(`end ${task.subject}`);
    await list.complete(task.id);
  }
  await list.close();
}
