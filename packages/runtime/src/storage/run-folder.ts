import {
  constants,
  existsSync,
  ftruncateSync,
  linkSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf } from "@tasks/process";
import { describeError } from "@tasks/process/child";
import type { TaskState } from "../base/state.js";
import { RunError } from "../errors.js";
import { flushToDisk, ignoreMissing, listFolder, tryCreate, tryRemove, withFile } from "./files.js";
import { migrateRecord } from "./migrate-record.js";
import { measureOutput } from "./output-reader.js";
import { getOutputFile } from "./output-segments.js";
import { isRunId } from "./run-id.js";

/** What one process can ask of a run that another hosts. */
export type HostRequest = "stop" | "pause" | "resume" | "background";

type RecordFolder = "live" | "ended";

const privateFolder = { recursive: true, mode: 0o700 };
/** Reserves disk space for a run's final record, so that it can be saved on a full disk. */
const reserveContent = " ".repeat(8 * 1024);

/**
 * The runs on disk:
 *
 *     live/ID.json         a record that only its host rewrites
 *     ended/ID.json        a record that never changes
 *     files/ID/            output, and whatever else the run needs
 *     requests/ID.stop     a request to the host
 *     unread/STARTER/ID    a notification that has not been delivered
 */
export class RunFolder {
  readonly root: string;
  readonly live: string;
  readonly requests: string;
  readonly #shouldFlush: boolean;

  constructor(root: string, shouldFlush: boolean) {
    this.#shouldFlush = shouldFlush;
    this.root = path.resolve(root);
    this.live = path.join(this.root, "live");
    this.requests = path.join(this.root, "requests");
  }

  getFilesFolder(id: string): string {
    return `${this.root}/files/${id}`;
  }

  /** With `recordLater`, the caller saves the first record before the run has any effect. */
  create(run: TaskState, recordLater: boolean): void {
    let isNew = false;
    try {
      const shared = ["live", "ended", "requests", "files"].map((name) =>
        path.join(this.root, name),
      );
      for (const folder of [...shared, this.#getUnreadFolder(run.starter)]) {
        if (!existsSync(folder)) mkdirSync(folder, privateFolder);
      }
      isNew = tryCreate(() => mkdirSync(this.getFilesFolder(run.id), 0o700));
      if (isNew) {
        writeFileSync(run.outputFile, "", { mode: 0o600 });
        writeFileSync(this.#getReserveFile(run.id), reserveContent, { mode: 0o600 });
        // Only the name matters, and a hard link costs far less than a new file.
        linkSync(this.#getReserveFile(run.id), this.#getUnreadFile(run));
        if (!recordLater) this.save(run);
      }
    } catch (error) {
      if (isNew) this.remove(run);
      throw new RunError(
        "storage_failed",
        `Cannot record a run in ${this.root}: ${describeError(error)}`,
      );
    }
    if (!isNew) throw new RunError("invalid_input", `There is already a run ${run.id}.`);
  }

  save(run: TaskState): void {
    const temporary = path.join(this.getFilesFolder(run.id), `record.${process.pid}`);
    writeFileSync(temporary, JSON.stringify(run), { mode: 0o600 });
    renameSync(temporary, this.#getRecordFile("live", run.id));
  }

  /** Saves the final record, unless there is one already. */
  end(run: TaskState): void {
    const record = this.#getRecordFile("ended", run.id);
    const temporary = this.#getReserveFile(run.id);
    if (run.notified) this.takeUnread(run);
    if (!existsSync(record)) {
      const bytes = Buffer.from(JSON.stringify(run));
      withFile(temporary, constants.O_WRONLY | constants.O_CREAT, (descriptor) => {
        ftruncateSync(descriptor, bytes.length);
        writeFileSync(descriptor, bytes);
      });
      if (this.#shouldFlush) flushToDisk(temporary);
      renameSync(temporary, record);
    }
    if (this.#shouldFlush) flushToDisk(path.dirname(record));
    tryRemove(this.#getRecordFile("live", run.id));
  }

  read(id: string): TaskState | undefined {
    if (!isRunId(id)) return undefined;
    // A run gains its ended record before it loses its live one, so this order cannot miss both.
    const live = this.#parse("live", id);
    const ended = this.#parse("ended", id);
    if (ended) return { ...ended, notified: !existsSync(this.#getUnreadFile(ended)) };
    return live && this.withOutputSize(live);
  }

  withOutputSize(run: TaskState): TaskState {
    return { ...run, ...measureOutput(this.getFilesFolder(run.id)) };
  }

  ids(recordFolder: RecordFolder | "files"): string[] {
    return listFolder(path.join(this.root, recordFolder)).map((name) => name.replace(".json", ""));
  }

  /** The ids of the last `count` runs to end. Reads no record. */
  listLastEnded(count = Number.POSITIVE_INFINITY): string[] {
    const ids = this.ids("ended");
    if (ids.length <= count) return ids;
    const getTime = (id: string): number =>
      statSync(this.#getRecordFile("ended", id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return ids
      .map((id) => ({ id, time: getTime(id) }))
      .sort((first, second) => second.time - first.time)
      .slice(0, count)
      .map(({ id }) => id);
  }

  remove(run: Pick<TaskState, "id"> & { starter?: string }): void {
    for (const recordFolder of ["live", "ended"] as const) {
      rmSync(this.#getRecordFile(recordFolder, run.id), { force: true });
    }
    if (run.starter !== undefined) this.takeUnread({ id: run.id, starter: run.starter });
    rmSync(this.getFilesFolder(run.id), { recursive: true, force: true });
  }

  /** Takes over a run whose host died. Of several processes that try, one succeeds. */
  takeOver(run: TaskState): boolean {
    mkdirSync(this.getFilesFolder(run.id), privateFolder);
    for (let host = run.host; livenessOf(host) === "dead"; ) {
      const link = path.join(this.getFilesFolder(run.id), `heir-of-${encodeURIComponent(host)}`);
      if (tryCreate(() => symlinkSync(currentProcess(), link))) return true;
      host = readlinkSync(link);
    }
    return false;
  }

  addRequest(id: string, request: HostRequest): void {
    writeFileSync(path.join(this.requests, `${id}.${request}`), "");
  }

  /** Removes a request. Returns true to the one caller that did. */
  takeRequest(id: string, request: HostRequest): boolean {
    return tryRemove(path.join(this.requests, `${id}.${request}`));
  }

  listRequests(): [id: string, request: HostRequest][] {
    return listFolder(this.requests).map((name) => name.split(".") as [string, HostRequest]);
  }

  listUnreadIds(starter: string): string[] {
    return listFolder(this.#getUnreadFolder(starter));
  }

  /** Marks a notification as delivered. Returns true to the one caller that did. */
  takeUnread(run: Pick<TaskState, "id" | "starter">): boolean {
    return tryRemove(this.#getUnreadFile(run));
  }

  #parse(recordFolder: RecordFolder, id: string): TaskState | undefined {
    const file = this.#getRecordFile(recordFolder, id);
    const text = existsSync(file) && ignoreMissing(() => readFileSync(file, "utf8"));
    if (!text) return undefined;
    try {
      const run = JSON.parse(text);
      return run.id === id
        ? migrateRecord({ ...run, outputFile: getOutputFile(this.getFilesFolder(id)) })
        : undefined;
    } catch {
      // A power cut can damage a record. The run's processes ended with it, so treat it as gone.
      return undefined;
    }
  }

  #getRecordFile(recordFolder: RecordFolder, id: string): string {
    return `${this.root}/${recordFolder}/${id}.json`;
  }

  #getReserveFile(id: string): string {
    return path.join(this.getFilesFolder(id), "reserve");
  }

  #getUnreadFolder(starter: string): string {
    // Hex is safe in a path and on a disk that ignores letter case.
    const name = Buffer.from(starter).toString("hex");
    return path.join(this.root, "unread", ...(name.match(/.{1,200}/g) ?? []), "runs");
  }

  #getUnreadFile(run: Pick<TaskState, "id" | "starter">): string {
    return path.join(this.#getUnreadFolder(run.starter), run.id);
  }
}
