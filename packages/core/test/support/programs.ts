import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import { createFileStore, openTaskList } from "../../src/index.js";

const urlOf = (file) => JSON.stringify(new URL(file, import.meta.url).href);

/** A list in a scratch folder, with the warnings that it gives. */
export async function scratchList(options = {}) {
  const dir = options.dir ?? scratchFolder();
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  const list = await openTaskList({ dir, list: "demo", agent: "alice", onWarning, ...options });
  onTestFinished(() => list.close());
  return { list, dir, warnings, file: (name) => path.join(dir, "demo", name) };
}

/** Runs code in a process of its own, with `list` open on the same list. */
export function startProgram(dir, code, agent = "bob") {
  const source = `
    import fs from "node:fs";
    import { openTaskList } from ${urlOf("../../dist/index.js")};
    import { interceptWrites } from ${urlOf("./faults.mjs")};
    import { changes } from ${urlOf("./changes.mjs")};
    const list = await openTaskList(${JSON.stringify({ dir, list: "demo", agent: agent ?? undefined })});
    const say = (line) => process.stdout.write(line + "\\n");
    ${code}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", source], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    child,
    ended: once(child, "close").then(([code, signal]) => signal ?? code),
    nextLine: async () => (await lines.next()).value,
  };
}

/** A file store whose operations pass through `wrap`, which is given each one and its reader. */
export function interceptedStore(folder, wrap, options = {}) {
  const store = createFileStore({ folder, ...options });
  onTestFinished(() => store.close());
  return new Proxy(store, {
    get(target, name) {
      if (name !== "read" && name !== "change") return target[name]?.bind(target);
      return (operation, ...rest) => target[name]((reader) => wrap(operation, reader), ...rest);
    },
  });
}

/** The reader, with some of its methods replaced. */
export function withMethods(reader, methods) {
  return new Proxy(reader, {
    get: (target, name) => methods[name] ?? target[name].bind?.(target) ?? target[name],
  });
}
