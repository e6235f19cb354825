import { homedir, tmpdir, userInfo } from "node:os";
import path from "node:path";
import { isInside, readFolder, resolvePath } from "../paths.js";
import type { Access, Rule } from "../policy.js";
import {
  credentialPaths,
  databaseSockets,
  locate,
  rootCredentialPaths,
  sharedFolders,
  toolPaths,
} from "./locations.js";
import { findToolchains } from "./toolchains.js";

export interface User {
  home: string;
  /** All the user's variables. */
  env: NodeJS.ProcessEnv;
  /** Those that a confined command gets. */
  filteredEnv: NodeJS.ProcessEnv;
  commands: readonly string[];
  /** More credentials. */
  hide: readonly string[];
}

/** Variables that name a credential's file or folder. */
const credentialPathVariables = [
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AZURE_CONFIG_DIR",
  "CLOUDSDK_CONFIG",
  "DOCKER_CONFIG",
  "GH_CONFIG_DIR",
  "GNUPGHOME",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "KUBECONFIG",
  "NETRC",
  "PGPASSFILE",
];

export function toRules(access: Access, locations: readonly string[]): Rule[] {
  return locations.map((path) => ({ path, access }));
}

/**
 * Hides the user's home and the temporary folders, where credentials and sockets can have any
 * name, and opens the toolchains in them.
 */
export function findUserRules({ home, env, filteredEnv, commands, hide }: User): Rule[] {
  const locateAll = (names: readonly string[]): string[] =>
    names.flatMap((name) => locate(name, home, env));
  const concealed = listConcealed(env);
  const credentials = [
    ...locateAll(credentialPaths),
    ...(process.getuid?.() === 0 ? rootCredentialPaths : []),
    ...credentialPathVariables
      .flatMap((name) => env[name]?.split(":") ?? [])
      .filter(isOrdinaryPath),
    ...["credentials", "credentials.toml"].map((name) =>
      path.resolve(home, env.CARGO_HOME || ".cargo", name),
    ),
    ...hide,
  ];
  const toolchains = findToolchains({
    home,
    env: filteredEnv,
    commands,
    concealed,
    shared: toReal(locateAll(sharedFolders)),
    credentials: toReal(credentials),
  });
  const tools = locateAll(toolPaths).filter((each) => resolvePath(each));
  return [
    ...toRules("scratch", concealed),
    // The first is often a link into /run.
    ...toRules("read", ["/etc/resolv.conf", ...tools, ...toolchains]),
    ...toRules("hidden", credentials),
  ];
}

/** The real paths of the user's home and the temporary folders. */
export function listConcealed(env: NodeJS.ProcessEnv): string[] {
  const standard = ["/tmp", "/var/tmp", "/dev/shm", "/run", "/var/run"];
  const temporary = [...standard, tmpdir(), env.XDG_RUNTIME_DIR ?? []].flat();
  const folders = [env.HOME || homedir(), ...getLoginHome(), ...temporary];
  return toReal(folders).filter((each) => each !== "/");
}

function toReal(locations: string[]): string[] {
  return locations.flatMap((location) => resolvePath(location)?.real ?? []);
}

/** Looked for at each start, since a database can be restarted. */
export function findDatabaseSockets(): Rule[] {
  const sockets = databaseSockets.flatMap(({ folder, name }) =>
    readFolder(folder)
      .filter((entry) => entry.isSocket() && name.test(entry.name))
      .map((entry) => path.join(folder, entry.name)),
  );
  return toRules("write", sockets);
}

/** People switch a file off by naming /dev/null. */
function isOrdinaryPath(location: string): boolean {
  return path.isAbsolute(location) && !isInside("/dev", location);
}

/** The home in the password file, which ssh and Java use whatever `HOME` says. */
function getLoginHome(): string[] {
  try {
    const home = userInfo().homedir;
    return /^\/(?:home\/|Users\/|root$)/.test(home) ? [home] : [];
  } catch {
    // A container's user may have no entry there.
    return [];
  }
}
