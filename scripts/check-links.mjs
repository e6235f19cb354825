// Fails when a Markdown page links to a file or a heading that is not there.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";

function proseOf(page) {
  return readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");
}

function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function* faultsOf(page) {
  const withoutCode = proseOf(page).replace(/`[^`\n]*`/g, "");
  for (const [, link] of withoutCode.matchAll(/\]\((?!\w+:)([^)\s]+)/g)) {
    const [file, anchor] = link.split("#");
    const target = file ? path.join(path.dirname(page), file) : page;
    if (!existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))) {
      yield `${page} links to ${link}, which is not there`;
    }
  }
}

const pages = execFileSync("git", ["ls-files", "*.md"], { encoding: "utf8" }).trim().split("\n");
const faults = pages.flatMap((page) => [...faultsOf(page)]);

console.log(faults.join("\n") || "Every link leads somewhere.");
process.exitCode = faults.length > 0 ? 1 : 0;
