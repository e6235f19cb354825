import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { rootCertificates } from "node:tls";
import { PostgresServer } from "@tasks/test-support/postgres";
import { scratchFolder } from "@tasks/test-support/scratch";
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { listNamesIn } from "../src/index.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });
let certificate = "";
let tlsOnly = "";

beforeAll(async () => {
  if (!fixture.server) return;
  tlsOnly = fixture.server.createDatabase();
  await fixture.server.requireTlsFor(tlsOnly);
  certificate = await fixture.server.enableTls();
});
afterEach(() => void vi.unstubAllEnvs());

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

/** Gives this process a root certificate, and returns the variables that do the same for psql. */
function trust(root: string, place: string): Record<string, string> {
  const HOME = scratchFolder();
  const file = path.join(HOME, place === "home" ? ".postgresql/root.crt" : "a b&c.crt");
  mkdirSync(path.dirname(file), { recursive: true });
  if (root !== "missing")
    writeFileSync(file, root === "right" ? readFileSync(certificate) : rootCertificates[0]);
  const env = place === "home" ? { HOME } : { HOME, PGSSLROOTCERT: file };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return env;
}

test.for([
  ["right", "home", ["", "allow", "require", "verify-ca", "verify-full"]],
  ["right", "variable", ["", "allow", "require", "verify-ca", "verify-full"]],
  ["wrong", "home", []],
  ["wrong", "variable", []],
  ["missing", "variable", ["", "allow", "require"]],
])("a %s root certificate (%s) is treated as psql treats it", async ([root, place, accepted]) => {
  const env = trust(root, place);
  const url = fixture.server.url(tlsOnly).replace("127.0.0.1", "localhost");
  for (const mode of ["", "disable", "allow", "require", "verify-ca", "verify-full"]) {
    const withMode = mode ? `${url}?sslmode=${mode}` : url;
    const ours = await listNamesIn(withMode).then(Boolean, () => false);
    const psql = fixture.server.acceptsPsql(withMode, env);
    const expected = accepted.includes(mode);
    expect({ mode, ours, psql }).toEqual({ mode, ours: expected, psql: expected });
  }
});

test("only verify-full and the system's authorities check the host name", async () => {
  trust("right", "home");
  const url = fixture.server.url();
  await expect(listNamesIn(`${url}?sslmode=verify-ca`)).resolves.toBeInstanceOf(Array);
  await expect(listNamesIn(`${url}?sslmode=verify-full`)).rejects.toThrow("certificate");
  vi.stubEnv("PGSSLROOTCERT", "system");
  await expect(listNamesIn(url)).rejects.toThrow("certificate");
});

test("a wrong root certificate never leads to a connection without TLS", async () => {
  trust("wrong", "home");
  await expect(listNamesIn(fixture.server.url())).rejects.toThrow("certificate");
});

test("by default, a server that offers no TLS is used though there is a root certificate", async () => {
  const plain = await PostgresServer.create();
  onTestFinished(() => plain.remove());
  trust("right", "home");
  await expect(listNamesIn(plain.url())).resolves.toEqual([]);
});
