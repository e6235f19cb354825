/** An error's message followed by its causes. `fetch` puts the useful part in the cause. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const message = error.message || getErrorCode(error) || error.name;
  if (error.cause === undefined) return message;
  const cause = describeError(error.cause);
  return message.includes(cause) ? message : `${message}: ${cause}`;
}

export function getErrorCode(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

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
