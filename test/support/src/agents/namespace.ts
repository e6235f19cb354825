import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const systemFolders = ["/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/** Each namespace has a loopback of its own, so one port serves them all. */
export const apiPort = 18080;

export interface ShellResult {
  output: string;
  exitCode: number | null;
}

export interface Namespace {
  process: ChildProcessWithoutNullStreams;
  /** Runs a shell command beside the main one, where it sees the same processes. */
  shell(command: string): Promise<ShellResult>;
}

/** A process namespace comes with the network one, so that nothing started inside outlives it. */
export function namespaceFlags(): string[] {
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  return [...asRoot, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
}

/** Starts a command whose only network is a loopback on which `apiPort` leads to `apiSocket`. */
export function startInNamespace(
  command: string[],
  { apiSocket, cwd, env }: { apiSocket: string; cwd: string; env: NodeJS.ProcessEnv },
): Namespace {
  const inside = fileURLToPath(new URL("inside-namespace.mjs", import.meta.url));
  // The shell stays as process 1, where it reaps orphans.
  const init = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"];
  const child = spawn(
    "unshare",
    [...namespaceFlags(), ...init, process.execPath, inside, `${apiPort}`, apiSocket, ...command],
    { cwd, env, stdio: ["pipe", "pipe", "pipe", "ipc"] },
  );

  const waiting: ((result: ShellResult) => void)[] = [];
  child.on("message", ({ id, ...result }: ShellResult & { id: number }) => waiting[id]?.(result));
  return {
    process: child as ChildProcessWithoutNullStreams,
    shell: (shellCommand) =>
      new Promise((resolve, reject) => {
        const id = waiting.push(resolve) - 1;
        child.send({ id, command: shellCommand }, (error) => error && reject(error));
      }),
  };
}
