import { existsSync } from "node:fs";
import path from "node:path";
import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { makeFolder, readText, replaceFile, writePrivateFile } from "./disk.js";

const formatVersion = 1;

/** The paths inside a list's folder. Claude Code ignores names that start with a dot. */
export class Layout {
  readonly folder: string;
  readonly archive: string;
  readonly listLock: string;
  readonly highWaterMark: string;
  readonly format: string;
  readonly history: string;
  readonly journal: string;
  readonly lockRecords: string;
  readonly staging: string;
  readonly mailboxes: string;
  readonly names: string;
  readonly hooks: string;
  readonly cache: string;

  constructor(folder: string) {
    this.folder = path.resolve(folder);
    const inside = (name: string): string => this.folder + path.sep + name;
    this.archive = inside(".archive");
    this.listLock = inside(".lock");
    this.highWaterMark = inside(".highwatermark");
    this.format = inside(".format");
    this.history = inside(".history.jsonl");
    this.journal = inside(".intent");
    this.lockRecords = inside(".locks");
    this.staging = inside(".staging");
    this.mailboxes = inside(".mailboxes");
    this.names = inside(".names");
    this.hooks = inside(".hooks.json");
    this.cache = inside(".cache.json");
  }

  task(id: TaskId, archived?: boolean): string {
    return `${archived ? this.archive : this.folder}${path.sep}${id}.json`;
  }

  /** Refuses a folder in a newer format. One with no version, as Claude Code makes it, is fine. */
  checkFormat(): "marked" | "unmarked" {
    const version = readText(this.format)?.trim();
    if (!version) return "unmarked";
    if (version === String(formatVersion)) return "marked";
    throw new TaskError(
      "newer_format",
      `The list in ${this.folder} has format ${version.slice(0, 20)}, and this version of tasks ` +
        `reads format ${formatVersion}. Upgrade tasks to open it.`,
    );
  }

  /** Creates the files and folders that a writer needs. Readers never call it. */
  prepare(): void {
    const isMarked = this.checkFormat() === "marked";
    if (isMarked && existsSync(this.lockRecords) && existsSync(this.staging)) return;
    makeFolder(this.staging);
    writePrivateFile(this.listLock, "", "a");
    if (!isMarked) replaceFile(this.format, `${formatVersion}\n`, this.staging);
    makeFolder(this.lockRecords);
  }
}

const taskFileName = /^(?:0|[1-9]\d{0,14})\.json$/;

export function parseTaskFileName(name: string): TaskId | undefined {
  return taskFileName.test(name) ? name.slice(0, -".json".length) : undefined;
}

export function parseTaskFileNames(names: string[]): TaskId[] {
  return names.map(parseTaskFileName).filter((id) => id !== undefined);
}
