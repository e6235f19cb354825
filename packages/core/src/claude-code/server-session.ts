import path from "node:path";
import { currentProcess, livenessOf } from "@tasks/process";
import { listFolder, makeFolder, removeFile, writePrivateFile } from "../file-store/disk.js";
import { readIfPossible } from "../settings/project.js";

// After `/clear`, Claude Code gives its hooks and its shell a new session id, while its MCP server
// runs on with the old one and keeps its claims. So that all of them use one agent name, the server
// records its session id in a file that is named after Claude Code's pid.

const folderName = ".claude-code-sessions";

/** For an MCP server that Claude Code started. The record is valid until this process ends. */
export function recordServerSession(dir: string, sessionId: string): void {
  const folder = path.join(dir, folderName);
  try {
    makeFolder(folder);
    for (const pid of listFolder(folder))
      if (readRecord(dir, pid)?.liveness === "dead") removeFile(path.join(folder, pid));
    writePrivateFile(path.join(folder, String(process.ppid)), `${currentProcess()}\n${sessionId}`);
  } catch {
    // A server can read a list without write access to the data folder.
  }
}

/** The session id of the running MCP server of the Claude Code process with this pid. */
export function findServerSession(dir: string, pid = ""): string | undefined {
  const record = /^\d+$/.test(pid) ? readRecord(dir, pid) : undefined;
  return record?.liveness === "alive" ? record.sessionId : undefined;
}

function readRecord(dir: string, pid: string): { liveness: string; sessionId: string } | undefined {
  const [server, sessionId] = readIfPossible(path.join(dir, folderName, pid))?.split("\n") ?? [];
  return server && sessionId ? { liveness: livenessOf(server), sessionId } : undefined;
}
