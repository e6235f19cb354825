import { createInterface } from "node:readline";
import { isatty } from "node:tty";

/** Whether a person can see a question and answer it. */
export function canAsk(): boolean {
  return isatty(0) && isatty(2);
}

/** Asks on stderr, and reads one line. Undefined after Ctrl-C, Ctrl-D or an abort. */
export function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, signal });
  return new Promise((resolve) => {
    const cancel = (): void => {
      process.stderr.write("\n");
      resolve(undefined);
    };
    lines.once("close", cancel).question(question, (answer) => {
      lines.off("close", cancel).close();
      resolve(answer.trim());
    });
  });
}
