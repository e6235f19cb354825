import { readFileSync, readlinkSync } from "node:fs";

/** What an operating system can tell about its processes. Undefined means that it will not say. */
export interface System {
  /** Only where the host name does not serve: an id that lasts as long as the machine. */
  readMachineId?(): string | undefined;
  /** Changes at every boot. */
  readBootId(): string | undefined;
  /** Equal for two processes exactly when they see the same pids. */
  readPidNamespace(): string | undefined;
  /** Distinguishes a process from a later one with the same pid. Null once it has exited. */
  readStartTime(pid: number): string | null | undefined;
}

/** It has no machine id, because images and cloned machines often share /etc/machine-id. */
const linux: System = {
  readBootId: () =>
    unlessDenied(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8)),
  readPidNamespace: () =>
    unlessDenied(() => Number(readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")).toString(36)),
  readStartTime(pid) {
    const stat = unlessDenied(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
    // /proc can be mounted so that it hides other users' processes.
    if (stat === undefined) return isPidInUse(pid) ? undefined : null;
    // The command's name, in brackets, may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" || fields[0] === "X" ? null : fields[19];
  },
};

/** The sandboxes of coding agents deny these programs what we ask of them. */
export function createMacosSystem(
  ps = "/bin/ps",
  sysctl = "/usr/sbin/sysctl",
  ioreg = "/usr/sbin/ioreg",
): System {
  return {
    // A Mac takes its host name from the network. Only part of the UUID is used, as ids are shared.
    readMachineId: () =>
      runProgram(ioreg, ["-rd1", "-c", "IOPlatformExpertDevice"])
        ?.match(/"IOPlatformUUID" = "[\w-]*-(\w{12})"/)?.[1]
        ?.toLowerCase(),
    readBootId: () => runProgram(sysctl, ["-n", "kern.bootsessionuuid"])?.slice(0, 8),
    readPidNamespace: () => "0",
    readStartTime(pid) {
      if (!isPidInUse(pid)) return null;
      const line = runProgram(ps, ["-o", "state=,lstart=", "-p", String(pid)]);
      const [, state, started] = line?.match(/^(\S+)\s+(.+)$/) ?? [];
      if (!started) return isPidInUse(pid) ? undefined : null;
      return state?.startsWith("Z") ? null : String(Date.parse(`${started} UTC`) / 1000);
    },
  };
}

/** Knows only whether a pid is in use, so a reused pid counts as alive. That is the safe mistake. */
const portable: System = {
  readBootId: () => "0",
  readPidNamespace: () => "0",
  readStartTime: (pid) => (isPidInUse(pid) ? "0" : null),
};

export function getSystem(): System {
  if (process.platform === "linux") return linux;
  return process.platform === "darwin" ? createMacosSystem() : portable;
}

export function isPidInUse(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function runProgram(program: string, args: string[]): string | undefined {
  // Loaded here so that Linux never pays for it at start-up.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  return unlessDenied(() => {
    const result = spawnSync(program, args, { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" } });
    if (result.error) throw result.error;
    return (result.status === 0 && result.stdout.trim()) || undefined;
  });
}

/** Other errors, such as running out of file descriptors, are temporary and must not be cached. */
function unlessDenied<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(code)) return undefined;
    throw error;
  }
}
