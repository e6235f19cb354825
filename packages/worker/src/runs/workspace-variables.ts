import { mkdirSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { shortHash } from "@tasks/core";
import type { WorkspacePool } from "@tasks/git";
import { findProgram, getWorkspaceVariables } from "@tasks/project";
import { commandText } from "@tasks/runtime";

export type VariableSource = (cwd: string, isSetUp: boolean) => NodeJS.ProcessEnv;

/**
 * Keeps a run in a workspace from the checkout's programs and code. `tasks` and `programs` are
 * still found if they are installed there, as with `npx tasks`.
 */
export function createWorkspaceVariables(
  pool: WorkspacePool,
  runsFolder: string,
  programs: string[],
): VariableSource {
  const checkout = realpathSync(pool.repository.root);
  const launchers = writeLaunchers(checkout, runsFolder, ["tasks", ...programs]);
  return (folder, isSetUp) => {
    const [root, cwd] = [realpathSync(pool.getTopFolder(folder)), realpathSync(folder)];
    const changes = getWorkspaceVariables(process.env, { checkout, root, cwd }, { isSetUp });
    if (launchers)
      changes.PATH = `${launchers}${path.delimiter}${changes.PATH ?? process.env.PATH}`;
    return changes;
  };
}

/** A folder with a script for each of the programs that is in the checkout. Undefined if none is. */
function writeLaunchers(checkout: string, runsFolder: string, names: string[]): string | undefined {
  const found = names
    .filter((name) => !name.includes("/"))
    .flatMap((name) => findProgram(name) ?? [])
    .filter((file) => `${realpathSync(path.dirname(file))}/`.startsWith(`${checkout}/`));
  if (found.length === 0) return undefined;
  const folder = path.join(getLaunchersFolder(runsFolder), shortHash(found.join("\0")));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const file of found) {
    const [script, draft] = [path.join(folder, path.basename(file)), `${folder}.${process.pid}`];
    // A link would not do: a package manager's script finds its package from its own path.
    writeFileSync(draft, `#!/bin/sh\nexec ${commandText([file])} "$@"\n`, { mode: 0o700 });
    renameSync(draft, script);
  }
  return folder;
}

export function getLaunchersFolder(runsFolder: string): string {
  return path.join(runsFolder, "programs");
}
