import { randomUUID } from "node:crypto";
import { type OpenOptions, openTaskList, type TaskList } from "@tasks/core";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { afterAll, beforeAll, beforeEach, onTestFinished } from "vitest";
import { openPostgresStore, type PostgresStoreOptions } from "../src/index.js";

type Join = (
  agent: string,
  options?: Partial<PostgresStoreOptions>,
  listOptions?: OpenOptions,
) => Promise<TaskList>;

/** Gives a test file a server of its own, and each of its tests a new list. */
export function useServer(settings?: Record<string, string>) {
  const fixture = {
    server: undefined as unknown as PostgresServer,
    list: "",
    join: undefined as unknown as Join,
  };
  beforeAll(async () => {
    if (!missingPostgres()) fixture.server = await PostgresServer.create(settings);
  });
  beforeEach((context) => {
    skipIfMissing(context, missingPostgres());
    fixture.list = randomUUID();
  });
  afterAll(() => fixture.server?.remove());

  fixture.join = async (agent, options, listOptions) => {
    const store = () =>
      openPostgresStore({ url: fixture.server.url(), list: fixture.list, ...options });
    const list = await openTaskList({ store, agent, list: fixture.list, ...listOptions });
    onTestFinished(() => list.close());
    return list;
  };
  return fixture;
}
