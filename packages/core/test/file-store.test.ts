import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import path from "node:path";
import { identifyProcess } from "@tasks/process";
import { createFileStore } from "../src/index.js";
import { testStore } from "../src/testing/index.js";

testStore("the file store", {
  open: (list) => createFileStore({ folder: path.join(homedir(), list) }),
  async goneHolder() {
    const child = spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"]);
    const id = identifyProcess(child.pid);
    child.kill("SIGKILL");
    await once(child, "exit");
    return id;
  },
});
