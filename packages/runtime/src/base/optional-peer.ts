import { getErrorCode } from "../errors.js";

/** Awaits the import of an optional peer dependency, and names the package if it is missing. */
export async function importOptionalPeer<Module>(
  name: string,
  loading: Promise<Module>,
): Promise<Module> {
  try {
    return await loading;
  } catch (error) {
    if (getErrorCode(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Error(`This type of run needs another package: npm install ${name}`, {
      cause: error,
    });
  }
}
