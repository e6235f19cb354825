import path from "node:path";
import { parse } from "smol-toml";
import { isFile, readManifest, readText } from "../files.js";
import type { Guess } from "./guess.js";

export function detectCargo(folder: string): Guess | undefined {
  if (!isFile(folder, "Cargo.toml")) return undefined;
  const { workspace } = readManifest(path.join(folder, "Cargo.toml"), parse);
  const isLocked = isFile(folder, "Cargo.lock");
  return {
    tool: "cargo",
    lockfile: isLocked ? "Cargo.lock" : undefined,
    prepare: isLocked ? ["cargo fetch --locked"] : [],
    check: workspace ? "cargo test --workspace" : "cargo test",
    cacheDirs: ["target"],
  };
}

export function detectGo(folder: string): Guess | undefined {
  if (!isFile(folder, "go.mod")) return undefined;
  const needsDownload = isFile(folder, "go.sum") && !isFile(folder, "vendor", "modules.txt");
  return {
    tool: "go",
    lockfile: needsDownload ? "go.sum" : undefined,
    prepare: needsDownload ? ["go mod download"] : [],
    check: "go test ./...",
  };
}

export function detectMake(folder: string): Guess | undefined {
  const text = ["GNUmakefile", "makefile", "Makefile"]
    .map((name) => readText(folder, name))
    .find(Boolean);
  const rules = [...(text ?? "").matchAll(/^([^\s#:=][^\n#:=]*)::?(?![:=])/gm)];
  const targets = rules.flatMap(([, names = ""]) => names.trim().split(/\s+/));
  const target = ["test", "check", "tests"].find((name) => targets.includes(name));
  return target ? { tool: "make", prepare: [], check: `make ${target}` } : undefined;
}
