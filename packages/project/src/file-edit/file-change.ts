import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ProjectError } from "../errors.js";
import { type ConfigFormat, ConfigShapeError, isTable, type Table } from "./config-format.js";

/** A planned edit of one file. */
export interface FileChange {
  file: string;
  /** What the edit is for, as shown to the user. */
  summary: string;
  /** Undefined where there is no file. */
  before?: string;
  after?: string;
}

const byteOrderMark = "\ufeff";

export function readIfPresent(file: string): string | undefined {
  if (!fs.existsSync(file)) return undefined;
  try {
    // A lenient decoder would corrupt invalid bytes when the file is written back.
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(file));
  } catch (error) {
    const { message } = error as Error;
    throw createConfigError(
      file,
      error instanceof TypeError ? "it is not saved as UTF-8" : message,
    );
  }
}

export function readTable(file: string, format: ConfigFormat): Table {
  return parseConfig(file, format, readIfPresent(file) ?? "");
}

/** Computes the file's new text from an edit of its content. Writes nothing. */
export function planChange(
  { file, format, summary }: { file: string; format: ConfigFormat; summary: string },
  edit: (content: Table) => void,
): FileChange {
  const before = readIfPresent(file);
  const text = before ?? "";
  const [old, wanted] = [parseConfig(file, format, text), parseConfig(file, format, text)];
  try {
    edit(wanted);
  } catch (error) {
    throw error instanceof ConfigShapeError ? createConfigError(file, error.message) : error;
  }
  if (isSame(old, wanted)) return { file, summary, before, after: before };

  const mark = text.startsWith(byteOrderMark) ? byteOrderMark : "";
  const after = mark + format.rewrite(text.slice(mark.length), old, wanted);
  if (!isSame(parseConfig(file, format, after), wanted)) {
    throw createConfigError(
      file,
      "an edit would not read back as meant. Does it have a key twice?",
    );
  }
  return { file, summary, before, after };
}

/** Makes all the changes, or none if a file cannot be written. Links, modes and owners stay. */
export function applyChanges(planned: FileChange[]): void {
  const changes = planned.filter(({ before, after }) => before !== after);
  const staged = new Map<string, string>();
  try {
    for (const { file, after } of changes) {
      if (after === undefined) continue;
      const target = followLinks(file);
      const temporary = `${target}.${process.pid}.tmp`;
      staged.set(temporary, target);
      stage(temporary, target, after);
    }
    const changedMeanwhile = changes.find(({ file, before }) => readIfPresent(file) !== before);
    if (changedMeanwhile)
      throw new Error(`another program has just changed ${changedMeanwhile.file}. Try again`);
    for (const [temporary, target] of staged) fs.renameSync(temporary, target);
    for (const { file, after } of changes) if (after === undefined) fs.rmSync(file);
  } catch (error) {
    for (const temporary of staged.keys()) if (fs.existsSync(temporary)) fs.rmSync(temporary);
    throw new ProjectError(
      "storage_failed",
      `Cannot write the config: ${(error as Error).message}.`,
    );
  }
}

function stage(temporary: string, target: string, text: string): void {
  const old = fs.statSync(target, { throwIfNoEntry: false });
  // A rename would replace even a file that its owner has made read-only.
  if (old) fs.accessSync(target, fs.constants.W_OK);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(temporary, text, { flag: "wx", mode: 0o600, flush: true });
  if (!old) return;
  const made = fs.statSync(temporary);
  if (made.uid !== old.uid || made.gid !== old.gid) fs.chownSync(temporary, old.uid, old.gid);
  fs.chmodSync(temporary, old.mode);
}

/** Unlike `realpath`, this also follows a link to a file that is not there yet. */
function followLinks(file: string): string {
  // Throws on a loop of links.
  if (fs.statSync(file, { throwIfNoEntry: false })) return fs.realpathSync(file);
  if (!fs.lstatSync(file, { throwIfNoEntry: false })) return file;
  return followLinks(path.resolve(fs.realpathSync(path.dirname(file)), fs.readlinkSync(file)));
}

function parseConfig(file: string, format: ConfigFormat, text: string): Table {
  let content: unknown;
  try {
    content = format.parse(text.startsWith(byteOrderMark) ? text.slice(1) : text);
  } catch (error) {
    throw createConfigError(file, `it must be ${format.name}. ${(error as Error).message}`);
  }
  if (!isTable(content)) throw createConfigError(file, "it does not hold an object");
  return content;
}

/** Compares content only. A parser's objects may have no prototype, unlike ours. */
function isSame(a: Table, b: Table): boolean {
  return isDeepStrictEqual(structuredClone(a), structuredClone(b));
}

function createConfigError(file: string, cause: string): ProjectError {
  const sentence = /[.?]$/.test(cause) ? cause : `${cause}.`;
  return new ProjectError("invalid_config", `Cannot use ${file}: ${sentence} No file was changed.`);
}
