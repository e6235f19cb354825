import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import * as z from "zod/mini";
import { GitHubError } from "./errors.js";
import { findFailure, parseJson } from "./failure.js";
import { type GhOptions, type Reply, type Request, send } from "./gh.js";

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  sleep(milliseconds: number): Promise<void>;
}

export interface ClientOptions extends GhOptions {
  /** The share of the hourly quota that is left to the user's other tools. Default 0. */
  reserve?: number;
  clock?: Clock;
}

const pageSize = 100;
const maxCachedReplies = 1000;
/** GitHub asks for this gap between writes, and for this wait after a refusal that names no time. */
const writeGapMs = 1000;
const firstPauseMs = 60_000;
const maxPauseMs = 60 * 60_000;

export const pageFields = "pageInfo { hasNextPage endCursor }";

export const pageInfoSchema = z.object({
  hasNextPage: z.boolean(),
  endCursor: z.nullable(z.string()),
});

/** Sends one request at a time, repeats reads conditionally, and sends nothing while a limit lasts. */
export class Client {
  readonly clock: Clock;
  readonly #options: ClientOptions;
  readonly #serial = pLimit(1);
  /** By path, least recently used first. */
  readonly #cache = new Map<string, Reply>();
  #pause: GitHubError | undefined;
  #refusals = 0;
  #wroteAt = -Infinity;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.clock = options.clock ?? { now: Date.now, sleep: delay };
  }

  /** A reply that has not changed costs no quota. */
  async get<Value>(schema: z.ZodMiniType<Value>, path: string): Promise<Value> {
    const cached = this.#cache.get(path);
    const fresh = await this.#send({ method: "GET", path, etag: cached?.headers.get("etag") });
    const reply = fresh.status === 304 && cached ? cached : fresh;
    const value = parse(schema, reply, path);
    this.#cache.delete(path);
    this.#cache.set(path, reply);
    if (this.#cache.size > maxCachedReplies) this.#cache.delete([...this.#cache.keys()][0] ?? "");
    return value;
  }

  async getText(path: string): Promise<string> {
    return (await this.#send({ method: "GET", path, isText: true })).body;
  }

  /** Every page of a list, or those up to one that `isEnough`. `key` names the list in a reply that is an object. */
  async list<Item>(
    item: z.ZodMiniType<Item>,
    path: string,
    { query, key, isEnough }: ListOptions<Item> = {},
  ): Promise<Item[]> {
    const unwrap = z.transform((value: unknown) => (key ? Object(value)[key] : value));
    const items: Item[] = [];
    // An unchanged page says nothing of a page after it, so a full one is never taken as the last.
    for (let page = 1; ; page++) {
      const search = new URLSearchParams({ ...query, per_page: `${pageSize}`, page: `${page}` });
      const found = await this.get(z.pipe(unwrap, z.array(item)), `${path}?${search}`);
      items.push(...found);
      if (found.length < pageSize || isEnough?.(found)) return items;
    }
  }

  async write<Value>(
    schema: z.ZodMiniType<Value>,
    method: string,
    path: string,
    body: object,
  ): Promise<Value> {
    return parse(schema, await this.#send({ method, path, body }, true), path);
  }

  /** Reads fields of a GraphQL node. */
  async getNode<Value>(
    schema: z.ZodMiniType<Value>,
    { id, type }: NodeRef,
    fields: string,
  ): Promise<Value> {
    const query = `query($id: ID!) { node(id: $id) { ... on ${type} { ${fields} } } }`;
    const reply = await this.#send({
      method: "POST",
      path: "graphql",
      body: { query, variables: { id } },
    });
    return parse(z.object({ data: z.object({ node: schema }) }), reply, "graphql").data.node;
  }

  /** Every page of one of a GraphQL node's lists. */
  async listNodes<Item>(
    item: z.ZodMiniType<Item>,
    node: NodeRef,
    { name, fields, filter = "" }: { name: string; fields: string; filter?: string },
  ): Promise<Item[]> {
    const schema = z.object({ page: z.object({ nodes: z.array(item), pageInfo: pageInfoSchema }) });
    const items: Item[] = [];
    for (let after: string | null = null; ; ) {
      const list: string = `${name}(first: ${pageSize}, after: ${JSON.stringify(after)} ${filter})`;
      const selection: string = `page: ${list} { nodes { ${fields} } ${pageFields} }`;
      const { page } = await this.getNode(schema, node, selection);
      items.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) return items;
      after = page.pageInfo.endCursor;
    }
  }

  #send(request: Request, isWrite = false): Promise<Reply> {
    const { clock } = this;
    return this.#serial(async () => {
      if (clock.now() < (this.#pause?.retryAt ?? 0)) throw this.#pause;
      if (isWrite) await clock.sleep(Math.max(0, this.#wroteAt + writeGapMs - clock.now()));
      const reply = await send(request, this.#options);
      if (isWrite) this.#wroteAt = clock.now();
      const failure = findFailure(request, reply);
      this.#pause = this.#findPause(reply, failure);
      if (failure) throw failure.code === "rate_limited" ? this.#pause : failure;
      return reply;
    });
  }

  #findPause({ headers }: Reply, failure?: GitHubError): GitHubError | undefined {
    const [retryAfter, limit, remaining, reset] = [
      "retry-after",
      "x-ratelimit-limit",
      "x-ratelimit-remaining",
      "x-ratelimit-reset",
    ].map((name) => Number(headers.get(name))) as [number, number, number, number];
    const now = this.clock.now();
    const pause = (cause: string, retryAt: number): GitHubError =>
      new GitHubError(
        "rate_limited",
        `${cause} The next request is at ${new Date(retryAt).toISOString()}.`,
        retryAt,
      );
    if (failure?.code !== "rate_limited") {
      this.#refusals = 0;
      return remaining < limit * (this.#options.reserve ?? 0)
        ? pause("The rest of the GitHub quota is left to your other tools.", reset * 1000)
        : undefined;
    }
    const backoffMs = Math.min(firstPauseMs * 2 ** this.#refusals++, maxPauseMs);
    if (retryAfter >= 0) return pause(failure.message, now + retryAfter * 1000);
    const isSpent = remaining === 0 && reset * 1000 > now;
    return pause(failure.message, isSpent ? reset * 1000 : now + backoffMs);
  }
}

interface ListOptions<Item> {
  query?: Record<string, string>;
  key?: string;
  isEnough?(page: Item[]): boolean;
}

export interface NodeRef {
  id: string;
  type: "Issue" | "PullRequest" | "PullRequestReviewThread";
}

function parse<Value>(schema: z.ZodMiniType<Value>, { body }: Reply, path: string): Value {
  const result = z.safeParse(schema, parseJson(body));
  if (result.success) return result.data;
  throw new GitHubError("unavailable", `The reply for ${path.split("?")[0]} is not GitHub's.`);
}
