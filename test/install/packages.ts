import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Every package that is published. */
export const packages = ["packages", "apps"].flatMap((group) =>
  readdirSync(path.join(root, group)).map((shortName) => {
    const folder = path.join(root, group, shortName);
    const { name, version } = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
    return { name, version, folder, tarball: `tasks-${shortName}-${version}.tgz` };
  }),
);

/** A program among the development dependencies of the workspace in `folder`. */
export function tool(name: string, folder = root): string {
  return path.join(folder, "node_modules", ".bin", name);
}
