import type { ResourceSource } from "./source.js";

/** The resources that a client watches. Each is watched once, however many requests name it. */
export class Subscriptions {
  readonly #sources: readonly ResourceSource[];
  readonly #notify: (uri: string) => void;
  readonly #urisByKey = new Map<unknown, readonly string[]>();
  readonly #watches = new Map<string, Promise<((() => void) | undefined)[]>>();

  constructor(sources: readonly ResourceSource[], notify: (uri: string) => void) {
    this.#sources = sources;
    this.#notify = notify;
  }

  /** Watches the URIs until `key` is removed. No change after this resolves is missed. */
  async add(key: unknown, uris: readonly string[]): Promise<void> {
    this.#urisByKey.set(key, uris);
    for (const uri of uris) {
      if (this.#watches.has(uri)) continue;
      const started = this.#sources.map((source) =>
        source.watch(uri, () => this.#notify(uri)).catch(() => undefined),
      );
      this.#watches.set(uri, Promise.all(started));
    }
    await Promise.all(uris.map((uri) => this.#watches.get(uri)));
  }

  remove(key: unknown): void {
    if (this.#urisByKey.delete(key)) this.#stopUnwanted();
  }

  clear(): void {
    this.#urisByKey.clear();
    this.#stopUnwanted();
  }

  #stopUnwanted(): void {
    const wanted = new Set([...this.#urisByKey.values()].flat());
    for (const [uri, watch] of this.#watches) {
      if (wanted.has(uri)) continue;
      this.#watches.delete(uri);
      void watch.then((stops) => {
        for (const stop of stops) stop?.();
      });
    }
  }
}
