import path from "node:path";
import { SandboxError } from "../errors.js";
import { getStats, readText } from "../paths.js";
import type { Policy } from "../policy.js";
import { toBubblewrapArguments } from "./bubblewrap.js";
import { toSeatbeltArguments } from "./seatbelt.js";

/** Gives the program and arguments to put in front of a command. */
export type Launcher = (policy: Policy, cwd: string) => string[];

/** The launcher is found once, so that a command's own `PATH` cannot replace it. */
export function findLauncher(env: NodeJS.ProcessEnv): Launcher {
  if (process.platform === "darwin") {
    return (policy) => ["/usr/bin/sandbox-exec", ...toSeatbeltArguments(policy)];
  }
  if (process.platform !== "linux") {
    throw new SandboxError("There is no sandbox for this system.", "Use Linux, WSL 2 or macOS.");
  }
  const program = (env.PATH ?? "")
    .split(":")
    .filter((folder) => path.isAbsolute(folder) && !folder.includes("/node_modules/"))
    .map((folder) => path.join(folder, "bwrap"))
    .find(getStats);
  if (!program) throw new SandboxError("bubblewrap is not installed.", describeInstall(readText));
  return (policy, cwd) => [program, ...toBubblewrapArguments(policy, cwd)];
}

const installCommands: [RegExp, string][] = [
  [/debian|ubuntu/, "sudo apt install bubblewrap"],
  [/fedora|rhel/, "sudo dnf install bubblewrap"],
  [/arch/, "sudo pacman -S bubblewrap"],
  [/suse/, "sudo zypper install bubblewrap"],
  [/alpine/, "sudo apk add bubblewrap"],
];

export function describeInstall(read: typeof readText): string {
  const names =
    read("/etc/os-release")
      .match(/^ID(?:_LIKE)?=.*/gm)
      ?.join() ?? "";
  const [, command] = installCommands.find(([pattern]) => pattern.test(names)) ?? [];
  return command ? `Install it: ${command}` : "Install your system's bubblewrap package.";
}

/** What to do when the launcher is there and cannot start a sandbox. */
export function describeFix(
  platform: string,
  read: typeof readText,
  exists: (file: string) => unknown,
): string {
  if (platform === "darwin") return "Run it outside any other sandbox: on macOS they do not nest.";
  if (exists("/.dockerenv") || exists("/run/.containerenv")) {
    return "Start the container with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
  }
  const setting = (name: string): string => read(`/proc/sys/${name.replace(".", "/")}`).trim();
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    return "Allow bubblewrap in AppArmor: sudo sh -c 'apt install apparmor-profiles && cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict'";
  }
  const values = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000 };
  const [name, value] = Object.entries(values).find(([name]) => setting(name) === "0") ?? [];
  return name
    ? `Allow user namespaces: sudo sysctl ${name}=${value}`
    : "bubblewrap needs user namespaces. Run it outside any other sandbox, and on Windows use WSL 2.";
}
