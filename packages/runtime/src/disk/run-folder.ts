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
import { causeOf, RunError } from "../errors.js";
import { isRunId } from "../run-id.js";
import type { TaskState } from "../state.js";
import { createdFirst, flushToDisk, namesIn, take, unlessMissing, withFile } from "./files.js";
import { measureOutput } from "./output-reader.js";
import { outputFileIn } from "./output-segments.js";

/** What one process can ask of a run that another hosts. */
export type Request = "stop" | "pause" | "resume" | "background";

type Shelf = "live" | "ended";

const privateFolder = { recursive: true, mode: 0o700 };
/** Holds the place of a run's last record, so that its end can be recorded on a full disk. */
const reserve = " ".repeat(8 * 1024);

/**
 * The runs on disk:
 *
 *     live/ID.json         a record that only its host rewrites
 *     ended/ID.json        a record that never changes
 *     files/ID/            output, and whatever else the run needs
 *     requests/ID.stop     something asked of the host
 *     unread/STARTER/ID    a notification that is owed
 */
export class RunFolder {
  readonly root: string;
  readonly live: string;
  readonly requests: string;
  readonly #flushesEnds: boolean;

  constructor(root: string, flushesEnds: boolean) {
    this.#flushesEnds = flushesEnds;
    this.root = path.resolve(root);
    this.live = path.join(this.root, "live");
    this.requests = path.join(this.root, "requests");
  }

  filesOf(id: string): string {
    return `${this.root}/files/${id}`;
  }

  /** With `recordLater`, the caller saves the first record before the run has any effect. */
  create(run: TaskState, recordLater: boolean): void {
    let isNew = false;
    try {
      const shared = ["live", "ended", "requests", "files"].map((name) =>
        path.join(this.root, name),
      );
      for (const folder of [...shared, this.#unreadBy(run.starter)]) {
        if (!existsSync(folder)) mkdirSync(folder, privateFolder);
      }
      isNew = createdFirst(() => mkdirSync(this.filesOf(run.id), 0o700));
      if (isNew) {
        writeFileSync(run.outputFile, "", { mode: 0o600 });
        writeFileSync(this.#reserveOf(run.id), reserve, { mode: 0o600 });
        // Only the name matters, and a second name costs far less than a new file.
        linkSync(this.#reserveOf(run.id), this.#unreadMarkOf(run));
        if (!recordLater) this.save(run);
      }
    } catch (error) {
      if (isNew) this.remove(run);
      throw new RunError(
        "storage_failed",
        `Cannot record a run in ${this.root}: ${causeOf(error)}`,
      );
    }
    if (!isNew) throw new RunError("invalid_input", `There is already a run ${run.id}.`);
  }

  save(run: TaskState): void {
    const draft = path.join(this.filesOf(run.id), `record.${process.pid}`);
    writeFileSync(draft, JSON.stringify(run), { mode: 0o600 });
    renameSync(draft, this.#recordOf("live", run.id));
  }

  /** Records the end. An account that is already there stands. */
  end(run: TaskState): void {
    const record = this.#recordOf("ended", run.id);
    const draft = this.#reserveOf(run.id);
    if (run.notified) this.takeUnread(run);
    if (!existsSync(record)) {
      const bytes = Buffer.from(JSON.stringify(run));
      withFile(draft, constants.O_WRONLY | constants.O_CREAT, (descriptor) => {
        ftruncateSync(descriptor, bytes.length);
        writeFileSync(descriptor, bytes);
      });
      if (this.#flushesEnds) flushToDisk(draft);
      renameSync(draft, record);
    }
    if (this.#flushesEnds) flushToDisk(path.dirname(record));
    take(this.#recordOf("live", run.id));
  }

  read(id: string): TaskState | undefined {
    if (!isRunId(id)) return undefined;
    // A run gains its ended record before it loses its live one, so this order cannot miss both.
    const live = this.#parse("live", id);
    const ended = this.#parse("ended", id);
    if (ended) return { ...ended, notified: !existsSync(this.#unreadMarkOf(ended)) };
    return live && this.measured(live);
  }

  measured(run: TaskState): TaskState {
    return { ...run, ...measureOutput(this.filesOf(run.id)) };
  }

  ids(shelf: Shelf | "files"): string[] {
    return namesIn(path.join(this.root, shelf)).map((name) => name.replace(".json", ""));
  }

  /** The ids of the last runs to end, or of all that have, with no record read. */
  lastEnded(count = Number.POSITIVE_INFINITY): string[] {
    const ids = this.ids("ended");
    if (ids.length <= count) return ids;
    const timeOf = (id: string): number =>
      statSync(this.#recordOf("ended", id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return ids
      .map((id) => ({ id, time: timeOf(id) }))
      .sort((first, second) => second.time - first.time)
      .slice(0, count)
      .map(({ id }) => id);
  }

  remove(run: Pick<TaskState, "id"> & { starter?: string }): void {
    for (const shelf of ["live", "ended"] as const) {
      rmSync(this.#recordOf(shelf, run.id), { force: true });
    }
    if (run.starter !== undefined) this.takeUnread({ id: run.id, starter: run.starter });
    rmSync(this.filesOf(run.id), { recursive: true, force: true });
  }

  /** Makes this process the heir of a dead host. Of several that try, one succeeds. */
  inherit(run: TaskState): boolean {
    mkdirSync(this.filesOf(run.id), privateFolder);
    for (let host = run.host; livenessOf(host) === "dead"; ) {
      const link = path.join(this.filesOf(run.id), `heir-of-${encodeURIComponent(host)}`);
      if (createdFirst(() => symlinkSync(currentProcess(), link))) return true;
      host = readlinkSync(link);
    }
    return false;
  }

  ask(id: string, request: Request): void {
    writeFileSync(path.join(this.requests, `${id}.${request}`), "");
  }

  /** Removes a request. True for the one caller that did. */
  takeRequest(id: string, request: Request): boolean {
    return take(path.join(this.requests, `${id}.${request}`));
  }

  openRequests(): [id: string, request: Request][] {
    return namesIn(this.requests).map((name) => name.split(".") as [string, Request]);
  }

  unreadIds(starter: string): string[] {
    return namesIn(this.#unreadBy(starter));
  }

  /** Marks a notification as given. True for the one caller that did. */
  takeUnread(run: Pick<TaskState, "id" | "starter">): boolean {
    return take(this.#unreadMarkOf(run));
  }

  #parse(shelf: Shelf, id: string): TaskState | undefined {
    const file = this.#recordOf(shelf, id);
    const text = existsSync(file) && unlessMissing(() => readFileSync(file, "utf8"));
    if (!text) return undefined;
    try {
      const run = JSON.parse(text);
      return run.id === id ? { ...run, outputFile: outputFileIn(this.filesOf(id)) } : undefined;
    } catch {
      // A power cut can leave a record damaged. Its processes went with the power.
      return undefined;
    }
  }

  #recordOf(shelf: Shelf, id: string): string {
    return `${this.root}/${shelf}/${id}.json`;
  }

  #reserveOf(id: string): string {
    return path.join(this.filesOf(id), "reserve");
  }

  #unreadBy(starter: string): string {
    // Hex is safe in a path and on a disk that ignores letter case.
    const name = Buffer.from(starter).toString("hex");
    return path.join(this.root, "unread", ...(name.match(/.{1,200}/g) ?? []), "runs");
  }

  #unreadMarkOf(run: Pick<TaskState, "id" | "starter">): string {
    return path.join(this.#unreadBy(run.starter), run.id);
  }
}
