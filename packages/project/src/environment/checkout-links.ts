import { execFile } from "node:child_process";
import { type Dirent, lstatSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { findProgram } from "../detect/detect-project.js";
import { isFile, isWithin, readText } from "../files.js";
import { versionFiles } from "../install/install-key.js";
import { toRealPath, withoutWorkspace } from "./workspace-variables.js";

/** Something through which a command in a workspace would run the code in the user's checkout. */
export interface CheckoutLink {
  kind: "link" | "editable_install" | "parent_folder";
  /** The link, the file that the editable install wrote, or the workspace. */
  file: string;
  target: string;
}

export interface LinkSearch {
  /** The top of the user's checkout, as a real path. */
  checkout: string;
  /** The top of the workspace, as a real path. */
  root: string;
  /** The files that git tracks in the checkout, relative to it. */
  tracked: readonly string[];
  /** What the set-up made in the workspace, relative to it. */
  prepared: readonly string[];
  /** The variables that commands in the workspace get. */
  env: NodeJS.ProcessEnv;
}

/** The first link or editable install that leads from a workspace to the checkout's tracked files. */
export async function findCheckoutLink(search: LinkSearch): Promise<CheckoutLink | undefined> {
  const { checkout, root, tracked, prepared, env } = search;
  const isTracked = (file: string): boolean => {
    if (!isWithin(checkout, file) || isWithin(root, file)) return false;
    const name = path.relative(checkout, file);
    return tracked.some((each) => name === "" || each === name || each.startsWith(`${name}/`));
  };
  const followed = new Set<string>();

  function inspect(
    file: string,
    entry: Pick<Dirent, "isDirectory" | "isSymbolicLink">,
  ): CheckoutLink | undefined {
    if (entry.isSymbolicLink()) {
      const target = toRealPath(file);
      if (isTracked(target)) return { kind: "link", file, target };
      // A linked node_modules or virtualenv has links of its own.
      const isBorrowed = isWithin(checkout, target) && !isWithin(root, target);
      if (!isBorrowed || followed.has(target)) return undefined;
      followed.add(target);
      return inspectFolder(target);
    }
    if (entry.isDirectory()) return inspectFolder(file);
    const target = readEditableTargets(file).find(isTracked);
    return target ? { kind: "editable_install", file, target } : undefined;
  }

  function inspectFolder(folder: string, filesOnly = false): CheckoutLink | undefined {
    for (const entry of listFolder(folder)) {
      const isOfInterest = entry.isFile() ? editableFile.test(entry.name) : !filesOnly;
      const found = isOfInterest && inspect(`${folder}/${entry.name}`, entry);
      if (found) return found;
    }
    return undefined;
  }

  // Node looks for packages in every folder above. A fresh clone would see those of the home too.
  const home = toRealPath(env.HOME ?? homedir());
  for (let above = root; above !== checkout && isWithin(checkout, above); ) {
    above = path.dirname(above);
    const target = path.join(above, "node_modules");
    if (!isWithin(above, home) && listFolder(target).length > 0)
      return { kind: "parent_folder", file: root, target };
  }
  for (const file of prepared.map((name) => path.resolve(root, name))) {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    const found = stats && inspect(file, stats);
    if (found) return found;
  }
  if (!tracked.some((name) => name.endsWith(".py"))) return undefined;
  // A version manager's `python3` goes by the files of the folder that it is started in.
  const choosesPython = versionFiles.some((name) => tracked.includes(name));
  const folders = await listSitePackages(root, choosesPython ? checkout : "/", env);
  return folders.map((folder) => inspectFolder(folder, true)).find(Boolean);
}

const editableFile = /\.pth$|\.egg-link$|^_.*editable.*\.py$/;

/** The folders that a `.pth` file adds to Python's path, or that an editable install's finder maps. */
function readEditableTargets(file: string): string[] {
  // PyTorch's models are also named `.pth`.
  if (!editableFile.test(path.basename(file)) || !isFile(file) || statSync(file).size > 1_000_000)
    return [];
  const paths = readText(file).matchAll(/^(\/.*?)\s*$|'(\/[^'\n]+)'|"(\/[^"\n]+)"/gm);
  // A finder names a single module without its extension.
  return [...paths]
    .map((match) => match.slice(1).join(""))
    .flatMap((name) => [name, `${name}.py`])
    .map(toRealPath);
}

function listFolder(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // It is a file, or a command could not read it either.
    return [];
  }
}

const sitePackages = new Map<string, Promise<string[]>>();

/** Those of the `python3` on `PATH`, unless it is the workspace's own, which was searched already. */
function listSitePackages(root: string, cwd: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const python = findProgram("python3", env);
  if (!python || isWithin(root, python)) return Promise.resolve([]);
  const script =
    "import site; print(*site.getsitepackages(), site.ENABLE_USER_SITE and site.getusersitepackages() or '', sep='\\n')";
  const key = JSON.stringify([python, cwd, env.HOME]);
  const options = {
    cwd,
    env: withoutWorkspace(env, root),
    timeout: 10_000,
  };
  const folders =
    sitePackages.get(key) ??
    promisify(execFile)(python, ["-c", script], options).then(
      ({ stdout }) => stdout.split("\n").filter(Boolean),
      () => [],
    );
  sitePackages.set(key, folders);
  return folders;
}
