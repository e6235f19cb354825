import path from "node:path";
import { asTable, isFile, readManifest } from "../files.js";
import { findNodeManager, listMembers } from "../install/node-managers.js";
import type { Guess } from "./guess.js";

export function detectNode(folder: string): Guess | undefined {
  if (!isFile(folder, "package.json")) return undefined;
  const manager = findNodeManager(folder);
  const lockfile = manager.lockfiles.find((name) => isFile(folder, name));
  const members = listMembers(manager, folder);
  const { dependencies, devDependencies } = readManifest(path.join(folder, "package.json"));
  const needsInstall =
    members.length > 0 ||
    Object.keys({ ...asTable(dependencies), ...asTable(devDependencies) }).length > 0;
  const looseSteps = needsInstall ? [manager.looseInstall] : [];

  let check: string | undefined;
  if (hasTestScript(folder)) check = manager.test;
  else if (members.some(hasTestScript)) check = manager.testAll;
  else if (manager.program === "bun") check = "bun test";
  return {
    tool: manager.program,
    lockfile,
    prepare: lockfile ? [manager.frozenInstall] : looseSteps,
    check,
  };
}

/** What `npm init` writes. It always fails. */
const placeholder = 'echo "Error: no test specified" && exit 1';

function hasTestScript(folder: string): boolean {
  const { test } = asTable(readManifest(path.join(folder, "package.json")).scripts);
  return Boolean(test) && test !== placeholder;
}
