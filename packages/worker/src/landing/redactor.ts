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
    [matchFolder(root), "."],
    [matchFolder(settings.dir), "~/.tasks"],
  ];
  if (homedir().length > 1) folders.push([matchFolder(homedir()), "~"]);
  return async (text) => {
    let clean = await redactSecrets(text);
    for (const [folder, name] of folders)
      clean = clean.replace(folder, (_, slash = "") => (slash && name === "." ? "" : name + slash));
    return clean;
  };
}

function matchFolder(folder: string, rest = ""): RegExp {
  const escaped = folder.replace(/[^\w/]/g, "\\$&");
  return new RegExp(`(?<![\\w.-])${escaped}${rest}(?![\\w-])(/(?=[\\w.]))?`, "g");
}
