import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { onTestFinished, type TestContext } from "vitest";
import { bin, type program } from "./program.js";

/** A shell in a real terminal of its own, where `tasks` is the built program. */
export function terminal(
  context: TestContext,
  { home, env: own, cwd }: ReturnType<typeof program>,
  { shell = ["bash", "--norc"], columns = 80, rows = 24 } = {},
) {
  for (const name of ["tmux", shell[0] as string]) {
    skipIfMissing(context, findProgram(name) ? undefined : `${name} is not installed`);
  }
  const programs = path.join(home, "bin");
  mkdirSync(programs);
  const launcher = `#!/bin/sh\necho $$ > "$HOME/pid"\nexec "${process.execPath}" "${bin}" "$@"\n`;
  writeFileSync(path.join(programs, "tasks"), launcher, { mode: 0o755 });

  const env = { ...own, PATH: `${programs}:${own.PATH}`, LANG: "C.UTF-8", PS1: "$ ", HISTFILE: "" };
  const tmux = (...words: string[]): string =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", path.join(home, "tmux"), ...words], {
      env,
      cwd,
      encoding: "utf8",
    });
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, ...shell);
  onTestFinished(() => void tmux("kill-server"));

  return {
    /** Text, and keys by their tmux names, such as `Enter` and `C-c`. */
    type: (...keys: string[]) => tmux("send-keys", ...keys),
    screen: () => tmux("capture-pane", "-p").trimEnd(),
    colouredScreen: () => tmux("capture-pane", "-p", "-e"),
    resize: (x: number, y: number) => tmux("resize-window", "-x", `${x}`, "-y", `${y}`),
    modes: () =>
      tmux(
        "display",
        "-p",
        "cursor=#{cursor_flag} alternate=#{alternate_on} wrap=#{wrap_flag}",
      ).trim(),
  };
}
