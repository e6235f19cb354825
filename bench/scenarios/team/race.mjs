import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { connect } from "../../frame/mcp.mjs";
import { timeOnce } from "../../frame/measure.mjs";
import { workload } from "../../frame/workload.mjs";
import { firstTaskIn } from "../../peers/index.mjs";

/** A slow system is judged on what it takes, and creates, in this time. */
const longestPhaseMs = 8000;

/** An agent with a server of its own or, where the system has none, its commands. */
async function agentOf(opened) {
  if (opened.server) {
    const { call, close } = await connect(opened);
    return { close, act: (action, ...input) => call(opened.tools[action](...input)) };
  }
  async function act(action, ...input) {
    const [program, ...words] = opened.commands[action](...input);
    // Two Taskwarrior commands can wait for each other for ever.
    const options = { env: opened.env, cwd: opened.home, timeout: 2000, killSignal: "SIGKILL" };
    return (await promisify(execFile)(program, words, options)).stdout;
  }
  return { act, close() {} };
}

/** With no claim, an agent marks the first ready task at once. */
async function take({ act }, hasClaim) {
  if (hasClaim) return firstTaskIn(await act("claim"));
  const id = firstTaskIn(await act("ready"));
  if (id) await act("setStatus", id, "in_progress");
  return id;
}

/**
 * Agents at once take and complete a list of independent tasks, and then create as many. A task
 * counts as taken, or as lost, only if the system told its agent that the call had worked.
 */
export async function race({ name, open }, { agents: count, size }) {
  const plan = workload(size, { completed: 0 }).map((task) => ({ ...task, blockedBy: [] }));
  const opened = await open(plan);
  const agents = await Promise.all(Array.from({ length: count }, () => agentOf(opened)));
  let failedCalls = 0;
  const countFailure = () => void failedCalls++;
  try {
    const takers = new Map();
    let deadline = performance.now() + longestPhaseMs;
    async function drain(agent) {
      // Taskwarrior fails when nothing is ready, so the end cannot be left for it to tell.
      while (takers.size < size && performance.now() < deadline) {
        const id = await take(agent, opened.tools?.claim);
        if (!id) return;
        takers.set(id, (takers.get(id) ?? new Set()).add(agent));
        await agent.act("setStatus", id, "completed");
      }
    }
    const drainDespiteFailures = (agent) =>
      drain(agent).catch(() => countFailure() ?? drainDespiteFailures(agent));
    const milliseconds = await timeOnce(() => Promise.all(agents.map(drainDespiteFailures)));
    const completed = (await opened.stored()).filter(({ status }) => status === "completed");

    const created = [];
    deadline = performance.now() + longestPhaseMs;
    async function create({ act }, at) {
      for (let number = at; number < size && performance.now() < deadline; number += count) {
        const subject = `A new task ${number}`;
        await act("create", subject).then(() => created.push(subject), countFailure);
      }
    }
    await Promise.all(agents.map(create));
    const kept = new Set((await opened.stored()).map(({ subject }) => subject));

    if (takers.size === 0 || created.length === 0) throw new Error(`${name} did no work`);
    return {
      name,
      rate: completed.length / (milliseconds / 1000),
      outOf: { takenTwice: takers.size, lost: created.length },
      takenTwice: [...takers.values()].filter((each) => each.size > 1).length,
      lost: created.filter((subject) => !kept.has(subject)).length,
      failedCalls,
    };
  } finally {
    await Promise.all(agents.map(({ close }) => close()));
  }
}
