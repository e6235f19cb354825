import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { SandboxError } from "./errors.js";
import { findClosedToRoot, getStats, readText } from "./paths.js";
import type { Rule } from "./policy.js";
import { describeFix, findLauncher } from "./systems/system.js";
import { listConcealed, toRules } from "./user/user-rules.js";

const script = `(echo x >../read/written; cat ../hidden/marker >seen) 2>/dev/null; echo x >written`;

/**
 * Proves, with marker files, that a confined command can write its own folder, cannot write
 * another, and cannot read a hidden one. Otherwise it throws a `SandboxError` with the fix.
 */
export async function checkSandbox(env: NodeJS.ProcessEnv = process.env): Promise<void> {
  const launch = findLauncher(env);
  const folder = mkdtempSync(path.join(tmpdir(), "sandbox-"));
  const locate = (name: string): string => path.join(folder, name);
  try {
    const marked = (["read", "write", "hidden"] as const).map((access): Rule => {
      mkdirSync(locate(access));
      return { path: locate(access), access };
    });
    // As in a real policy. Each socket there would otherwise need a mount, which fails if it has gone.
    const rules = [...toRules("scratch", listConcealed(env)), ...marked];
    writeFileSync(locate("hidden/marker"), "marker");
    const cwd = locate("write");
    const output = await run([...launch({ rules }, cwd), "/bin/sh", "-c", script], cwd);
    if (!getStats(locate("write/written"))) {
      const fix = describeFix(process.platform, readText, getStats);
      throw new SandboxError(output || "a confined command did not run.", fix);
    }
    if (getStats(locate("read/written")) || readText(locate("write/seen"))) {
      const [program] = launch({ rules: [] }, cwd);
      throw new SandboxError("a test command was not confined.", `Reinstall ${program}.`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Such as the home that `sudo -E` keeps. */
export function assertRootCanReach(location: string): void {
  const folder = process.platform === "linux" && findClosedToRoot(location);
  if (!folder) return;
  const problem = `inside it, root cannot enter ${folder}, which is private to another user.`;
  throw new SandboxError(problem, "Run it as that user.");
}

function run([program = "", ...args]: string[], cwd: string): Promise<string> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  const options = { cwd, env: { PATH: "/usr/bin:/bin" }, timeout: 30_000 };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, _stdout, stderr) =>
      resolve(stderr.trim() || String(error?.code ?? "")),
    );
  });
}
