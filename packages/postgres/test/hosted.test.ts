import { beforeAll, expect, test } from "vitest";
import { listNamesIn } from "../src/index.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });
let certificate = "";

beforeAll(async () => {
  if (fixture.server) certificate = await fixture.server.enableTls();
});

test.for([
  ["no parameters", "", "t"],
  ["TLS turned off", "sslmode=disable", "f"],
  ["Supabase's", "sslmode=require&pgbouncer=true&supa=base-pooler.x&connection_limit=1", "t"],
  ["Neon's", "sslmode=require&channel_binding=require", "t"],
  ["Prisma's", "schema=public&pool_timeout=10", "t"],
  [
    "libpq's",
    "keepalives=1&keepalives_idle=30&gssencmode=disable&options=-c%20work_mem%3D8MB",
    "t",
  ],
  ["node-postgres's", "sslmode=no-verify", "t"],
])("a URL with %s connects, using TLS unless told not to", async ([, parameters, usesTls]) => {
  const url = `${fixture.server.url()}?application_name=${fixture.list}&${parameters}`;
  await (await fixture.join("alice", { url })).create({ subject: "Hosted" });
  expect(
    fixture.server.sql(`select ssl from pg_stat_ssl join pg_stat_activity using (pid)
      where application_name = '${fixture.list}'`),
  ).toBe(usesTls);
});

test("verify-full checks the certificate, and a misspelled parameter is not ignored", async () => {
  const url = fixture.server.url().replace("127.0.0.1", "localhost");
  await expect(listNamesIn(`${url}?sslmode=verify-full`)).rejects.toThrow("certificate");
  await expect(listNamesIn(`${url}?sslmod=verify-full`)).rejects.toThrow("sslmod");
  const trusting = `${url}?sslmode=verify-full&sslrootcert=${certificate}`;
  await expect(listNamesIn(trusting)).resolves.toBeInstanceOf(Array);
});
