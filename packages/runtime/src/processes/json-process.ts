import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable } from "node:stream";
import type { RunContext } from "../base/run-type.js";
import { lastLines, oneLine } from "../base/text.js";

/** A program that prints a JSON message on each line. Its other output goes to the run's. */
export interface JsonProcess {
  stdin: NodeJS.WritableStream;
  send(message: unknown): void;
  messages: AsyncIterable<object>;
  /** Resolves with the exit code, or null after a signal, once all its output is read. */
  exited: Promise<number | null>;
  /** How it exited and what it last printed, to explain a failure. */
  describeExit(): string;
}

export interface JsonProcessOptions {
  cwd?: string;
  /** Added to the run's environment. */
  env?: NodeJS.ProcessEnv;
  /** Called for all that the program prints. `text` is given when that is not a JSON message. */
  onOutput?(text?: string): void;
}

const maxLineBytes = 64 * 1024 * 1024;
const maxTextLines = 1000;

export async function startJsonProcess(
  run: RunContext,
  argv: string[],
  { cwd, env, onOutput }: JsonProcessOptions = {},
): Promise<JsonProcess> {
  const child = (await run.spawn(argv, {
    cwd,
    env,
    stdio: "pipe",
  })) as ChildProcessWithoutNullStreams;
  let recentText = "";
  const addText = (text: string): void => {
    run.write(text);
    onOutput?.(text);
    recentText = (recentText + text).slice(-2000);
  };
  // Ignore EPIPE. If the program dies without reading its input, its exit says why.
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", addText);
  const exited = run.waitForExit(child).then(() => child.exitCode);

  async function* messages(): AsyncGenerator<object> {
    let textLines = 0;
    for await (const line of readLines(child.stdout)) {
      const message = parseObject(line);
      textLines = message ? 0 : textLines + 1;
      if (message) onOutput?.();
      if (message) yield message;
      else addText(`${line}\n`);
      if (textLines > maxTextLines) throw new Error("It prints text that is not JSON");
    }
  }

  return {
    stdin: child.stdin,
    send: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    messages: messages(),
    exited,
    describeExit() {
      const { exitCode, signalCode } = child;
      const exit = signalCode
        ? `It was killed by ${signalCode}.`
        : exitCode !== null && `It exited with code ${exitCode}.`;
      const lastText = oneLine(lastLines(recentText, 5), 500);
      return [exit, lastText && `It last printed: ${lastText}`].filter(Boolean).join(" ");
    },
  };
}

/** Unlike `readline`, this limits a line's length, and so the memory that it takes. */
async function* readLines(stream: Readable): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of stream.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    if (partial.length > maxLineBytes) throw new Error("It printed a line of over 64 MB");
    yield* lines;
  }
  if (partial) yield partial;
}

function parseObject(line: string): object | undefined {
  try {
    return line.trimStart().startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
