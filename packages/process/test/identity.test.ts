import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { currentProcess, identifyProcess, livenessOf, pidOf } from "../src/index.js";

function withPart(index, value) {
  const [local, host] = currentProcess().split("@");
  return `${local.split(".").with(index, value).join(".")}@${host}`;
}

test("a process is alive until it exits, even while stopped", async () => {
  const child = spawn("sleep", ["60"]);
  const id = identifyProcess(child.pid);
  expect(pidOf(id)).toBe(child.pid);
  child.kill("SIGSTOP");
  expect(livenessOf(id)).toBe("alive");
  child.kill("SIGKILL");
  await once(child, "exit");
  expect(livenessOf(id)).toBe("dead");
  expect(identifyProcess(child.pid)).toBeUndefined();
});

test("a zombie is dead", async () => {
  const parent = spawn("sh", ["-c", "sleep 60 & echo $!; exec sleep 60"]);
  onTestFinished(() => void parent.kill("SIGKILL"));
  const pid = Number((await once(parent.stdout, "data"))[0]);
  const id = identifyProcess(pid);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => livenessOf(id)).toBe("dead");
});

test("an earlier process with the same pid is dead", () => {
  expect(livenessOf(withPart(1, "1"))).toBe("dead");
});

test("a process from before a reboot is dead", () => {
  expect(livenessOf(withPart(3, "00000000"))).toBe("dead");
});

test("a process on another machine or in another container is unknown", () => {
  expect(livenessOf(`${withPart(3, "00000000")}-elsewhere`)).toBe("unknown");
  expect(livenessOf(withPart(2, "other"))).toBe("unknown");
  expect(livenessOf("nonsense")).toBe("unknown");
});
