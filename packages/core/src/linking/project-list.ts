import path from "node:path";
import { toStorageError } from "../file-store/disk.js";
import { listNameOf, projectOf } from "../settings/project.js";
import type { Settings } from "../settings/settings.js";
import { linkFolder } from "./folder-link.js";

/** Makes a named list the one that a project opens by default. The project's own tasks move to it. */
export async function useListForProject(
  { dir, list, folder, agent }: Settings,
  { cwd = ".", onWarning = () => {} }: { cwd?: string; onWarning?: (message: string) => void } = {},
): Promise<void> {
  const own = path.join(dir, listNameOf(projectOf(cwd)));
  if (own === folder) return;
  await linkFolder({ path: own, target: list }, { folder, agent, warn: onWarning }).catch((error) =>
    Promise.reject(toStorageError(error, folder)),
  );
}
