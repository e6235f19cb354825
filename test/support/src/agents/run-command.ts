import { once } from "node:events";
import type { Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { type Environment, type EnvironmentOptions, prepareEnvironment } from "./environment.js";
import { serveModel } from "./model-server.js";
import { startInNamespace } from "./namespace.js";
import type { Conversation, Script, Usage } from "./script.js";
import { ScriptedModel } from "./scripted-model.js";

export interface CommandOptions extends EnvironmentOptions {
  /** Each conversation plays the first script that matches its prompt. */
  scripts: Script[];
}

export interface Outcome extends Pick<Environment, "cwd" | "home" | "configDir"> {
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** In the order in which they began. */
  conversations: Conversation[];
  /** The tokens of all the model's replies. */
  served: Usage;
}

export interface StartedCommand {
  stdin: Writable;
  stdout(): string;
  /** Settles when the first conversation's script has run out. */
  scriptEnded: Promise<void>;
  outcome: Promise<Outcome>;
}

/** Runs a command that finds the real agents on its PATH, with a scripted model behind them. */
export async function runWithAgents(command: string[], options: CommandOptions): Promise<Outcome> {
  const started = await startCommand(command, options.scripts, prepareEnvironment(options));
  started.stdin.end();
  return started.outcome;
}

export async function startCommand(
  command: string[],
  scripts: Script[],
  environment: Environment,
): Promise<StartedCommand> {
  const events = new EventTarget();
  const scriptEnded = once(events, "end").then(() => {});
  const model = new ScriptedModel(
    scripts,
    (step) => namespace.shell(step),
    () => events.dispatchEvent(new Event("end")),
  );

  // A step that throws, such as a failed assertion, ends the run and fails the test.
  const failures: unknown[] = [];
  const { server, served } = await serveModel(environment.apiSocket, (turn) =>
    model.reply(turn).catch((failure: unknown) => {
      failures.push(failure);
      child.kill("SIGKILL");
      return { status: 400, message: "The script failed" };
    }),
  );

  const namespace = startInNamespace(command, environment);
  const child = namespace.process;
  const closed = once(child, "close");
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // The command may exit before it reads what was typed.
  child.stdin.on("error", () => {});
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });

  const outcome = closed.then(([exitCode]): Outcome => {
    server.close().closeAllConnections();
    if (failures.length > 0) throw failures[0];
    const { cwd, home, configDir } = environment;
    return {
      exitCode,
      ...output,
      conversations: model.conversations,
      served,
      cwd,
      home,
      configDir,
    };
  });
  return { stdin: child.stdin, stdout: () => output.stdout, scriptEnded, outcome };
}
