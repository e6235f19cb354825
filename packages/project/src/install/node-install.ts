import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { load } from "js-yaml";
import { globSync } from "tinyglobby";
import type { Table } from "../file-edit/config-format.js";
import { asTable, isFile, isWithin, readManifest, readText } from "../files.js";
import { inFolder } from "../shell.js";
import { hasLockfile, listMembers, type NodeManager } from "./node-managers.js";
import type { Install } from "./step.js";

interface Package {
  folder: string;
  manifest: Table;
}

const dependencyFields = ["dependencies", "devDependencies", "optionalDependencies"];

/** Dependencies whose install script builds code from the project's files, with those files. */
const filesReadByDependency = { "@prisma/client": ["**/*.prisma", "**/prisma.config.*"] };

/**
 * Describes a frozen install in `folder`. The project's own scripts are taken out of it, since what
 * they make depends on the source. Undefined if a cached result could differ from a real run's.
 */
export function describeNodeInstall(
  manager: NodeManager,
  command: string,
  { root, folder, env }: { root: string; folder: string; env: NodeJS.ProcessEnv },
): Install | undefined {
  if (!hasLockfile(manager, folder)) return undefined;
  const top = readPackage(folder);
  const members = sortByDependencies(listMembers(manager, folder).map(readPackage));
  const packages = [...members, top];
  const pnpmSettings = readManifest(path.join(folder, "pnpm-workspace.yaml"), load);
  const localPaths = listLocalDependencies(packages, pnpmSettings);
  const homeSettings = manager.settings.map((name) => path.join(env.HOME ?? homedir(), name));
  const settings = [...manager.settings.map((name) => path.join(folder, name)), ...homeSettings];
  const variables = Object.entries(env)
    .filter(([name]) => /^(?:p?npm_config_|yarn_|bun_|node_env$)/i.test(name))
    .sort();

  const skipsScripts = ignoresScripts([
    command.replace(/--ignore-scripts(?!=)/, "$&=true"),
    ...variables.map((entry) => entry.join("=")),
    ...settings.map((file) => readText(file)),
  ]);
  const listOwnScripts = (each: Package): string[] =>
    skipsScripts ? [] : listScripts(manager, each, each === top);
  const scripted = packages.filter((each) => listOwnScripts(each).length > 0);

  const isCacheable =
    packages.every((each) => isWithin(root, each.folder) && !isFile(each.folder, "binding.gyp")) &&
    // Its scripts are taken out by writing it, which must not reach another file.
    scripted.every((each) => isOwnFile(path.join(each.folder, "package.json"), root)) &&
    localPaths.every((file) => isWithin(root, file) && !isWithin(file, folder)) &&
    // pnpm copies an injected package's source into node_modules.
    !/^\s*(?:injected|injectWorkspacePackages): true/m.test(readText(folder, "pnpm-lock.yaml")) &&
    // A program is linked only if it exists, and a script may be what builds it.
    scripted.every((each) => each === top || listPrograms(each).every(existsSync));
  if (!isCacheable) return undefined;

  const patches = [top.manifest, top.manifest.pnpm, pnpmSettings].flatMap((table) =>
    Object.values(asTable(asTable(table).patchedDependencies)).map(String),
  );
  return {
    run: command,
    inputs: [
      ...packages.map((each) => path.join(each.folder, "package.json")),
      ...[...manager.lockfiles, ...patches, "patches"].map((name) => path.resolve(folder, name)),
      ...settings,
      ...listFilesReadByDependencies(packages, folder),
      // A link to one of the monorepo's packages is the same whatever is in that package.
      ...localPaths.filter(
        (file) => manager.program !== "npm" || !members.some((each) => each.folder === file),
      ),
    ],
    facts: [variables, members.flatMap(listPrograms).map(existsSync)],
    programs: ["node", manager.program],
    outputs: [
      ...packages.map((each) => path.join(each.folder, "node_modules")),
      ...manager.outputs.map((name) => path.join(folder, name)),
    ],
    after: scripted.flatMap((each) =>
      listOwnScripts(each).map((script) =>
        inFolder(path.relative(folder, each.folder), `${manager.program} run ${script}`),
      ),
    ),
    replacements: Object.fromEntries(
      scripted.map((each) => [
        path.join(each.folder, "package.json"),
        withoutScripts(each.manifest, each === top),
      ]),
    ),
  };
}

function listFilesReadByDependencies(packages: Package[], cwd: string): string[] {
  const isUsed = (name: string): boolean =>
    packages.some(({ manifest }) => dependencyFields.some((key) => name in asTable(manifest[key])));
  const patterns = Object.entries(filesReadByDependency).flatMap(([name, files]) =>
    isUsed(name) ? files : [],
  );
  return globSync(patterns, { cwd, ignore: "**/node_modules/**", absolute: true });
}

function isOwnFile(file: string, root: string): boolean {
  return realpathSync(file) === path.join(realpathSync(root), path.relative(root, file));
}

function readPackage(folder: string): Package {
  return { folder, manifest: readManifest(path.join(folder, "package.json")) };
}

/** The first of these texts that sets `ignore-scripts` decides. */
function ignoresScripts(texts: string[]): boolean {
  const setting = /^[^#;\n]*ignore[-_]?scripts"?[\s=:]+"?(true|false)/im;
  return setting.exec(texts.join("\n"))?.[1]?.toLowerCase() === "true";
}

/** The scripts to run by name, so that each one that an install would run runs once. */
function listScripts(manager: NodeManager, { manifest }: Package, isTop: boolean): string[] {
  const scripts = asTable(manifest.scripts);
  const names = (isTop ? manager.rootScripts : manager.memberScripts).filter(
    (name) => scripts[name],
  );
  const runsWithInstall = (name: string): boolean => /^(?:pre|post)install$/.test(name);
  return manager.runsPreAndPost && scripts.install
    ? names.filter((name) => !runsWithInstall(name))
    : names;
}

/** The root's `preinstall` stays, since it may be what lets the install reach a registry. */
function withoutScripts(manifest: Table, isTop: boolean): string {
  const hidden = /^(?:(?:pre|post)?(?:install|prepare)|prepublish)$/;
  const scripts = Object.entries(asTable(manifest.scripts)).filter(
    ([name]) => !hidden.test(name) || (isTop && name === "preinstall"),
  );
  return `${JSON.stringify({ ...manifest, scripts: Object.fromEntries(scripts) }, null, 2)}\n`;
}

function listPrograms({ folder, manifest: { bin } }: Package): string[] {
  const files = typeof bin === "string" ? [bin] : Object.values(asTable(bin));
  return files.map((file) => path.resolve(folder, String(file)));
}

/** Each package after those that it depends on. */
function sortByDependencies(packages: Package[]): Package[] {
  const byName = new Map(packages.map((each) => [each.manifest.name, each]));
  const [seen, sorted] = [new Set<Package>(), [] as Package[]];
  const visit = (each: Package | undefined): void => {
    if (!each || seen.has(each)) return;
    seen.add(each);
    for (const field of dependencyFields)
      for (const name of Object.keys(asTable(each.manifest[field]))) visit(byName.get(name));
    sorted.push(each);
  };
  packages.forEach(visit);
  return sorted;
}

/** The folders, archives and patches that manifests name by path, and those that these name. */
function listLocalDependencies(packages: Package[], pnpmSettings: Table): string[] {
  const found = new Set<string>();
  const visit = ({ folder, manifest }: Package): void => {
    const overrides = [manifest.overrides, manifest.resolutions, asTable(manifest.pnpm).overrides];
    const tables = [...dependencyFields.map((field) => manifest[field]), ...overrides];
    for (const specifier of tables.flatMap(listStrings)) {
      const [, name] = /^(?:file:|portal:|patch:.*#|(?=\.{0,2}\/))(.+)$/.exec(specifier) ?? [];
      const file = name && path.resolve(folder, name);
      if (!file || found.has(file)) continue;
      found.add(file);
      visit(readPackage(file));
    }
  };
  packages.forEach(visit);
  visit({ folder: (packages.at(-1) as Package).folder, manifest: pnpmSettings });
  return [...found];
}

function listStrings(value: unknown): string[] {
  return typeof value === "string" ? [value] : Object.values(asTable(value)).flatMap(listStrings);
}
