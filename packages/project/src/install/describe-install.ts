import { existsSync } from "node:fs";
import path from "node:path";
import { globSync, isDynamicPattern } from "tinyglobby";
import { isFile, isWithin, readText } from "../files.js";
import { inFolder } from "../shell.js";
import { describeNodeInstall } from "./node-install.js";
import { getNodeManager, type NodeManager } from "./node-managers.js";
import type { DeclaredStep, Install, PrepareStep } from "./step.js";

export interface StepPlace {
  /** The top of the checkout. */
  root: string;
  /** Where the step runs. */
  cwd: string;
  env: NodeJS.ProcessEnv;
}

const frozenInstalls = [
  /^npm (?:ci|clean-install)\b/,
  /^(?:pnpm|bun) (?:install|i) .*--frozen-lockfile(?: |$)/,
  /^bun ci\b/,
  /^yarn .*--(?:frozen-lockfile|immutable)(?: |$)/,
  /^poetry (?:install|sync)\b/,
];

/** Options that leave the install where it is, and select no part of a monorepo. */
const knownOption =
  /^(?:-[nqs]|--(?:frozen-lockfile|immutable(?:-cache)?|ignore-(?:scripts|engines)|(?:prefer-)?offline|no-(?:audit|fund|progress|optional|interaction|ansi|root)|legacy-peer-deps|force|silent|quiet|non-interactive|prod(?:uction)?|sync|all-(?:extras|groups)|(?:omit|include|loglevel|reporter|with|without|extras)=[\w,-]+))$/;

/** Splits `cd web && npm ci && npm run build` into `web`, `npm ci` and the rest. */
const commandParts = /^\s*(?:cd +([\w.][\w./@-]*) *&& *)?([\w =,-]+?)\s*(?:&&\s*(\S.*))?$/;

/**
 * What a step reads and makes, if it is a known frozen install or declares that itself. Undefined
 * for a step that must run in each workspace.
 */
export function describeInstall(step: PrepareStep, place: StepPlace): Install | undefined {
  if (typeof step !== "string") return describeDeclaredStep(step, place);
  const [, subfolder = "", command = "", rest] = commandParts.exec(step) ?? [];
  const [program, ...words] = command.split(/ +/);
  const options = words.filter(
    (word, index) => index > 0 || !/^(?:install|i|ci|clean-install|sync)$/.test(word),
  );
  const folder = path.resolve(place.cwd, subfolder);
  const isKnown =
    frozenInstalls.some((pattern) => pattern.test(command)) &&
    options.every((option) => knownOption.test(option)) &&
    isWithin(place.root, folder) &&
    // After any of these, the rest would also run when the install fails.
    !/\|\||;|(?<![&>])&(?![&>])/.test(rest ?? "");
  if (!isKnown) return undefined;

  const install =
    program === "poetry"
      ? describePoetryInstall(command, folder, place.env)
      : describeNodeInstall(getNodeManager(program as NodeManager["program"], folder), command, {
          ...place,
          folder,
        });
  if (!install) return undefined;
  const after = [...install.after, ...(rest ? [rest] : [])];
  return {
    ...install,
    run: inFolder(subfolder, install.run),
    after: after.map((each) => inFolder(subfolder, each)),
  };
}

function describeDeclaredStep(
  { run, inputs, outputs }: DeclaredStep,
  { cwd }: StepPlace,
): Install | undefined {
  const patterns = inputs.filter((input) => isDynamicPattern(input));
  const ignore = ["**/.git/**", "**/node_modules/**", ...outputs.map((name) => `${name}/**`)];
  const files = [
    ...inputs.map((name) => path.resolve(cwd, name)),
    ...globSync(patterns, { cwd, ignore, dot: true, absolute: true }),
  ];
  // With a misspelled input, the first result would be used for ever.
  if (inputs.length > 0 && !files.some(existsSync)) return undefined;
  return {
    run,
    inputs: files,
    facts: undefined,
    // What a virtualenv or a native module holds depends on these.
    programs: ["node", "python3"],
    outputs: outputs.map((name) => path.resolve(cwd, name)),
    after: [],
    replacements: {},
  };
}

function describePoetryInstall(
  command: string,
  folder: string,
  env: NodeJS.ProcessEnv,
): Install | undefined {
  const hasLocalDependency = /^type = "(?:directory|file)"/m.test(readText(folder, "poetry.lock"));
  if (!isFile(folder, "poetry.lock") || hasLocalDependency) return undefined;
  const installsRoot = !command.includes("--no-root");
  return {
    run: installsRoot ? `${command} --no-root` : command,
    inputs: ["pyproject.toml", "poetry.lock", "poetry.toml"].map((name) => path.join(folder, name)),
    facts: Object.entries(env)
      .filter(([name]) => name.startsWith("POETRY_"))
      .sort(),
    programs: ["python3", "poetry"],
    outputs: [path.join(folder, ".venv")],
    after: installsRoot ? ["poetry install --only-root"] : [],
    replacements: {},
  };
}
