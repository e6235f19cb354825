// Runs the macOS code with stand-ins for its programs. A sandbox refuses to start ps, and
// sysctl starts but is refused the boot id.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ProcessTable } from "../src/process-table.js";
import { createMacosSystem } from "../src/system.js";

function writeProgram(name, script, mode = 0o755) {
  const folder = mkdtempSync(path.join(tmpdir(), "tasks-macos-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(path.join(folder, name), `#!/bin/sh\n${script}\n`, { mode });
  return path.join(folder, name);
}

function createIoreg(machine) {
  const uuid = `11111111-2222-3333-4444-${machine.repeat(12)}`;
  return writeProgram("ioreg", `echo '    "IOPlatformUUID" = "${uuid}"'`);
}

function createTables() {
  const sysctl = writeProgram("sysctl", "echo 0A1B2C3D-0000-4000-8000-000000000000");
  const deniedSysctl = writeProgram("denied-sysctl", "echo Operation not permitted >&2; exit 1");
  const deniedPs = writeProgram("denied-ps", "", 0o644);
  const create = (ps, boot, ioreg = deniedPs) =>
    new ProcessTable(createMacosSystem(ps, boot, ioreg));
  return {
    outside: create("/bin/ps", sysctl, createIoreg("A")),
    "with no ps": create(deniedPs, sysctl),
    "with no boot id": create("/bin/ps", deniedSysctl),
    "with neither": create(deniedPs, deniedSysctl),
  };
}

test("inside and outside a sandbox, a process is dead only once it has exited", async () => {
  const tables = createTables();
  const child = spawn("sleep", ["60"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const ids = Object.values(tables).map((table) => table.identify(child.pid));
  const checkAll = () => Object.values(tables).flatMap((table) => ids.map((id) => table.check(id)));
  expect(checkAll()).toEqual(["alive", ...Array(15).fill("unconfirmed")]);
  child.kill("SIGKILL");
  await once(child, "exit");
  expect(checkAll()).toEqual(Array(16).fill("dead"));
});

test("a sandbox takes no process on another machine or in a container for dead", () => {
  const table = createTables()["with neither"];
  const host = table.self.split("@")[1];
  for (const id of ["4194000.1.0.ffffffff@elsewhere", `4194000.1.abc.ffffffff@${host}`]) {
    expect(table.check(id)).toBe("unknown");
  }
  expect(table.check(table.self)).toBe("alive");
});

test("a Mac is known by its hardware, whatever the network calls it", () => {
  const boot = (bootId, machine, name) => {
    const sysctl = writeProgram("sysctl", `echo ${bootId}`);
    return new ProcessTable(createMacosSystem("/bin/ps", sysctl, createIoreg(machine)), name);
  };
  const [atHome, atWork] = [boot("00000001", "A", "home"), boot("00000002", "A", "work")];
  const namesake = boot("00000003", "B", "home");
  expect([atWork.check(atHome.self), namesake.check(atHome.self)]).toEqual(["dead", "unknown"]);
  expect([atWork, namesake].map((mac) => mac.isThisMachine(atHome.machineId))).toEqual([
    true,
    false,
  ]);
  // Earlier versions stored the host name alone.
  expect([atWork.check("1.1.0.00000001@work"), atWork.isThisMachine("work")]).toEqual([
    "dead",
    true,
  ]);
});
