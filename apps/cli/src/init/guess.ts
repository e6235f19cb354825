import { availableParallelism } from "node:os";
import { findAgents, type Project, type Settings } from "@tasks/project";
import { agentPresets, type PresetName } from "@tasks/runtime";
import { CommandError } from "../framework/errors.js";
import { ask } from "../terminal/prompt.js";

/** Who does the tasks, with what permission and how many at a time, where `given` does not say. */
export async function guessExecutor(given: Settings, mayAsk: boolean): Promise<Settings> {
  // Agents mostly wait for their model, but their checks compete for the cores.
  const jobs = given.noWorktree ? 1 : Math.min(4, Math.max(2, availableParallelism()));
  if (given.run !== undefined) return omitGiven({ jobs }, given);
  const agent = given.agent || given.acp ? undefined : await chooseAgent(mayAsk);
  return omitGiven({ agent, allow: ["edit", "execute"], jobs }, given);
}

/** The project's commands, where `given` does not say. */
export function guessCommands({ prepare, check, cacheDirs }: Project, given: Settings): Settings {
  const orNone = <Item>(items: Item[]): Item[] | undefined =>
    items.length > 0 ? items : undefined;
  return omitGiven({ prepare: orNone(prepare), check, cacheDirs: orNone(cacheDirs) }, given);
}

function omitGiven(guesses: Settings, given: Settings): Settings {
  const entries = Object.entries(guesses);
  return Object.fromEntries(
    entries.filter(([key, value]) => value !== undefined && !(key in given)),
  );
}

async function chooseAgent(mayAsk: boolean): Promise<PresetName> {
  const agents = findAgents();
  const [first] = agents;
  if (!first) {
    const names = Object.keys(agentPresets).join(", ");
    const message = `No agent is on the PATH. Install one of ${names}, or name another with --acp COMMAND.`;
    throw new CommandError("agent_not_found", message);
  }
  while (mayAsk && agents.length > 1) {
    const answer = await ask(`Which agent: ${agents.join(", ")}? [${first}] `);
    if (answer === undefined) throw new CommandError("cancelled", "Nothing was saved.");
    const chosen = agents.find((name) => name === (answer.toLowerCase() || first));
    if (chosen) return chosen;
  }
  return first;
}
