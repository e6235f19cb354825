import { prepareDataFolder, type Settings, toTaskId } from "@tasks/core";
import { connectRuntime, isRunId, type Runtime } from "@tasks/runtime";
import { quoted, UsageError } from "../framework/errors.js";

/** The runs of a list. Those that it starts are hosted by the supervisor. */
export function openRuntime(settings: Settings): Runtime {
  prepareDataFolder(settings.dir);
  return connectRuntime({ dir: settings.runsFolder, starter: settings.agent });
}

export const runArgument = {
  help: "The run, as tasks ps shows it",
  parse(text: string, name: string): string {
    const id = text.trim().toLowerCase();
    // The runtime reports other unknown ids. Only a task id gets a hint here.
    if (isRunId(id) || toTaskId(id) === undefined) return id;
    throw new UsageError(
      `${name} takes a run id such as b3kf9x2ma, not ${quoted(text)}. If that is a task: tasks show ${toTaskId(id)}`,
    );
  },
};
