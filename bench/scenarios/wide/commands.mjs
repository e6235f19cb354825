import { writeFileSync } from "node:fs";
import path from "node:path";

// `tasks(name, ...words)` runs the command that `name` spells, with the words after it.

async function read(tasks, focus) {
  // The first command after another process's writes is the one that brings the caches up to date.
  await tasks("list --limit 1");
  for (const name of ["status", "list", "ready", "list --all", "prime", "log", "doctor", "graph"])
    await tasks(name);
  await tasks("list --search", "no such words");
  await tasks("list --archived");
  await tasks("show", focus);
  await tasks("log --all", focus);
}

async function write(tasks, focus) {
  const spare = JSON.parse(await tasks("add --json", "Spare")).task.id;
  await tasks("update --before", focus, spare);
  await tasks("delete --purge", spare);
  await tasks("note", focus, "A note");
  await tasks("release", JSON.parse(await tasks("claim --json")).task.id);
  await tasks("done --force", focus);
  await tasks("archive");
  await tasks("restore", focus);
  await tasks("delete", focus);
}

/** Commands whose work depends on the list's size alone, if on that. */
async function theRest(tasks, home) {
  for (const name of ["lists", "watch --json", "graph --format mermaid", "graph --format dot"])
    await tasks(name);
  for (const name of ["mcp", "board", "completion bash", "setup cursor --dry-run"])
    await tasks(name);
  await tasks("hooks add TaskCreated true");
  await tasks("hooks list");
  await tasks("hooks remove");
  await tasks("add --label spare", "For the worker");
  await tasks("work --run true --label spare");
  await tasks("release --owner bench");
  await tasks("export --format markdown");
  writeFileSync(path.join(home, "backup.jsonl"), await tasks("export"));
  await tasks("import --list imported", "backup.jsonl");
  await tasks("reset --list imported");
}

async function runs(tasks) {
  const { id } = JSON.parse(await tasks("run --json", "sleep 60")).run;
  for (const name of ["output", "pause", "resume", "stop"]) await tasks(name, id);
  for (const name of ["ps", "ps --all", "status", "prime", "watch --json", "inbox", "clean"])
    await tasks(name);
}

export async function runCommands(tasks, { shape, focus, home }) {
  if (shape === "runs") return runs(tasks);
  await read(tasks, focus);
  if (shape === "standard") await theRest(tasks, home);
  await write(tasks, focus);
}
