import {
  diffTrees,
  hasText,
  type Repository,
  readBlobSizes,
  readBlobs,
  submoduleMode,
  type TreeChange,
} from "@tasks/git";
import { createMatcher } from "./patterns.js";
import { findSecrets } from "./secrets.js";

/** Something that must not land or be pushed. It never holds the secret itself. */
export interface Finding {
  path: string;
  /** Such as "private key" or "file over 50 MB". */
  kind: string;
  line?: number;
}

export interface ScanOptions {
  from: string;
  to: string;
  /** Patterns of files that may hold secrets, such as test fixtures. */
  allowSecrets?: readonly string[];
}

/** GitHub warns from this size on, and refuses twice as much. An LFS pointer is far smaller. */
const maxFileBytes = 50_000_000;

/** Enough to act on. The next scan finds the rest. */
const maxFindings = 20;

/** Finds the secrets and the large files that a change adds. What it only moves or copies does not count. */
export async function scanChange(repository: Repository, options: ScanOptions): Promise<Finding[]> {
  const changes = await diffTrees(repository, options.from, options.to);
  const [before, after] = [groupByBlob(changes, "before"), groupByBlob(changes, "after")];
  const added = [...after.keys()].filter((id) => !before.has(id));

  const findings: Finding[] = [];
  for (const [id, size] of await readBlobSizes(repository, added)) {
    const paths = size > maxFileBytes ? (after.get(id) ?? []) : [];
    for (const path of paths) findings.push({ path, kind: "file over 50 MB" });
  }

  const isAllowed = createMatcher(options.allowSecrets ?? []);
  let known: Set<string> | undefined;
  for await (const [id, blob] of readBlobs(repository, added, maxFileBytes)) {
    for (const path of after.get(id) ?? []) {
      if (isAllowed(path)) continue;
      for (const { kind, line, value } of await readSecrets(blob, path)) {
        known ??= await collectSecrets(repository, before);
        if (known.has(value)) continue;
        // A new test often repeats the fixture of another.
        if (await hasText(repository, options.from, splitSecret(value))) known.add(value);
        else findings.push({ path, kind, line });
        if (findings.length >= maxFindings) return findings.slice(0, maxFindings);
      }
    }
  }
  return findings.slice(0, maxFindings);
}

/** Such as `config/.env:3 (GitHub token)`. */
export function formatFinding({ path, line, kind }: Finding): string {
  return `${path.toWellFormed()}${line ? `:${line}` : ""} (${kind})`;
}

function groupByBlob(changes: TreeChange[], side: "before" | "after"): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const { path, [side]: entry } of changes) {
    if (!entry || entry.mode === submoduleMode) continue;
    if (!groups.get(entry.id)?.push(path)) groups.set(entry.id, [path]);
  }
  return groups;
}

async function collectSecrets(
  repository: Repository,
  blobs: Map<string, string[]>,
): Promise<Set<string>> {
  const values = new Set<string>();
  for await (const [id, blob] of readBlobs(repository, [...blobs.keys()], maxFileBytes)) {
    for (const { value } of await readSecrets(blob, blobs.get(id)?.[0] ?? "")) values.add(value);
  }
  return values;
}

async function readSecrets(
  blob: string,
  path: string,
): Promise<{ kind: string; line: number; value: string }[]> {
  // Without its zero bytes, UTF-16 reads as plain text.
  const text = blob.startsWith("\uFFFD\uFFFD") ? blob.replace(/\0/g, "") : blob;
  let [line, lineEnd] = [1, text.indexOf("\n")];
  return (await findSecrets(text, path)).map(({ kind, start, end }) => {
    for (; lineEnd !== -1 && lineEnd < start; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    // New indentation or line endings do not make a new secret.
    return { kind, line, value: text.slice(start, end).replace(/\s+/g, "\n") };
  });
}

/** The lines of a secret, whether they are written as lines or in a string. Git cannot search for a zero byte. */
function splitSecret(value: string): string[] {
  return value.split(/[\n\0]|\\[rn]/).filter(Boolean);
}
