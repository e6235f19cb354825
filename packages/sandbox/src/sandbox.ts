import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import type { Openings, SandboxOptions, Scope, Wrapper } from "./options.js";
import { getStats, isInside, resolvePath } from "./paths.js";
import { getAccess, type Rule, sortRules } from "./policy.js";
import { assertRootCanReach, checkSandbox } from "./self-test.js";
import { findLauncher, type Launcher } from "./systems/system.js";
import { createTemporaryFolder } from "./temporary-folders.js";
import { deferLoaderVariables, filterEnvironment } from "./user/environment.js";
import { xdgFolders } from "./user/locations.js";
import {
  getCacheVariables,
  getMavenOptions,
  linkMovedSettings,
  listRegistryVariables,
} from "./user/package-managers.js";
import { linkIntoHome } from "./user/private-home.js";
import {
  listLinkedSettings,
  restoreWatchedLinks,
  watchSettingLinks,
} from "./user/setting-links.js";
import { findNamedFiles } from "./user/toolchains.js";
import { findDatabaseSockets, findUserRules, toRules } from "./user/user-rules.js";

/** One use of the sandbox, with a temporary folder of its own. */
export interface Session {
  wrap: Wrapper;
  /** `TMPDIR`, at the same path inside and outside. It is short enough to hold a socket. */
  temporaryFolder: string;
  /**
   * Whether a command that has ended never began, as when a socket that was to be hidden vanished
   * after `wrap`. Ask before `close`. It is safe to wrap and start that command again.
   */
  hasFailedToStart(): boolean;
  /**
   * Call it once the processes have ended. Returns the settings in login folders that were links,
   * had been replaced, and are now put back.
   */
  close(): Promise<string[]>;
}

/** A login shell resets `PATH`. The user's own start-up files would restore it, but they hold secrets. */
const restorePath = 'test -z "$SANDBOX_PATH" || export PATH="$SANDBOX_PATH"\n';
const profiles = { ".profile": restorePath, ".zprofile": restorePath };

/** Throws a `SandboxError`, which says what to do, unless the sandbox is proved to hold. */
export async function createSandbox(options: SandboxOptions): Promise<Sandbox> {
  await checkSandbox(options.userEnv);
  for (const location of [options.folder, ...(options.read ?? [])]) assertRootCanReach(location);
  return new Sandbox(options);
}

/** Confines commands for one user and project. */
export class Sandbox {
  readonly options: SandboxOptions;
  readonly #launch: Launcher;
  readonly #userHome: string;
  readonly #readOnlyHome: string;
  readonly #cache: string;
  readonly #rules: Rule[];
  readonly #registryVariables: string[];
  /** Links that were put back outside a session. The next one reports them. */
  readonly #restoredLinks: string[] = [];

  /** Use `createSandbox`. */
  constructor(options: SandboxOptions) {
    const {
      folder,
      userEnv: env = process.env,
      commands = [],
      hide = [],
      homeFiles = {},
    } = options;
    this.options = options;
    this.#launch = findLauncher(env);
    const home = path.resolve(env.HOME || homedir());
    this.#userHome = home;
    this.#readOnlyHome = path.resolve(folder, "read-only-home");
    this.#cache = path.resolve(folder, "cache");
    const filteredEnv = this.#filter(env, {});
    const found = findUserRules({ home, env, filteredEnv, commands, hide: this.#resolve(hide) });
    this.#rules = [...found, ...this.#toRules(options)];

    mkdirSync(this.#readOnlyHome, { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries({ ...profiles, ...homeFiles })) {
      const file = path.join(this.#readOnlyHome, name);
      writeFileSync(`${file}.${process.pid}`, text, { mode: 0o600 });
      renameSync(`${file}.${process.pid}`, file);
    }
    linkIntoHome(this.#readOnlyHome, home, listOpened(this.#rules));
    const downloads = listOpened(found).filter((each) => isInside(path.join(home, ".cache"), each));
    linkIntoHome(this.#cache, home, downloads);
    linkMovedSettings(this.#cache, home, env);
    this.#registryVariables = listRegistryVariables([home, ...this.#resolve(options.read)]);
  }

  /** Call it before reading a login folder's settings, since a command may have replaced a link there. */
  restoreSettingLinks(): void {
    this.#restoredLinks.push(...restoreWatchedLinks(this.#userHome));
  }

  /** For a short command of the caller's own, such as git. It gets a read-only home and no caches. */
  wrap(scope: Scope): Wrapper {
    const rules = toRules("read", [this.#readOnlyHome]);
    return this.#createWrapper(scope, this.#readOnlyHome, () => rules, { TMPDIR: undefined });
  }

  /**
   * For an agent or a build. `home` names a private home that is kept, and that only sessions of
   * that name can write. All sessions share the package caches, and can read the default home.
   */
  open(scope: Scope & { home?: string }): Session {
    const { home: name = "default", loginFolders = [] } = scope;
    // In a shared home, another program's session could have taken the place of a login folder's link.
    const home = this.#locateHome(
      [name, ...loginFolders.map((each) => path.basename(each.path))].join("-"),
    );
    const defaultHome = this.#locateHome("default");
    const programs = this.#findPrograms(scope);
    const opened = [...this.#rules, ...toRules("read", programs), ...this.#toRules(scope)];
    for (const folder of loginFolders) mkdirSync(folder.path, { recursive: true, mode: 0o700 });
    linkIntoHome(home, this.#readOnlyHome, this.#listHomeFiles());
    linkIntoHome(home, this.#userHome, [
      ...listOpened(opened),
      ...loginFolders.map((each) => each.path),
    ]);

    const { folder: temporaryFolder, remove } = createTemporaryFolder(this.options.folder);
    const { links, restore } = watchSettingLinks(loginFolders, this.#userHome);
    const linked = this.#withoutHidden(
      loginFolders.flatMap((each) => listLinkedSettings(each, links)),
    );
    const getRules = (): Rule[] => [
      ...toRules("read", [this.#readOnlyHome, defaultHome, ...linked, ...programs]),
      ...toRules("write", [home, this.#cache, temporaryFolder]),
      ...findDatabaseSockets(),
    ];
    const variables = {
      ...getCacheVariables(this.#cache, scope.workspace, this.options.userEnv ?? process.env),
      // zsh ignores TMPDIR, and needs a file for each here-document.
      TMPPREFIX: path.join(temporaryFolder, "zsh"),
      TMPDIR: temporaryFolder,
    };
    const markers: string[] = [];
    const addMarker = (): string => {
      const marker = path.join(temporaryFolder, `.started-${markers.length}`);
      markers.push(marker);
      return marker;
    };
    return {
      wrap: this.#createWrapper(scope, home, getRules, variables, addMarker),
      temporaryFolder,
      hasFailedToStart: () => process.platform === "linux" && !markers.every(getStats),
      close: async () => {
        const restored = [...this.#restoredLinks.splice(0), ...restore()];
        await remove();
        return restored;
      },
    };
  }

  /** `locations` are variables to point into the sandbox, unless they lead to an opened folder. */
  #createWrapper(
    scope: Scope,
    home: string,
    getRules: () => Rule[],
    locations: NodeJS.ProcessEnv,
    addMarker?: () => string,
  ): Wrapper {
    const { workspace, killOnExit, setEnv = {} } = scope;
    const writable = [
      workspace,
      ...this.#resolve(this.options.write),
      ...this.#resolve(scope.write),
    ];
    const loginFolders = scope.loginFolders?.map((folder) => ({
      ...folder,
      // Not in the private home, where a command could replace a folder with a link.
      store: path.resolve(this.options.folder, "sessions", path.basename(folder.path)),
    }));
    return ({ argv, cwd, env: given, folder }) => {
      const rules = [
        ...this.#rules,
        ...getRules(),
        ...toRules("read", folder ? [folder] : []),
        ...this.#toRules(scope),
        ...toRules("write", [workspace]),
      ];
      const env = this.#filter(given, scope);
      for (const [name, value] of Object.entries(locations)) {
        const isOpened = writable.some((each) => isInside(each, env[name] ?? ""));
        if (!isOpened || name === "TMPDIR") env[name] = value;
      }
      for (const name of Object.keys(xdgFolders).filter((each) =>
        isInside(this.#userHome, env[each] ?? ""),
      )) {
        env[name] = path.join(home, path.relative(this.#userHome, env[name] as string));
      }
      for (const [name, value] of Object.entries(setEnv)) env[name] = expandHome(value, home);
      for (const name of this.#registryVariables) if (given[name]) env[name] ??= "";
      env.MAVEN_OPTS = getMavenOptions(home, env.MAVEN_OPTS);
      // Root cannot give a file to another user here, which tar would try.
      if (process.getuid?.() === 0) env.TAR_OPTIONS ??= "--no-same-owner";
      const { outer, command } = deferLoaderVariables(env);
      const policy = { rules, loginFolders, killOnExit, marker: addMarker?.() };
      return {
        argv: [...this.#launch(policy, cwd), ...command, ...argv],
        env: { ...outer, HOME: home, SANDBOX_PATH: env.PATH },
      };
    };
  }

  #findPrograms({ commands = [], loginCommands = [] }: Scope): string[] {
    if (commands.length + loginCommands.length === 0) return [];
    const { userEnv: env = process.env } = this.options;
    const [home, hide] = [this.#userHome, this.#resolve(this.options.hide)];
    const found = findUserRules({ home, env, filteredEnv: {}, commands, hide });
    return this.#withoutHidden([...listOpened(found), ...findNamedFiles(loginCommands, home)]);
  }

  #withoutHidden(locations: string[]): string[] {
    const sorted = sortRules(this.#rules);
    return locations.filter(
      (each) => getAccess(sorted, resolvePath(each)?.real ?? each) !== "hidden",
    );
  }

  #listHomeFiles(): string[] {
    const names = Object.keys({ ...profiles, ...this.options.homeFiles });
    return names.map((name) => path.join(this.#readOnlyHome, name));
  }

  #locateHome(name: string): string {
    return path.resolve(this.options.folder, "homes", name);
  }

  #filter(env: NodeJS.ProcessEnv, scope: Openings): NodeJS.ProcessEnv {
    const { hideEnv: hide, secrets, env: keep = [] } = this.options;
    return filterEnvironment(env, { hide, secrets, keep: [...keep, ...(scope.env ?? [])] });
  }

  #toRules({ read, write }: Openings): Rule[] {
    return [...toRules("read", this.#resolve(read)), ...toRules("write", this.#resolve(write))];
  }

  #resolve(locations: readonly string[] = []): string[] {
    return locations.map((location) => path.resolve(expandHome(location, this.#userHome)));
  }
}

function listOpened(rules: Rule[]): string[] {
  return rules
    .filter(({ access }) => access === "read" || access === "write")
    .map((rule) => rule.path);
}

function expandHome(text: string, home: string): string {
  return text.replace(/^~(?=$|\/)/, () => home);
}
