import path from "node:path";
import { toStorageError } from "../file-store/disk.js";
import { projectOf } from "../settings/project.js";
import { findProjectList, recordAdoption } from "../settings/project-identity.js";
import type { Settings } from "../settings/settings.js";
import { linkFolder } from "./folder-link.js";

/** Makes a named list the one that a project opens by default. The project's own tasks move to it. */
export async function useListForProject(
  { dir, list, folder, agent }: Settings,
  { cwd = ".", onWarning = () => {} }: { cwd?: string; onWarning?: (message: string) => void } = {},
): Promise<void> {
  const project = projectOf(cwd);
  const own = path.join(dir, findProjectList(dir, project));
  if (own === folder) return;
  try {
    await linkFolder({ path: own, target: list }, { folder, agent, warn: onWarning });
    recordAdoption(dir, project, list);
  } catch (error) {
    throw toStorageError(error, folder);
  }
}
