import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import { program } from "./program.js";

function gitIn(cwd: string) {
  const identity = ["-c", "user.name=Tester", "-c", "user.email=t@example.com"];
  return (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** A bare repository with one commit on main. */
export function createRemote() {
  const [folder, seed] = [scratchFolder(), scratchFolder()];
  const git = gitIn(folder);
  git("init", "--bare", "--initial-branch=main");
  writeFileSync(path.join(seed, "shared.txt"), "start\n");
  for (const step of ["init", "add .", "commit -m Start", `push ${folder} HEAD:refs/heads/main`])
    gitIn(seed)(...step.split(" "));

  return {
    folder,
    git,
    listBranches: () => git("branch", "--format=%(refname:short)").split("\n"),

    /** The program with a home and a clone of its own. */
    addMachine(env: NodeJS.ProcessEnv = {}) {
      const machine = program({ env });
      const git = gitIn(machine.cwd);
      git("clone", "--no-local", folder, ".");
      return { ...machine, git };
    },

    /** Serves the repository on loopback, as `git://127.0.0.1:PORT/`. Returns the port. */
    async serve() {
      const daemon = ["daemon", "--inetd", "--export-all", "--enable=receive-pack"];
      const server = createServer({ pauseOnConnect: true }, (socket) => {
        spawn("git", [...daemon, `--base-path=${folder}`], { stdio: [socket, socket, "ignore"] });
        socket.destroy();
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void server.close());
      return (server.address() as AddressInfo).port;
    },
  };
}
