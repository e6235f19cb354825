import { type Repository, splitOutput } from "@tasks/git";

export interface Commit {
  id: string;
  parents: string[];
  /** The author's time, the subject and the paths, which survive a rebase or a cherry-pick. */
  fingerprint: string;
  subject: string;
  message: string;
  /** For each path that differs from the first parent, the blobs before and after. */
  changes: Map<string, [before: string, after: string]>;
}

/** A commit of the integration branch that holds work. `base` is the user's newest commit below it. */
export interface Landing extends Commit {
  base: string;
}

/** More than this many of the user's commits since the last run are not searched. */
const maxUsersCommits = 2000;

/** An empty file's id, in SHA-1 and in SHA-256. */
const emptyBlob = /^(?:e69de29bb2d1|473a0f4c3be8)/;

/** Reads commits, oldest first. */
export async function readCommits(
  repository: Repository,
  revisions: string[],
  ...flags: string[]
): Promise<Commit[]> {
  const format = [
    "--format=%x00%H%x01%P%x01%at%x01%s%x01%B%x01",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--diff-merges=first-parent",
    "--no-notes",
  ];
  const output = await repository.git(["log", "--reverse", ...format, ...flags, "--stdin", "--"], {
    input: revisions.join("\n"),
  });
  return splitOutput(output, "\0").map((record) => {
    const [id = "", parents = "", time, subject = "", message = "", ...rest] = record.split("\x01");
    const raw = [...(rest.at(-1) ?? "").matchAll(/^:\d+ \d+ (\w+) (\w+) \w+\t(.+)$/gm)];
    const changes: Commit["changes"] = new Map(
      raw.map(([, before = "", after = "", file = ""]) => [file, [before, after]]),
    );
    return {
      id,
      parents: parents.split(" "),
      fingerprint: [time, subject, ...changes.keys()].join("\n"),
      subject,
      message,
      changes,
    };
  });
}

/**
 * Finds the landings that the user has taken, by a squash, a rebase or a merge that they rewrote
 * afterwards. `heads` are the user's HEAD and its earlier positions.
 */
export async function findTakenLandings(
  repository: Repository,
  landings: Landing[],
  heads: string[],
  tip: string,
): Promise<Set<Landing>> {
  const [theirs, unmerged] = await Promise.all([
    readCommits(repository, [...heads, `^${tip}`], `--max-count=${maxUsersCommits}`),
    repository.git(["rev-list", "--stdin"], {
      input: [tip, ...heads.map((head) => `^${head}`)].join("\n"),
    }),
  ]);
  const taken = new Set(landings.filter(({ id }) => !unmerged.includes(id)));
  if (theirs.length === 0) return taken;

  const fingerprints = new Set(theirs.map(({ fingerprint }) => fingerprint));
  const messages = theirs.map(({ message }) => message).join("\n");
  const versions = new Set(
    theirs.flatMap(({ changes }) => [...changes].map(([file, [, after]]) => `${after} ${file}`)),
  );
  for (const [at, landing] of landings.entries()) {
    const [first, merged] = landing.parents;
    const own = merged
      ? await readCommits(repository, [merged, `^${first}`], "--no-merges")
      : [landing];
    // A squash's default message lists the commits that it holds.
    const isCopied = ({ id, fingerprint }: Commit): boolean =>
      fingerprints.has(fingerprint) || messages.includes(id);
    const isNamed = messages.includes(`* ${landing.subject.replace(/^Merge /, "")}`);
    if (
      isNamed ||
      hasMostFiles(landing, landings.slice(at), versions) ||
      (own.length > 0 && own.every(isCopied))
    )
      taken.add(landing);
  }
  for (const commit of theirs) {
    for (const landing of await findSquashed(repository, landings, commit)) taken.add(landing);
  }
  return taken;
}

/**
 * Recognises a squash that the user edited before committing it: their commits have at least half of
 * the landing's files as it or a later one left them, among them a new one, which they would not have written by chance.
 */
function hasMostFiles({ changes }: Landing, since: Landing[], versions: Set<string>): boolean {
  const found = [...changes].filter(([file]) =>
    since.some((later) => versions.has(`${later.changes.get(file)?.[1]} ${file}`)),
  );
  const hasNewFile = found.some(
    ([, [before, after]]) => /^0+$/.test(before) && !emptyBlob.test(after),
  );
  return hasNewFile && 2 * found.length >= changes.size;
}

/** The longest run of landings, from the first, whose changes the commit already has. */
async function findSquashed(
  repository: Repository,
  landings: Landing[],
  commit: Commit,
): Promise<Landing[]> {
  // Only where the commit touches every path that the landings changed, since a merge is slow.
  const original = new Map<string, string>();
  const changed = new Set<string>();
  const candidates = landings.filter(({ changes }) => {
    for (const [file, [before, after]] of changes) {
      if (!original.has(file)) original.set(file, before);
      if (original.get(file) === after) changed.delete(file);
      else changed.add(file);
    }
    return (
      changed.size > 0 &&
      changed.size <= commit.changes.size &&
      [...changed].every((file) => commit.changes.has(file))
    );
  });
  for (const landing of candidates.reverse()) {
    const { tree } = await repository.replay(commit.id, landing.base, landing.id);
    if (tree === (await repository.getTree(commit.id)))
      return landings.slice(0, landings.indexOf(landing) + 1);
  }
  return [];
}
