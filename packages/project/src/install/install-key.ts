import { execFile } from "node:child_process";
import { createHash, hash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import which from "which";
import { withoutWorkspace } from "../environment/workspace-variables.js";
import { isFile, isWithin } from "../files.js";
import type { StepPlace } from "./describe-install.js";
import type { Install } from "./step.js";

/** Version managers read these to choose a toolchain. */
export const versionFiles = [
  ...[".nvmrc", ".node-version", ".python-version", ".bun-version"],
  ...[".tool-versions", "mise.toml", ".mise.toml"],
];

/** A name that is the same in any two checkouts where the install would give the same result. */
export async function getInstallKey(install: Install, place: StepPlace): Promise<string> {
  const { root, cwd } = place;
  const toName = (file: string): string =>
    isWithin(root, file) ? path.relative(root, file) : file;
  const programs = await Promise.all(install.programs.map((name) => identifyProgram(name, place)));
  const { run, facts, outputs } = install;
  const key = createHash("sha256").update(
    JSON.stringify([
      run,
      toName(cwd),
      facts,
      outputs.map(toName),
      programs,
      process.platform,
      process.arch,
    ]),
  );
  const visited = new Set<string>();
  const add = (file: string): void => {
    if (isFile(file)) {
      const isExecutable = (statSync(file).mode & 0o100) > 0;
      key.update(JSON.stringify([toName(file), isExecutable, hash("sha256", readFileSync(file))]));
    } else if (isFolder(file) && !outputs.includes(file)) {
      // A link is followed as the install would, unless it loops or leads to the rest of the disk.
      const real = realpathSync(file);
      if (visited.has(real) || (isWithin(root, file) && !isWithin(root, real)))
        return void key.update(JSON.stringify([toName(file), toName(real)]));
      visited.add(real);
      const names = readdirSync(file).filter((name) => name !== ".git");
      for (const name of names.sort()) add(path.join(file, name));
    }
  };
  const versions = versionFiles.flatMap((name) => [path.join(root, name), path.join(cwd, name)]);
  const names = new Set([...install.inputs, ...versions].map(toName));
  for (const name of [...names].sort()) add(path.resolve(root, name));
  return key.digest("hex").slice(0, 32);
}

function isFolder(file: string): boolean {
  try {
    return statSync(file).isDirectory();
  } catch {
    return false;
  }
}

const knownVersions = new Map<string, Promise<string>>();

/** A version manager's shim is the same file for every version, so the program is also asked. */
async function identifyProgram(name: string, place: StepPlace): Promise<unknown> {
  const env = withoutWorkspace(place.env, place.root);
  const program = which.sync(name, { path: env.PATH ?? "", nothrow: true });
  if (!program) return undefined;
  const { size, mtimeMs } = statSync(program);
  const file = JSON.stringify([realpathSync(program), size, mtimeMs]);
  // A package manager's version comes from its file and the manifest. Asking it can start a download.
  if (name !== "node" && name !== "python3") return file;
  if (!knownVersions.has(file)) {
    const options = { cwd: path.parse(place.root).root, env, timeout: 10_000 };
    const asked = promisify(execFile)(program, ["--version"], options);
    knownVersions.set(
      file,
      asked.then(
        ({ stdout }) => stdout,
        () => "",
      ),
    );
  }
  return [file, await knownVersions.get(file)];
}
