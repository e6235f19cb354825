import path from "node:path";
import { RunError, requireText } from "../errors.js";
import { longestPrompt } from "../limits.js";
import { commandText } from "../processes/command.js";
import type { Execution, Fields, RunContext, RunType } from "../run-type.js";
import { clip } from "../text.js";
import { commitWorktree, createWorktree, git, removeWorktree } from "../worktree.js";
import { startAcp } from "./acp.js";
import type { Agent, AgentSpec, AgentState } from "./agent-spec.js";
import { startClaude } from "./claude.js";
import { noProgress } from "./progress.js";
import { type AgentMessage, Transcript } from "./transcript.js";

type AgentRun = RunContext<AgentState>;

export const localAgent: RunType<AgentSpec, AgentState> = {
  letter: "a",

  describe({ prompt, agent }) {
    return {
      description: requireText(prompt, "The prompt"),
      prompt: clip(prompt, longestPrompt),
      command: commandOf(agent),
      protocol: agent.protocol,
      progress: noProgress,
    };
  },

  start: (spec, run) =>
    spec.worktree ? startInWorktree(spec, run) : startAgent(spec, run, run.state.cwd),
};

function commandOf(agent: Agent): string | undefined {
  switch (agent?.protocol) {
    case "claude":
      return commandText(agent.command ?? "claude");
    case "acp":
      return commandText(agent.command);
    case "stream":
      return undefined;
    default:
      throw new RunError("invalid_input", "The agent's protocol must be claude, acp or stream.");
  }
}

async function startAgent(
  spec: AgentSpec,
  run: AgentRun,
  cwd: string,
): Promise<Execution<AgentState>> {
  const { agent, prompt } = spec;
  if (agent.protocol === "claude") return startClaude(agent, spec, run, cwd);
  if (agent.protocol === "acp") return startAcp(agent, spec, run, cwd);
  if (agent.protocol !== "stream") throw new Error(`The ${agent.protocol} preset cannot start yet`);
  return { ended: follow(agent.messages({ prompt, cwd, signal: run.signal }), run) };
}

async function follow(
  messages: AsyncIterable<AgentMessage>,
  run: AgentRun,
): Promise<Fields<AgentState>> {
  const transcript = new Transcript(run);
  for await (const message of messages) {
    transcript.add(message);
    if (run.signal.aborted) break;
  }
  return transcript.outcome() ?? {};
}

async function startInWorktree(spec: AgentSpec, run: AgentRun): Promise<Execution<AgentState>> {
  const { id, cwd, description } = run.state;
  const subfolder = await git(cwd, ["rev-parse", "--show-prefix"]);
  // Not among the run's own files, which are pruned: work that was not committed must stay.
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
    const execution = await startAgent(spec, run, path.join(folder, subfolder));
    return { ...execution, ended: execution.ended.finally(keepOnlyIfChanged) };
  } catch (error) {
    await keepOnlyIfChanged();
    throw error;
  }
}
