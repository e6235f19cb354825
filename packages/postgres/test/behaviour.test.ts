import { testStore } from "@tasks/core/testing";
import { openPostgresStore } from "../src/index.js";
import { useServer } from "./server.js";

const fixture = useServer();

testStore("the PostgreSQL store", {
  open: (list) => openPostgresStore({ url: fixture.server.url(), list }),
});
