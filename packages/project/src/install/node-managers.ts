import path from "node:path";
import { load } from "js-yaml";
import { globSync } from "tinyglobby";
import { asStrings, asTable, isFile, readManifest, readText } from "../files.js";

export interface NodeManager {
  program: "npm" | "pnpm" | "yarn" | "bun";
  lockfiles: string[];
  frozenInstall: string;
  /** For a project with no lockfile. It writes none where it can, since that would not land. */
  looseInstall: string;
  test: string;
  /** Runs the tests of each package of a monorepo. */
  testAll: string;
  /** The scripts of the root package that an install runs, in order. */
  rootScripts: string[];
  /** The same for the other packages of a monorepo. */
  memberScripts: string[];
  /** Whether `run X` also runs `preX` and `postX`. */
  runsPreAndPost: boolean;
  /** Its files of settings and patches, in the project or the home folder, strongest first. */
  settings: string[];
  /** What it makes besides each package's `node_modules`. */
  outputs: string[];
}

const installScripts = ["preinstall", "install", "postinstall"];
const withPrepare = [...installScripts, "prepare"];

const npm: NodeManager = {
  program: "npm",
  lockfiles: ["package-lock.json", "npm-shrinkwrap.json"],
  frozenInstall: "npm ci",
  looseInstall: "npm install --no-package-lock",
  test: "npm test",
  testAll: "npm test --workspaces --if-present",
  rootScripts: [...installScripts, "prepublish", "prepare"],
  memberScripts: withPrepare,
  runsPreAndPost: true,
  settings: [".npmrc"],
  outputs: [],
};

const pnpm: NodeManager = {
  ...npm,
  program: "pnpm",
  lockfiles: ["pnpm-lock.yaml"],
  frozenInstall: "pnpm install --frozen-lockfile",
  looseInstall: "pnpm install --no-lockfile",
  test: "pnpm test",
  testAll: "pnpm --recursive test",
  rootScripts: withPrepare,
  settings: [
    ...["pnpm-workspace.yaml", ".npmrc", ".config/pnpm/config.yaml", ".config/pnpm/rc"],
    ...[".pnpmfile.cjs", ".pnpmfile.mjs"],
  ],
};

const yarnClassic: NodeManager = {
  ...npm,
  program: "yarn",
  lockfiles: ["yarn.lock"],
  frozenInstall: "yarn install --frozen-lockfile",
  looseInstall: "yarn install --no-lockfile",
  test: "yarn test",
  testAll: "yarn workspaces run test",
  memberScripts: installScripts,
  settings: [".yarnrc", ".npmrc"],
};

const yarnBerry: NodeManager = {
  ...yarnClassic,
  frozenInstall: "yarn install --immutable",
  looseInstall: "yarn install",
  testAll: "yarn workspaces foreach --all run test",
  rootScripts: installScripts,
  runsPreAndPost: false,
  settings: [".yarnrc.yml", ".yarn/releases", ".yarn/plugins", ".yarn/patches"],
  outputs: [
    ...[".pnp.cjs", ".pnp.data.json", ".pnp.loader.mjs"],
    ...[".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"],
  ],
};

const bun: NodeManager = {
  ...npm,
  program: "bun",
  lockfiles: ["bun.lock", "bun.lockb"],
  frozenInstall: "bun install --frozen-lockfile",
  looseInstall: "bun install --no-save",
  test: "bun run test",
  testAll: "bun run --filter '*' test",
  rootScripts: withPrepare,
  settings: ["bunfig.toml", ".bunfig.toml", ".npmrc"],
};

/** npm comes last, since a stray `npm install` leaves its lockfile in other managers' projects. */
const managers = [pnpm, yarnClassic, bun, npm];

/** The manager that `package.json` names, or else the one whose lockfile is there, or else npm. */
export function findNodeManager(folder: string): NodeManager {
  const named = getPackageManagerField(folder).split("@")[0];
  const manager =
    managers.find(({ program }) => program === named) ??
    managers.find((each) => hasLockfile(each, folder));
  return getNodeManager(manager?.program ?? "npm", folder);
}

export function getNodeManager(program: NodeManager["program"], folder: string): NodeManager {
  if (program !== "yarn") return { npm, pnpm, bun }[program];
  const isBerry =
    /^__metadata:/m.test(readText(folder, "yarn.lock")) ||
    /^yarn@(?!1\.)/.test(getPackageManagerField(folder));
  return isBerry ? yarnBerry : yarnClassic;
}

export function hasLockfile({ lockfiles }: NodeManager, folder: string): boolean {
  return lockfiles.some((name) => isFile(folder, name));
}

/** The folders of a monorepo's packages, without its root. */
export function listMembers({ program }: NodeManager, folder: string): string[] {
  const { workspaces } = readManifest(path.join(folder, "package.json"));
  const patterns =
    program === "pnpm"
      ? readManifest(path.join(folder, "pnpm-workspace.yaml"), load).packages
      : (asTable(workspaces).packages ?? workspaces);
  const manifests = globSync(
    asStrings(patterns).map((pattern) => `${pattern.replace(/\/+$/, "")}/package.json`),
    { cwd: folder, ignore: "**/node_modules/**", expandDirectories: false },
  );
  return manifests
    .map((file) => path.resolve(folder, path.dirname(file)))
    .filter((member) => member !== folder)
    .sort();
}

function getPackageManagerField(folder: string): string {
  const { packageManager } = readManifest(path.join(folder, "package.json"));
  return typeof packageManager === "string" ? packageManager : "";
}
