import { randomUUID } from "node:crypto";
import { type OpenOptions, openTaskList } from "@tasks/core";
import { startProxy } from "@tasks/test-support/faulty-proxy";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import postgres from "postgres";
import { afterAll, beforeAll, beforeEach, onTestFinished } from "vitest";
import { openPostgresStore, type PostgresStoreOptions } from "../src/index.js";

/** Gives a test file a server of its own, and each of its tests a new list. */
export class Fixture {
  server!: PostgresServer;
  list = "";

  constructor(settings?: Record<string, string>) {
    beforeAll(async () => {
      if (!missingPostgres()) this.server = await PostgresServer.create(settings);
    });
    beforeEach((context) => {
      skipIfMissing(context, missingPostgres());
      this.list = randomUUID();
    });
    afterAll(() => this.server?.remove());
  }

  /** A handle on the test's list, over a connection of its own. */
  async join(agent: string, options?: Partial<PostgresStoreOptions>, listOptions?: OpenOptions) {
    const store = () => openPostgresStore({ url: this.server.url(), list: this.list, ...options });
    const list = await openTaskList({ store, agent, list: this.list, ...listOptions });
    onTestFinished(() => list.close());
    return list;
  }

  /** A plain connection, to hold locks or look at the tables. */
  connect() {
    const sql = postgres(this.server.url(), { max: 1 });
    onTestFinished(() => sql.end());
    return sql;
  }

  async joinThroughProxy(agent: string, options?: Partial<PostgresStoreOptions>) {
    const proxy = await startProxy(this.server.port);
    const url = this.server.url("postgres", proxy.port);
    return { proxy, list: await this.join(agent, { url, ...options }) };
  }
}
