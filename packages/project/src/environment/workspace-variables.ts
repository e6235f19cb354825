import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { parse } from "smol-toml";
import { asTable, isFile, isWithin, readManifest } from "../files.js";

export interface WorkspacePlace {
  /** The top of the user's checkout, as a real path. */
  checkout: string;
  /** The top of the workspace. */
  root: string;
  /** Where commands run in the workspace. */
  cwd: string;
}

/** Lists of folders in which programs and code are looked up, and a tool's project. */
const searchPaths = [
  ...["PATH", "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH"],
  ...["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "GOWORK", "BUNDLE_GEMFILE", "CONDA_PREFIX"],
  ...["MYPYPATH", "UV_PROJECT", "UV_WORKING_DIR"],
];

/** These keep an install inside the workspace, whatever the user's own settings. */
const ownInstall = {
  POETRY_VIRTUALENVS_CREATE: "true",
  POETRY_VIRTUALENVS_IN_PROJECT: "true",
  UV_PROJECT_ENVIRONMENT: undefined,
  UV_SYSTEM_PYTHON: undefined,
  // uv's default can be hard links, through which an edit would reach its cache and the user's files.
  UV_LINK_MODE: "copy",
  // Yarn's Plug'n'Play would otherwise load packages from a cache in the home folder.
  YARN_ENABLE_GLOBAL_CACHE: "false",
};

/** pnpm links to its store as uv does. npm warns of the older name, so only pnpm's projects get these. */
const ownPnpmInstall = {
  pnpm_config_package_import_method: "clone-or-copy",
  npm_config_package_import_method: "clone-or-copy",
};

/**
 * The variables to change so that a command in a workspace runs the workspace's code. `undefined`
 * removes one. A set-up step never sees the user's virtualenv, since it would install into it.
 */
export function getWorkspaceVariables(
  env: NodeJS.ProcessEnv,
  { checkout, root, cwd }: WorkspacePlace,
  { isSetUp = false }: { isSetUp?: boolean } = {},
): Record<string, string | undefined> {
  // In a repository of dotfiles, everything that the user has installed is inside the checkout.
  const holdsHome = isWithin(checkout, toRealPath(env.HOME ?? homedir()));
  const toWorkspace = (file: string): string => {
    const real = path.isAbsolute(file) && !holdsHome ? toRealPath(file) : undefined;
    const leadsToCheckout = real && isWithin(checkout, real) && !isWithin(root, real);
    return leadsToCheckout ? path.join(root, path.relative(checkout, real)) : file;
  };
  const changes: Record<string, string | undefined> = {
    ...ownInstall,
    ...(isFile(root, "pnpm-lock.yaml") && ownPnpmInstall),
    ...getCargoVariables(env, cwd),
    PIP_REQUIRE_VIRTUALENV: env.PIP_REQUIRE_VIRTUALENV ?? "true",
  };
  for (const name of searchPaths)
    changes[name] = env[name]?.split(path.delimiter).map(toWorkspace).join(path.delimiter);

  const active = env.VIRTUAL_ENV;
  const moved = active && toWorkspace(active);
  const candidates = [moved === active ? undefined : moved, path.join(cwd, ".venv")];
  const own = candidates.find((folder) => folder && isFile(folder, "pyvenv.cfg"));
  if (own || moved !== active || isSetUp) {
    const entries = (changes.PATH ?? "").split(path.delimiter);
    const others = entries.filter((entry) => !moved || entry !== path.join(moved, "bin"));
    changes.VIRTUAL_ENV = own;
    changes.PATH = [...(own ? [path.join(own, "bin")] : []), ...others].join(path.delimiter);
  }
  // Poetry takes an active conda environment for the project's virtualenv.
  if (isSetUp) Object.assign(changes, { CONDA_PREFIX: undefined, CONDA_DEFAULT_ENV: undefined });
  return Object.fromEntries(Object.entries(changes).filter(([name, value]) => value !== env[name]));
}

/** For a program that runs outside any sandbox, and so must load nothing from the workspace. */
export function withoutWorkspace(env: NodeJS.ProcessEnv, root: string): NodeJS.ProcessEnv {
  const isOutside = (entry: string): boolean => path.isAbsolute(entry) && !isWithin(root, entry);
  const lists = searchPaths.map((name) => [
    name,
    env[name]?.split(path.delimiter).filter(isOutside).join(path.delimiter),
  ]);
  return { ...env, ...Object.fromEntries(lists) };
}

/** Cargo would take one workspace's build for another's, since it goes by relative paths and times. */
function getCargoVariables(env: NodeJS.ProcessEnv, cwd: string): NodeJS.ProcessEnv {
  const folder = env.CARGO_HOME ?? path.join(env.HOME ?? homedir(), ".cargo");
  const [config = ""] = ["config", "config.toml"].filter((name) => isFile(folder, name));
  const build = asTable(readManifest(path.join(folder, config), parse).build);
  // Only a variable overrides the user's config.
  const override = (key: string): string | undefined =>
    build[key] ? path.join(cwd, "target") : undefined;
  return {
    CARGO_BUILD_TARGET_DIR: undefined,
    CARGO_TARGET_DIR: override("target-dir"),
    CARGO_BUILD_BUILD_DIR: override("build-dir"),
  };
}

/** Resolves the links in as much of the path as exists. */
export function toRealPath(file: string): string {
  if (existsSync(file)) return realpathSync.native(file);
  const parent = path.dirname(file);
  return parent === file ? file : path.join(toRealPath(parent), path.basename(file));
}
