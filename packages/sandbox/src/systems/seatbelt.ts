import path from "node:path";
import { getStats, resolvePath } from "../paths.js";
import { type Policy, type Rule, sortRules } from "../policy.js";

/**
 * Users and groups, logs, DNS, certificates and file events. Launch Services, Apple events, the
 * pasteboard and launchd's job control are left out, since each can act outside the sandbox.
 */
const services = [
  "bsd.dirhelper",
  "diagnosticd",
  "FSEvents",
  "logd",
  "networkd",
  "ocspd",
  "PowerManagement.control",
  "SecurityServer",
  "sysmond",
  "system.DirectoryService.libinfo_v1",
  "system.logger",
  "system.notification_center",
  "system.opendirectoryd.libinfo",
  "system.opendirectoryd.membership",
  "SystemConfiguration.configd",
  "SystemConfiguration.DNSConfiguration",
  "trustd",
  "trustd.agent",
];

// In a profile, the last rule that matches decides.
const base = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
; It gives the environment of any process of the user's.
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
; Java reads the processor's type with it.
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow ipc-posix-sem ipc-posix-shm user-preference-read iokit-get-properties pseudo-tty)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup ${services.map((name) => `(global-name "com.apple.${name}")`).join(" ")})
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*"))
(allow file-read*)
(allow file-write-data file-ioctl (subpath "/dev/fd") (regex #"^/dev/(null|zero|ptmx|dtracehelper)$"))
; Only the terminals that it opened itself.
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))`;

/** It comes last, since the resolver's socket is in /var/run, which a policy hides. */
const allowDns = `(allow network-outbound (remote unix-socket (literal "/private/var/run/mDNSResponder")))`;

/** The arguments of `sandbox-exec`, up to the command. */
export function toSeatbeltArguments({ rules, loginFolders = [] }: Policy): string[] {
  // Paths are parameters, so that no name is ever read as part of the profile.
  const parameters: string[] = [];
  const parameter = (value: string): string => `(param "P${parameters.push(value) - 1}")`;
  const lines = sortRules([...rules, ...loginFolders.flatMap(toLoginRules)]).flatMap((rule) =>
    formatRule(rule, parameter(rule.path)),
  );
  for (const folder of loginFolders) {
    const real = resolvePath(folder.path)?.real ?? folder.path;
    // Nothing can be mounted here, so the private folders are the user's own.
    const folders = folder.private.filter((name) => name.endsWith("/"));
    const filters = [
      ...folder.writable.map((start) => `(prefix ${parameter(path.join(real, start))})`),
      ...folders.map((name) => `(subpath ${parameter(path.resolve(real, name))})`),
      `(literal ${parameter(`${real}.lock`)})`,
    ];
    lines.push(`(allow file-write* ${filters.join(" ")})`);
  }
  const definitions = parameters.flatMap((value, index) => ["-D", `P${index}=${value}`]);
  return [...definitions, "-p", [base, ...lines, allowDns].join("\n"), "--"];
}

function toLoginRules(folder: NonNullable<Policy["loginFolders"]>[number]): Rule[] {
  const files = folder.private.filter((name) => !name.endsWith("/"));
  return [
    { path: folder.path, access: "read" },
    ...files.map((name): Rule => ({ path: path.join(folder.path, name), access: "hidden" })),
  ];
}

function formatRule({ path, access }: Rule, name: string): string[] {
  const filter = `(subpath ${name})`;
  const sockets = (verb: string): string[] => [
    `(${verb} network-bind network-inbound (local unix-socket ${filter}))`,
    `(${verb} network-outbound (remote unix-socket ${filter}))`,
  ];
  // A hidden file's metadata stays readable, because resolving a path reads that of each folder.
  const verb = access === "read" || access === "write" ? "allow" : "deny";
  const reading = `(${verb} file-read-data file-read-xattr ${filter})`;
  if (access !== "write") return [reading, `(deny file-write* ${filter})`, ...sockets("deny")];
  // The folder itself must stay, or it could be replaced by a link that a later policy follows.
  const pin = getStats(path)?.isDirectory() ? [`(deny file-write-unlink (literal ${name}))`] : [];
  return [reading, `(allow file-write* ${filter})`, ...pin, ...sockets("allow")];
}
