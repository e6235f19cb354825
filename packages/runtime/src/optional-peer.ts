import { systemCodeOf } from "./errors.js";

/** Awaits the import of a package that users install only if they need it. */
export async function optionalPeer<Module>(
  name: string,
  loading: Promise<Module>,
): Promise<Module> {
  try {
    return await loading;
  } catch (error) {
    if (systemCodeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Error(`This type of run needs another package: npm install ${name}`, {
      cause: error,
    });
  }
}
