import { randomBytes } from "node:crypto";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { currentProcess, livenessOf } from "@tasks/process";

/** A socket's path is limited to 103 bytes. */
const maxTemporaryLength = 60;

/** Makes a folder in the system's temporary one. Its owner is recorded in `home`, where no command can write. */
export function createTemporaryFolder(home: string): { folder: string; remove(): Promise<void> } {
  const parent = realpathSync(tmpdir().length > maxTemporaryLength ? "/tmp" : tmpdir());
  const name = `sandbox-${randomBytes(6).toString("base64url")}`;
  const [folder, record] = [path.join(parent, name), path.join(getRecordsFolder(home), name)];
  mkdirSync(path.dirname(record), { recursive: true, mode: 0o700 });
  writeFileSync(record, JSON.stringify({ folder, owner: currentProcess() }));
  mkdirSync(folder, { mode: 0o700 });
  return { folder, remove: () => remove(folder, record) };
}

/**
 * Removes the temporary folders of sessions whose process has died. End their commands first.
 * `home` is the sandbox's `folder`.
 */
export async function removeAbandonedFolders(home: string): Promise<void> {
  for (const name of await readdir(getRecordsFolder(home)).catch(() => [])) {
    const record = path.join(getRecordsFolder(home), name);
    // Its process may be writing or removing it just now.
    const found = await readFile(record, "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    if (found && livenessOf(found.owner) === "dead") await remove(found.folder, record);
  }
}

async function remove(folder: string, record: string): Promise<void> {
  // What cannot be removed is left to the system's own clean-up.
  for (const each of [folder, record])
    await rm(each, { recursive: true, force: true }).catch(() => {});
}

function getRecordsFolder(home: string): string {
  return path.resolve(home, "temporary");
}
