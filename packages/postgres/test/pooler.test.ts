import { testStore } from "@tasks/core/testing";
import { missingPgBouncer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { beforeAll, beforeEach } from "vitest";
import { openPostgresStore } from "../src/index.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });
let url = "";

beforeAll(async () => {
  if (!missingPgBouncer()) url = fixture.server.url("postgres", await fixture.server.startPooler());
});
beforeEach((context) => skipIfMissing(context, missingPgBouncer()));

testStore("the PostgreSQL store behind PgBouncer in transaction mode", {
  open: (list) => openPostgresStore({ url, list }),
});
