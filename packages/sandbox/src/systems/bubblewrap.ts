import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { findClosedToRoot, getStats, readFolder, readText, resolvePath } from "../paths.js";
import { getAccess, type Policy, type Rule, sortRules } from "../policy.js";

interface Mount extends Rule {
  /** What is mounted there, if not the path itself. */
  source?: string;
}

/**
 * The arguments of `bwrap`, up to the command. A mount needs a file to cover, so this creates the
 * missing settings and private folders of the policy's login folders.
 */
export function toBubblewrapArguments(policy: Policy, cwd: string): string[] {
  const given: Mount[] = [
    ...policy.rules,
    ...(policy.loginFolders ?? []).flatMap(mountLoginFolder),
  ];
  const sorted = sortRules(given);
  const mounts = dropRedundant(sortRules([...sorted, ...hideSockets(sorted)]))
    // What root cannot reach inside is hidden already, and mounting it would fail.
    .filter((mount) => mount.access === "write" || !findClosedToRoot(path.dirname(mount.path)));
  const isHiddenFolder = ({ path, access }: Mount): boolean =>
    access === "hidden" && getStats(path)?.isDirectory() === true;
  return [
    ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"],
    // Root needs this to start a sandbox of its own inside, as agents and browsers do.
    ...(process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : []),
    ...(policy.killOnExit ? ["--die-with-parent"] : []),
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...mounts.flatMap(toMountArguments),
    ...restoreLinks([cwd, ...given.filter(isVisible).map((rule) => rule.path)], mounts),
    // Last, because mount points are created in them. A write must fail, and not vanish.
    ...mounts.filter(isHiddenFolder).flatMap((mount) => ["--remount-ro", mount.path]),
    ...(policy.marker ? ["--tmpfs", policy.marker] : []),
    ...["--chdir", cwd, "--"],
  ];
}

function isVisible({ access }: Pick<Rule, "access">): boolean {
  return access === "read" || access === "write";
}

function toMountArguments({ path, access, source = path }: Mount): string[] {
  if (access === "write") return ["--bind-try", source, path];
  if (access === "read") return ["--ro-bind-try", source, path];
  // A hidden file reads as empty, since git and others give up on a config that they cannot open.
  return getStats(path)?.isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
}

/** Each mount adds to the time that a command takes to start. */
function dropRedundant(sorted: Mount[]): Mount[] {
  const needed: Mount[] = [];
  for (const mount of sorted) {
    const inherited = getAccess(needed, mount.path);
    const isHiddenFile = inherited === "scratch" && !getStats(mount.path)?.isDirectory();
    const isCovered = mount.access === inherited || (mount.access === "hidden" && isHiddenFile);
    // A scratch folder inside another must exist, and a mount point cannot be swapped for a link.
    if (!isCovered || mount.access === "write" || mount.access === "scratch") needed.push(mount);
  }
  return needed;
}

/** Mounts use real paths, so the links that lead to them through hidden folders are made again. */
function restoreLinks(locations: string[], mounts: Mount[]): string[] {
  const links = locations.flatMap((location) => resolvePath(location)?.links ?? []);
  return [...new Map(links.map((link) => [link.path, link.target]))]
    .filter(([link]) => !isVisible({ access: getAccess(mounts, link) }))
    .flatMap(([link, target]) => ["--symlink", target, link]);
}

/** A read-only mount does not stop a connection, and a socket can lead to any of the user's rights. */
function hideSockets(sorted: Mount[]): Mount[] {
  const bound = readText("/proc/net/unix").matchAll(/^\S+(?: +\S+){6} (\/.*)$/gm);
  return [...new Set(Array.from(bound, ([, socket = ""]) => socket))]
    .flatMap((socket) => resolvePath(socket)?.real ?? [])
    .filter((socket) => getAccess(sorted, socket) === "read" && getStats(socket)?.isSocket())
    .map((socket) => ({ path: socket, access: "hidden" }));
}

function mountLoginFolder(folder: NonNullable<Policy["loginFolders"]>[number]): Mount[] {
  const locate = (name: string): string => path.resolve(folder.path, name);
  for (const [name, content] of Object.entries(folder.settings)) {
    if (getStats(locate(name))) continue;
    if (name.endsWith("/")) mkdirSync(locate(name), { recursive: true });
    else writeFileSync(locate(name), content, { mode: 0o600, flag: "wx" });
  }
  const readOnly = readFolder(folder.path)
    .filter(({ name }) => !folder.writable.some((start) => name.startsWith(start)))
    // A confined program could have made a link, to have a hidden file mounted.
    .filter((entry) => !entry.isSymbolicLink())
    .map(({ name }): Mount => ({ path: locate(name), access: "read" }));
  const separate = folder.private.map((name): Mount => {
    if (!name.endsWith("/")) return { path: locate(name), access: "hidden" };
    const source = path.resolve(folder.store, name);
    for (const each of [source, locate(name)]) mkdirSync(each, { recursive: true, mode: 0o700 });
    return { path: locate(name), access: "write", source };
  });
  return [{ path: folder.path, access: "write" }, ...readOnly, ...separate];
}
