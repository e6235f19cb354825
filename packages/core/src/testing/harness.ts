import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import type { TaskErrorCode } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { type OpenOptions, openTaskList } from "../open.js";
import type { TaskStore } from "../store/contract.js";
import type { TaskList } from "../task-list.js";

export interface StoreUnderTest {
  /** Connects anew to the list of this name, as another process would. A new name is empty. */
  open(list: string): TaskStore | Promise<TaskStore>;
  /** A holder whose process has ended. By default, that of a store that was opened and closed. */
  goneHolder?(list: string): Promise<string>;
}

/** Opens a handle on one test's list, over a connection of its own. */
export type Join = (agent: string, options?: OpenOptions & { dead?: boolean }) => Promise<TaskList>;

/** Starts an empty list, with a first handle on it named alice. */
export type Harness = (options?: OpenOptions) => Promise<{ list: TaskList; join: Join }>;

export function harnessFor(subject: StoreUnderTest): Harness {
  const goneHolder = async (name: string): Promise<string> => {
    if (subject.goneHolder) return subject.goneHolder(name);
    const store = await subject.open(name);
    return store.holder().finally(() => store.close());
  };
  return async (firstOptions) => {
    const name = `suite-${randomUUID()}`;
    const join: Join = async (agent, { dead, ...options } = {}) => {
      const opened = await subject.open(name);
      const store = dead ? withHolder(opened, await goneHolder(name)) : opened;
      const list = await openTaskList({ store, agent, env: {}, onWarning: () => {}, ...options });
      onTestFinished(async () => {
        await list.close();
        await opened.close();
      });
      return list;
    };
    return { list: await join("alice", firstOptions), join };
  };
}

function withHolder(store: TaskStore, holder: string): TaskStore {
  return new Proxy(store, {
    get(target, key: keyof TaskStore) {
      if (key === "holder") return async (): Promise<string> => holder;
      return key === "lapseMs" ? target[key] : target[key]?.bind(target);
    },
  });
}

export async function expectRefusal(
  call: Promise<unknown>,
  code: TaskErrorCode,
  mention = "",
): Promise<void> {
  await expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(mention) });
}

/** Creates a task for each subject. */
export async function seed(list: TaskList, ...subjects: string[]): Promise<void> {
  await list.plan(subjects.map((subject) => ({ subject })));
}

export function getIds({ tasks }: { tasks: readonly { id: TaskId }[] }): TaskId[] {
  return tasks.map(({ id }) => id);
}

export const pollOptions = { timeout: 20_000, interval: 20 };
