import type { TaskStore } from "../store/contract.js";
import { createFileStore } from "./file-store.js";

const open = new Map<string, { store: TaskStore; users: number }>();

/** One store for each folder, so that a process holds a list in memory and watches it once. */
export function shareFileStore(
  folder: string,
  oneShot: boolean,
): { store: TaskStore; release: () => Promise<void> } {
  const key = `${oneShot} ${folder}`;
  const shared = open.get(key) ?? { store: createFileStore({ folder, oneShot }), users: 0 };
  open.set(key, shared);
  shared.users++;
  const release = async (): Promise<void> => {
    if (--shared.users > 0) return;
    open.delete(key);
    await shared.store.close();
  };
  return { store: shared.store, release };
}
