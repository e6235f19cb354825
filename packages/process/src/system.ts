import { readFileSync, readlinkSync } from "node:fs";

/** What an operating system can tell about its processes. */
export interface System {
  /** Changes at every boot. */
  bootId(): string;
  /** Equal for two processes exactly when they see the same pids. */
  pidNamespace(): string;
  /** Tells a process from a later one with its pid. Undefined once it has exited. */
  startTime(pid: number): string | undefined;
}

const linux: System = {
  bootId: () => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8),
  pidNamespace: () => Number(readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")).toString(36),
  startTime(pid) {
    let stat: string;
    try {
      stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    } catch (error) {
      // Anything else, such as having no descriptors left, says nothing about the process.
      if (hasCode(error, "ENOENT") || hasCode(error, "ESRCH")) return undefined;
      throw error;
    }
    // The command's name, in brackets, may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" || fields[0] === "X" ? undefined : fields[19];
  },
};

const macos: System = {
  bootId: () => outputOf("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"]).slice(0, 8),
  pidNamespace: () => "0",
  startTime(pid) {
    if (!exists(pid)) return undefined;
    const line = outputOf("/bin/ps", ["-o", "state=,lstart=", "-p", String(pid)]);
    const [, state, started] = line.match(/^(\S+)\s+(.+)$/) ?? [];
    if (!started || state?.startsWith("Z")) return undefined;
    return String(Date.parse(`${started} UTC`) / 1000);
  },
};

/** Knows only whether a pid is in use, so a reused pid passes for alive: the safe mistake. */
const portable: System = {
  bootId: () => "0",
  pidNamespace: () => "0",
  startTime: (pid) => (exists(pid) ? "0" : undefined),
};

export const system: System =
  process.platform === "linux" ? linux : process.platform === "darwin" ? macos : portable;

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}

function outputOf(program: string, args: string[]): string {
  // Loaded here so that Linux never pays for it at start-up.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const result = spawnSync(program, args, { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" } });
  if (result.error) throw result.error;
  return result.stdout.trim();
}

function hasCode(error: unknown, code: string): boolean {
  return (error as NodeJS.ErrnoException).code === code;
}
