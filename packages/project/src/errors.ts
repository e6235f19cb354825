/** The codes are stable; the messages are not. */
export type ProjectErrorCode = "invalid_config" | "storage_failed";

/** Every error that this package throws on purpose. Match on `code`. */
export class ProjectError extends Error {
  override readonly name = "ProjectError";

  constructor(
    readonly code: ProjectErrorCode,
    message: string,
  ) {
    super(message);
  }
}
