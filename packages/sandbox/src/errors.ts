/** No sandbox can be made on this machine as it is. */
export class SandboxError extends Error {
  override readonly name: string = "SandboxError";
  readonly code = "sandbox_unavailable";
  /** What a person can do about it on this system. The message ends with it. */
  readonly fix: string;

  constructor(problem: string, fix: string) {
    super(`The sandbox cannot start: ${problem}\n${fix}`);
    this.fix = fix;
  }
}
