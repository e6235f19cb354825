import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { getErrorCode } from "@tasks/process/child";

export interface ProcessRow {
  pid: number;
  parent: number;
  /** The name of its program, which changes on exec. */
  name: string;
  /** Its session on Linux, its process group elsewhere. */
  leader: number;
  /** Orders processes by age, and tells one from a later one with its pid. */
  started: number;
  environment(): string;
  /** The files behind its stdout and stderr, on Linux. */
  outputs(): string[];
  /** It is an orphan of this user whose environment macOS hides, so its run cannot be known. */
  isUntraceable?: boolean;
}

/** Probing this many pids one by one costs less than listing every process. */
const maxPidsToProbe = 32;

/** Lists live processes. With `recentPid`, it may skip those that started before that one. */
export function listProcesses(recentPid?: number): ProcessRow[] {
  return process.platform === "linux" ? listFromProc(recentPid) : listFromPs();
}

function listFromProc(recentPid: number | undefined): ProcessRow[] {
  return listPidsSince(recentPid).flatMap((pid) => readProcess(pid) ?? []);
}

function listPidsSince(recentPid = Number.NaN): number[] {
  // Pids rise until they wrap around, and the last one given out shows whether they have.
  const lastPid = Number(readOrEmpty(() => readFileSync("/proc/loadavg", "utf8")).split(" ")[4]);
  const count = lastPid - recentPid + 1;
  if (count > 0 && count <= maxPidsToProbe) {
    const given = Array.from({ length: count }, (_, index) => recentPid + index);
    return given.filter((pid) => existsSync(`/proc/${pid}`));
  }
  const listed = readdirSync("/proc").map(Number);
  return listed.filter((pid) => (count > 0 ? pid >= recentPid && pid <= lastPid : pid > 0));
}

function readProcess(pid: number): ProcessRow | undefined {
  const stat = readOrEmpty(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  // A zombie with threads left is a process whose first thread has exited and whose others run.
  const isDead = /[ZX]/.test(fields[0] ?? "") && Number(fields[17]) <= 1;
  // A thread also has an entry under /proc. Its exit signal is -1.
  const isThread = fields[35] === "-1";
  if (stat === "" || isDead || isThread) return undefined;
  return {
    pid,
    parent: Number(fields[1]),
    name: stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")")),
    leader: Number(fields[3]),
    started: Number(fields[19]),
    environment: () => readOrEmpty(() => readFileSync(`/proc/${pid}/environ`, "latin1")),
    outputs: () =>
      [1, 2].map((number) => readOrEmpty(() => readlinkSync(`/proc/${pid}/fd/${number}`))),
  };
}

/** Empty when the process has gone or is another user's. */
function readOrEmpty(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(getErrorCode(error) ?? "")) return "";
    throw error;
  }
}

/** launchd is also the parent of the services that macOS starts on demand. */
const servicePath = /^\/(?:System|Library\/Apple|usr\/libexec|usr\/sbin|sbin)\//;

export function listFromPs(ps = "/bin/ps"): ProcessRow[] {
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const table = execFileSync(
    ps,
    ["-axwwE", "-o", "pid=,ppid=,pgid=,uid=,state=,lstart=,command="],
    {
      encoding: "latin1",
      env: { LC_ALL: "C", TZ: "UTC" },
      maxBuffer: Number.POSITIVE_INFINITY,
    },
  );
  const rows = table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(-?\d+) +[^Z\s]\S* +(.{24}) (.*)$/gm);
  return Array.from(rows, ([, pid, parent, group, user, started, commandAndEnvironment = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    name: commandAndEnvironment.split(" ", 1)[0] ?? "",
    leader: Number(group),
    started: Date.parse(`${started} UTC`) / 1000,
    environment: () => commandAndEnvironment,
    outputs: () => [],
    isUntraceable:
      parent === "1" &&
      Number(user) === process.getuid?.() &&
      !/ (?:PATH|HOME)=/.test(commandAndEnvironment) &&
      !servicePath.test(commandAndEnvironment),
  }));
}
