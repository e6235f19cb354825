import { clip, quoted, suggestion } from "@tasks/core";
import type * as z from "zod";
import { ProjectError } from "../errors.js";
import { isTable, type Table } from "../file-edit/config-format.js";
import { isDuration, profileKeys, type Settings, settingsSchema } from "./schema.js";

/** Options of `tasks work` that people try as keys. */
const flagOnlyKeys = new Set([
  ...["trust", "save", "noConfig", "noPrepare", "detach", "unhold"],
  ...["as", "dir", "databaseUrl", "json", "help"],
]);

/** Validates a config file's content. Throws `invalid_config`, with a message that names the key. */
export function parseSettings({ $schema: _, ...content }: Table): Settings {
  const { data, error } = settingsSchema.safeParse(content, { reportInput: true });
  if (error)
    throw new ProjectError("invalid_config", describeIssue(error.issues[0] as z.core.$ZodIssue));
  if (Object.keys(data.profiles ?? {}).some((label) => !label.trim()))
    throw new ProjectError("invalid_config", "A profile's name is a label, and cannot be blank.");
  if (content.worktree === false) data.noWorktree = true;
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== undefined));
}

/** A setting's value as the file holds it. */
export function toJsonValue(key: string, value: unknown): unknown {
  if (
    key === "prepare" &&
    Array.isArray(value) &&
    value.length === 1 &&
    typeof value[0] === "string"
  )
    return value[0];
  if (!isDuration(key)) return value;
  const units = Object.entries({ h: 3_600_000, m: 60_000, s: 1000 });
  const [unit, size] = units.find(([, size]) => Number(value) % size === 0) ?? ["ms", 1];
  return `${Number(value) / size}${unit}`;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const keys = issue.path.filter((key) => typeof key === "string").map((key) => clip(key, 60));
  if (issue.code === "unrecognized_keys") return describeUnknownKey(keys, issue.keys[0] as string);
  if (issue.code === "invalid_union") {
    // An alternative of the right type knows more exactly what is wrong.
    const inner = issue.errors
      .flat()
      .find(({ code, path }) => path.length > 0 || code !== "invalid_type");
    if (inner) return describeIssue({ ...inner, path: [...issue.path, ...inner.path] });
  }
  const { input, message } = issue;
  const name = JSON.stringify(keys.join("."));
  if (input === undefined) return `${name} is missing. It takes ${message}.`;
  const shown = typeof input === "string" ? quoted(input) : clip(JSON.stringify(input), 60);
  const hint = issue.code === "custom" && isTable(issue.params) ? issue.params.hint : "";
  return `${name} takes ${message}, not ${shown}.${hint}`;
}

function describeUnknownKey(parents: string[], key: string): string {
  const name = quoted([...parents, key].join("."));
  const topKeys = Object.keys(settingsSchema.shape);
  const isProfile = parents[0] === "profiles";
  if (parents.length > 0 && !isProfile) return `There is no option ${name}.`;
  if (topKeys.includes(key))
    return `${name} cannot differ by profile. These can: ${profileKeys.join(", ")}.`;
  if (flagOnlyKeys.has(key))
    return `${name} can only be given as a flag: --${key.replace(/[A-Z]/g, "-$&").toLowerCase()}.`;
  return `There is no option ${name}.${suggestion(key, isProfile ? profileKeys : topKeys)}`;
}
