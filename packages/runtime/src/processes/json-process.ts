import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable } from "node:stream";
import type { RunContext } from "../run-type.js";
import { lastLines, oneLine } from "../text.js";

/** A program that speaks in lines of JSON. Whatever else it prints goes to the run's output. */
export interface JsonProcess {
  stdin: NodeJS.WritableStream;
  send(message: unknown): void;
  messages: AsyncIterable<object>;
  /** Resolves with the exit code, or null after a signal, once all that it printed has come. */
  exited: Promise<number | null>;
  /** How it exited and the last that it printed, to explain a failure. */
  lastWords(): string;
}

export interface JsonProcessOptions {
  cwd?: string;
  /** Added to the run's environment. */
  env?: NodeJS.ProcessEnv;
  /** Called for all that the program prints. `text` is given when that is not a JSON message. */
  onOutput?(text?: string): void;
}

const longestLineBytes = 64 * 1024 * 1024;
const mostNoiseLines = 1000;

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
  let noise = "";
  const keepNoise = (text: string): void => {
    run.write(text);
    onOutput?.(text);
    noise = (noise + text).slice(-2000);
  };
  // A program that dies without reading its input is explained by its exit.
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", keepNoise);
  const exited = run.exitOf(child).then(() => child.exitCode);

  async function* messages(): AsyncGenerator<object> {
    let noiseLines = 0;
    for await (const line of linesOf(child.stdout)) {
      const message = parseObject(line);
      noiseLines = message ? 0 : noiseLines + 1;
      if (message) onOutput?.();
      if (message) yield message;
      else keepNoise(`${line}\n`);
      if (noiseLines > mostNoiseLines) throw new Error("It prints text that is not JSON");
    }
  }

  return {
    stdin: child.stdin,
    send: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    messages: messages(),
    exited,
    lastWords() {
      const { exitCode, signalCode } = child;
      const exit = signalCode
        ? `It was killed by ${signalCode}.`
        : exitCode !== null && `It exited with code ${exitCode}.`;
      const words = oneLine(lastLines(noise, 5), 500);
      return [exit, words && `It last printed: ${words}`].filter(Boolean).join(" ");
    },
  };
}

/** Unlike `readline`, this will not hold a line that never ends. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of stream.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    if (partial.length > longestLineBytes) throw new Error("It printed a line of over 64 MB");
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
