import type { Readable } from "node:stream";
import type { HookInput, HookVerdict, HookWrapper } from "./hook-types.js";

/** A hook's output beyond this is read and dropped, so that a flood costs no memory. */
const keptCharacters = 8000;
/** How long to wait for output that a hook's background children may be holding open. */
const lingerMs = 200;

/** Runs a hook command. Exit 2, or a decision on stdout, blocks. Another failure throws. */
export async function runHookCommand(
  command: string,
  input: HookInput,
  variables: Record<string, string>,
  signal: AbortSignal,
  wrap?: HookWrapper,
): Promise<HookVerdict> {
  const { spawn } = await import("node:child_process");
  const { default: onExit } = await import("signal-exit");
  const { cwd } = input;
  const env = { ...process.env, ...variables };
  const wrapped = wrap?.({ argv: ["/bin/sh", "-c", command], cwd, env });
  const [program = command, ...args] = wrapped?.argv ?? [];
  // In a group of its own, so that a time-out ends its children too.
  const child = spawn(program, args, {
    cwd,
    shell: !wrapped,
    detached: true,
    env: wrapped?.env ?? env,
  });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  // A hook need not read its input.
  child.stdin.on("error", () => {}).end(JSON.stringify(input));
  const kill = (): void => {
    try {
      process.kill(-(child.pid as number), "SIGKILL");
    } catch {
      child.kill("SIGKILL");
    }
  };
  signal.addEventListener("abort", kill);
  // Ctrl-C does not reach another group, so the hook is ended with this process.
  const forget = onExit(kill);

  await new Promise((resolve, reject) => {
    child.once("error", reject).once("close", resolve);
    child.once("exit", () => setTimeout(resolve, lingerMs).unref());
  }).finally(forget);
  for (const stream of child.stdio) stream?.destroy();

  if (child.exitCode === 2) return { decision: "block", reason: stderr() };
  if (child.exitCode === 0) return parseVerdict(stdout());
  const outcome = child.signalCode
    ? `was killed by ${child.signalCode}`
    : `exited with ${child.exitCode}`;
  throw new Error(stderr() ? `it ${outcome}: ${stderr()}` : `it ${outcome}`);
}

function collect(stream: Readable): () => string {
  let text = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    if (text.length <= keptCharacters) text += chunk;
  });
  return () =>
    text.length > keptCharacters ? `${text.slice(0, keptCharacters)}… (cut)` : text.trim();
}

function parseVerdict(stdout: string): HookVerdict {
  try {
    const { decision, reason } = JSON.parse(stdout);
    return decision === "block" ? { decision, reason: String(reason ?? "") } : undefined;
  } catch {
    // Output that is not JSON is ignored, unless it is a block decision that was truncated.
    return /^\s*\{\s*"decision"\s*:\s*"block"/.test(stdout)
      ? { decision: "block", reason: stdout }
      : undefined;
  }
}
