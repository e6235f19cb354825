import { lastLines, oneLine } from "./text.js";

interface OutputStream extends AsyncIterable<string> {
  setEncoding(encoding: "utf8"): unknown;
  on(event: "data", listener: (text: string) => void): unknown;
}

/** What is used of a Node `ChildProcess` whose three streams are pipes. */
export interface PipedProcess {
  stdin: {
    write(text: string): unknown;
    end(text?: string): unknown;
    on(event: "error", listener: () => void): unknown;
  };
  stdout: OutputStream;
  stderr: OutputStream;
  exitCode: number | null;
  signalCode: string | null;
  kill(): unknown;
  on(event: "close", listener: () => void): unknown;
}

/** A program that prints a JSON message on each line. */
export interface JsonProcess {
  stdin: PipedProcess["stdin"];
  send(message: unknown): void;
  messages: AsyncIterable<object>;
  /** Resolves with the exit code, or null after a signal, once all its output is read. */
  exited: Promise<number | null>;
  kill(): void;
  /** How it exited and what it last printed, to explain a failure. */
  describeExit(): string;
}

const maxLineBytes = 64 * 1024 * 1024;
const maxTextLines = 1000;

/** `onOutput` is called for all that it prints, with `text` when that is not a JSON message. */
export function followJsonProcess(
  child: PipedProcess,
  onOutput: (text?: string) => void,
): JsonProcess {
  let recentText = "";
  const addText = (text: string): void => {
    onOutput(text);
    recentText = (recentText + text).slice(-2000);
  };
  // Ignore EPIPE. If the program dies without reading its input, its exit says why.
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8");
  child.stderr.on("data", addText);
  const exited = new Promise<number | null>((resolve) =>
    child.on("close", () => resolve(child.exitCode)),
  );

  async function* messages(): AsyncGenerator<object> {
    let textLines = 0;
    for await (const line of readLines(child.stdout)) {
      const message = parseObject(line);
      textLines = message ? 0 : textLines + 1;
      if (message) onOutput();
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
    kill: () => void child.kill(),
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
async function* readLines(stream: OutputStream): AsyncGenerator<string> {
  let partial = "";
  stream.setEncoding("utf8");
  for await (const chunk of stream) {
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
