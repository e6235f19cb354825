import path from "node:path";
import { agentPresets, type PresetName } from "@tasks/agents";
import { parse } from "smol-toml";
import which from "which";
import { isFile, isWithin, readText } from "../files.js";
import { findNodeManager, listMembers } from "../install/node-managers.js";
import { getStepCommand, type PrepareStep } from "../install/step.js";
import { inFolder } from "../shell.js";
import { detectCargo, detectGo, detectMake } from "./compiled.js";
import type { Guess } from "./guess.js";
import { detectNode } from "./node.js";
import { detectPython } from "./python.js";

export interface Project {
  /** The programs that the commands need, such as `pnpm`. Empty if nothing was recognised. */
  tools: string[];
  prepare: PrepareStep[];
  /** Those of the steps that install exactly what a lockfile says. */
  frozenInstalls: { lockfile: string; run: string }[];
  check?: string;
  cacheDirs: string[];
  /** Why a manifest cannot be read. What it says is then missing from the rest. */
  problem?: string;
}

/**
 * Finds how the project in `cwd` is installed and tested. It only reads files. In a package of a
 * JavaScript monorepo, the install is that of the monorepo, which may be as far up as `root`.
 */
export function detectProject(cwd: string, root: string = cwd): Project {
  const folder = path.resolve(cwd);
  const guesses = [
    detectMember(folder, path.resolve(root)) ?? detectNode(folder),
    ...[detectPython, detectCargo, detectGo].map((detect) => detect(folder)),
  ].filter((guess) => guess !== undefined);
  const make = guesses.some(({ check }) => check) ? undefined : detectMake(folder);
  if (make) guesses.push(make);
  return {
    tools: guesses.map(({ tool }) => tool),
    prepare: guesses.flatMap(({ prepare }) => prepare),
    frozenInstalls: guesses.flatMap(({ lockfile, prepare }) =>
      lockfile ? prepare.map((step) => ({ lockfile, run: getStepCommand(step) })) : [],
    ),
    check: guesses.flatMap(({ check }) => check ?? []).join(" && ") || undefined,
    cacheDirs: guesses.flatMap(({ cacheDirs = [] }) => cacheDirs),
    problem: findInvalidManifest(folder),
  };
}

function findInvalidManifest(folder: string): string | undefined {
  const parsers = { "package.json": JSON.parse, "pyproject.toml": parse };
  for (const [name, read] of Object.entries(parsers)) {
    try {
      if (isFile(folder, name)) read(readText(folder, name));
    } catch (error) {
      return `${name} cannot be read: ${(error as Error).message.split("\n", 1)[0]}`;
    }
  }
  return undefined;
}

function detectMember(folder: string, root: string): Guess | undefined {
  for (let top = folder; top !== root && isWithin(root, top); ) {
    top = path.dirname(top);
    const manager = findNodeManager(top);
    const guess = listMembers(manager, top).includes(folder) ? detectNode(top) : undefined;
    if (!guess) continue;
    const up = path.relative(folder, top);
    return {
      ...guess,
      prepare: guess.prepare.map((step) => inFolder(up, getStepCommand(step))),
      check: detectNode(folder)?.check && manager.test,
    };
  }
  return undefined;
}

/** The agents whose program is on `PATH`. None is started. */
export function findAgents(env: NodeJS.ProcessEnv = process.env): PresetName[] {
  const names = Object.keys(agentPresets) as PresetName[];
  return names.filter((name) => findProgram(agentPresets[name].program, env));
}

/** The path that a shell with these variables would run for a name. */
export function findProgram(
  name: string,
  env: NodeJS.ProcessEnv = process.env,
): string | undefined {
  const found = env.PATH ? which.sync(name, { path: env.PATH, nothrow: true }) : null;
  return found ? path.resolve(found) : undefined;
}
