import { testStore } from "@tasks/core/testing";
import { openPostgresStore } from "../src/index.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });

testStore("the PostgreSQL store", {
  open: (list) => openPostgresStore({ url: fixture.server.url(), list }),
});
