import { connectRuntime, type RunStatus } from "@tasks/runtime";

/** Runs each task as a process of its own, under the supervisor, once its blockers have ended. */
export async function runPlan(plan: Record<string, string[]>): Promise<RunStatus[]> {
  const runtime = connectRuntime({ dir: ".runs", idleMs: 100 });
  const ends = new Map<string, Promise<RunStatus>>();
  async function run(subject: string, blockers: string[]): Promise<RunStatus> {
    await Promise.all(blockers.map((blocker) => ends.get(blocker)));
    const command = 'echo "start $SUBJECT" >> journal; echo "end $SUBJECT" >> journal';
    return (await runtime.run({ type: "local_bash", command, env: { SUBJECT: subject } })).status;
  }
  for (const [subject, blockers] of Object.entries(plan)) ends.set(subject, run(subject, blockers));
  const statuses = await Promise.all(ends.values());
  await runtime.close();
  return statuses;
}
