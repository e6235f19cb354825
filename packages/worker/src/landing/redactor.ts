import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import type { TaskList } from "@tasks/core";
import { redactSecrets } from "../guard/secrets.js";
import { getWorkspacesFolder } from "./workplace.js";

/** Removes secrets and this machine's paths from text that may be published. */
export type Redactor = (text: string) => Promise<string>;

/** `root` is the top folder of the checkout. */
export function createRedactor({ settings }: TaskList, root: string): Redactor {
  // Innermost first, each with what stands for it.
  const folders: [RegExp, string][] = [
    [matchFolder(getWorkspacesFolder(settings.runsFolder), "/[\\w-]+"), "."],
  ];
  // A container's `/app` tells nothing of the machine, and in a text it may well be a route.
  if (root.lastIndexOf("/") > 0) folders.push([matchFolder(root), "."]);
  folders.push([matchFolder(settings.dir), "~/.tasks"]);
  if (homedir().length > 1) folders.push([matchFolder(homedir()), "~"]);
  return async (text) => {
    let clean = await redactSecrets(text);
    for (const [folder, name] of folders)
      clean = clean.replace(folder, (_, slash = "") => (slash && name === "." ? "" : name + slash));
    return clean;
  };
}

function matchFolder(folder: string, rest = ""): RegExp {
  // A process knows its working folder by the real path.
  const names = [folder, existsSync(folder) ? realpathSync(folder) : folder];
  const escaped = names.map((name) => name.replace(/[^\w/]/g, "\\$&")).join("|");
  return new RegExp(`(?<![\\w.-])(?:${escaped})${rest}(?![\\w-])(/(?=[\\w.]))?`, "g");
}
