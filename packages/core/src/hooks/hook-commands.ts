import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { TaskError } from "../errors.js";
import { readText, replaceFile } from "../file-store/disk.js";
import { Layout } from "../file-store/layout.js";
import { withListLock } from "../file-store/locks/with-list-lock.js";
import * as field from "../model/fields.js";

export const hookEvents = ["TaskCreated", "TaskCompleted"] as const;
export type HookEvent = (typeof hookEvents)[number];

const hookCommand = z.strictObject({
  event: z.enum(hookEvents, `must be ${hookEvents.join(" or ")}`),
  /** Run by the shell, with the event as JSON on stdin. */
  command: field.nonBlankText,
  timeoutMs: z.optional(field.milliseconds.check(z.positive("must be more than 0"))),
});
export type HookCommand = z.output<typeof hookCommand>;

/** A list's hook commands. They are kept in its local folder, whatever store holds its tasks. */
export class HookCommands {
  readonly #layout: Layout;

  constructor(folder: string) {
    this.#layout = new Layout(folder);
  }

  list(): HookCommand[] {
    const file = this.#layout.hooks;
    if (!existsSync(file)) return [];
    try {
      return field.parse(
        field.listOf(hookCommand),
        JSON.parse(readText(file)?.trim() || "[]"),
        "hooks",
      );
    } catch (cause) {
      const message = `The hooks in ${file} cannot be read: ${(cause as Error).message}`;
      throw new TaskError("storage_failed", message, { cause });
    }
  }

  /** Adding the same command for the same event again replaces it. */
  async add(hook: HookCommand): Promise<void> {
    const added = field.parse(hookCommand, hook, "hook");
    await this.#rewrite((hooks) => [...hooks.filter((each) => !matches(each, added)), added]);
  }

  /** Removes the hooks that match every field given, and returns them. */
  async remove(
    pattern: Partial<Pick<HookCommand, "event" | "command">> = {},
  ): Promise<HookCommand[]> {
    const removed = this.list().filter((hook) => matches(hook, pattern));
    if (removed.length > 0)
      await this.#rewrite((hooks) => hooks.filter((hook) => !matches(hook, pattern)));
    return removed;
  }

  async #rewrite(change: (hooks: HookCommand[]) => HookCommand[]): Promise<void> {
    const layout = this.#layout;
    await withListLock(layout, () =>
      replaceFile(
        layout.hooks,
        `${JSON.stringify(change(this.list()), null, 2)}\n`,
        layout.staging,
      ),
    );
  }
}

function matches(hook: HookCommand, { event, command }: Partial<HookCommand>): boolean {
  return (event ?? hook.event) === hook.event && (command ?? hook.command) === hook.command;
}
