import path from "node:path";
import { maxPromptLength } from "../../base/limits.js";
import type { Execution, RunType } from "../../base/run-type.js";
import { clip } from "../../base/text.js";
import { RunError, requireAtLeast, requireText } from "../../errors.js";
import { commandText } from "../../processes/command.js";
import { commitWorktree, createWorktree, git, removeWorktree } from "../../worktree.js";
import type { AgentContext, AgentOutcome, AgentRun } from "./agent-run.js";
import type { Agent, AgentSpec, AgentState } from "./agent-spec.js";
import { IdleTimer } from "./idle-timer.js";
import { agentPresets, startPreset } from "./presets/index.js";
import { startAcp } from "./protocols/acp.js";
import { startStream } from "./protocols/stream.js";

export const localAgent: RunType<AgentSpec, AgentState> = {
  letter: "a",

  describe({ prompt, agent, resume, idleTimeoutMs }) {
    requireAtLeast(idleTimeoutMs, 1, "idleTimeoutMs");
    if (resume !== undefined) requireText(resume, "resume");
    return {
      description: requireText(prompt, "The prompt"),
      prompt: clip(prompt, maxPromptLength),
      command: describeCommand(agent),
      protocol: agent.protocol,
      progress: {
        toolUseCount: 0,
        tokenCount: 0,
        inputTokens: 0,
        outputTokens: 0,
        recentActivities: [],
      },
    };
  },

  start: (spec, run) =>
    spec.worktree ? startInWorktree(spec, run) : startAgent(spec, run, run.state.cwd),
};

function describeCommand(agent: Agent): string | undefined {
  if (agent?.protocol === "stream") return undefined;
  if (agent?.protocol === "acp") return commandText(agent.command);
  if (Object.hasOwn(agentPresets, agent?.protocol)) {
    return commandText(agent.command ?? agentPresets[agent.protocol].program);
  }
  const names = Object.keys(agentPresets).join(", ");
  throw new RunError("invalid_input", `The agent's protocol must be ${names}, acp or stream.`);
}

async function startAgent(
  spec: AgentSpec,
  run: AgentRun,
  cwd: string,
): Promise<Execution<AgentState>> {
  const idleTimer = new IdleTimer(run);
  const execution = await startProtocol({
    spec,
    run,
    cwd,
    markActive: () => idleTimer.markActive(),
  });
  if (spec.idleTimeoutMs !== undefined) idleTimer.start(spec.idleTimeoutMs);

  function finishOutcome(outcome: AgentOutcome): AgentOutcome {
    // An agent that we stopped may report a broken connection, which is no outage.
    if (run.signal.aborted) return { ...outcome, failure: undefined };
    const failedToResume = spec.resume && outcome.error && !run.state.sessionId;
    return failedToResume
      ? { ...outcome, failure: outcome.failure ?? { kind: "session" } }
      : outcome;
  }

  const ended = execution.ended.then(finishOutcome).finally(() => idleTimer.stop());
  return { ...execution, ended };
}

async function startProtocol(context: AgentContext): Promise<Execution<AgentState>> {
  const { agent } = context.spec;
  if (agent.protocol === "stream") return startStream(agent, context);
  if (agent.protocol === "acp") return startAcp(agent, context);
  return startPreset(agent, context);
}

async function startInWorktree(spec: AgentSpec, run: AgentRun): Promise<Execution<AgentState>> {
  const { id, cwd, description } = run.state;
  const subfolder = await git(cwd, ["rev-parse", "--show-prefix"]);
  // Not in the run's own folder, because that is pruned and uncommitted work must stay.
  const folder = path.join(run.runtime.dir, "worktrees", id);
  const worktree = await createWorktree({ repository: cwd, path: folder, branch: `tasks/${id}` });
  run.update({ worktree: { path: folder, branch: worktree.branch } }, "now");

  async function keepOnlyIfChanged(): Promise<void> {
    await run.endProcesses();
    if ((await commitWorktree(worktree, description)) !== worktree.base) return;
    await removeWorktree(worktree, { deleteBranch: true });
    run.update({ worktree: undefined });
  }

  try {
    const projectRoot = spec.projectRoot ?? cwd;
    const execution = await startAgent({ ...spec, projectRoot }, run, path.join(folder, subfolder));
    return { ...execution, ended: execution.ended.finally(keepOnlyIfChanged) };
  } catch (error) {
    await keepOnlyIfChanged();
    throw error;
  }
}
