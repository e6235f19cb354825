import path from "node:path";
import { type Agent, agentPresets, getAgentCommand, noProgress, startAgent } from "@tasks/agents";
import { clip } from "@tasks/process/child";
import { IdleTimer } from "../../base/idle-timer.js";
import { maxPromptLength } from "../../base/limits.js";
import type { Execution, RunContext, RunType } from "../../base/run-type.js";
import { RunError, requireAtLeast, requireText } from "../../errors.js";
import { commandText } from "../../processes/command.js";
import { markerVariable } from "../../processes/marker.js";
import { spawnPiped } from "../../processes/spawn-piped.js";
import { commitWorktree, createWorktree, git, removeWorktree } from "../../worktree.js";
import type { AgentSpec, AgentState } from "./agent-spec.js";

type AgentRun = RunContext<AgentState>;

export const localAgent: RunType<AgentSpec, AgentState> = {
  letter: "a",

  describe({ prompt, agent, resume, idleTimeoutMs, budgetUsd }) {
    requireAtLeast(budgetUsd, 0, "budgetUsd");
    requireAtLeast(idleTimeoutMs, 1, "idleTimeoutMs");
    if (resume !== undefined) requireText(resume, "resume");
    return {
      description: requireText(prompt, "The prompt"),
      prompt: clip(prompt, maxPromptLength),
      command: describeCommand(agent),
      protocol: agent.protocol,
      progress: noProgress,
    };
  },

  start: (spec, run) =>
    spec.worktree ? startInWorktree(spec, run) : startInFolder(spec, run, run.state.cwd),
};

function describeCommand(agent: Agent): string | undefined {
  if (agent?.protocol === "stream") return undefined;
  if (agent?.protocol === "acp" || Object.hasOwn(agentPresets, agent?.protocol)) {
    return commandText(getAgentCommand(agent) ?? "");
  }
  const names = Object.keys(agentPresets).join(", ");
  throw new RunError("invalid_input", `The agent's protocol must be ${names}, acp or stream.`);
}

async function startInFolder(
  spec: AgentSpec,
  run: AgentRun,
  cwd: string,
): Promise<Execution<AgentState>> {
  const idleTimer = new IdleTimer(run);
  const { ended, cancel } = await startAgent(spec, {
    spawn: (program, args, options) => spawnPiped(run, [program, ...args], options),
    cwd,
    env: run.env,
    addedVariables: [markerVariable],
    folder: run.folder,
    title: `tasks run ${run.state.id}`,
    signal: run.signal,
    onOutput: (text) => run.write(text),
    // Saved at once, so that the session can be continued even if this process is killed next.
    onChange: (changes) =>
      run.update(changes, changes.sessionId || changes.followedUp ? "now" : undefined),
    onActivity: () => idleTimer.markActive(),
  });
  if (spec.idleTimeoutMs !== undefined) idleTimer.start(spec.idleTimeoutMs, "The agent");
  return { ended: ended.finally(() => idleTimer.stop()), kill: cancel };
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
    const execution = await startInFolder(
      { ...spec, projectRoot },
      run,
      path.join(folder, subfolder),
    );
    return { ...execution, ended: execution.ended.finally(keepOnlyIfChanged) };
  } catch (error) {
    await keepOnlyIfChanged();
    throw error;
  }
}
