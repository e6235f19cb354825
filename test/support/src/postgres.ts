import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "./requirements.js";

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
const debianFolder = "/usr/lib/postgresql";

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

function programFolder(): string | undefined {
  const versions = existsSync(debianFolder) ? readdirSync(debianFolder) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a));
  const server =
    findProgram("postgres") ??
    findProgram(
      "postgres",
      newestFirst.map((version) => path.join(debianFolder, version, "bin")),
    );
  return server && path.dirname(realpathSync(server));
}

/** Why no server can be started here, for `skipIfMissing`. */
export function missingPostgres(): string | undefined {
  return programFolder() ? undefined : "PostgreSQL's server programs are not installed";
}

function findPgBouncer(): string | undefined {
  return findProgram("pgbouncer") ?? findProgram("pgbouncer", ["/usr/sbin"]);
}

/** Why no pooler can be started here, for `skipIfMissing`. */
export function missingPgBouncer(): string | undefined {
  return findPgBouncer() ? missingPostgres() : "PgBouncer is not installed";
}

/** A PostgreSQL server of the caller's own, on loopback, in a temporary folder. */
export class PostgresServer {
  static readonly password = "correct-horse-battery";

  readonly port: number;
  readonly #folder: string;
  readonly #settings: Record<string, string>;
  #process?: ChildProcess;
  #pooler?: ChildProcess;
  #databases = 0;

  private constructor(port: number, settings: Record<string, string>) {
    this.port = port;
    this.#settings = settings;
    this.#folder = mkdtempSync(path.join(tmpdir(), "tasks-postgres-"));
  }

  /** `settings` are the server's own, such as `max_connections`. */
  static async create(settings: Record<string, string> = {}): Promise<PostgresServer> {
    const server = new PostgresServer(await freePort(), settings);
    const folder = server.#folder;
    if (user) chownSync(folder, user.uid, user.gid);
    server.#write("password", PostgresServer.password);
    const options = ["--username=tasks", "--pwfile=password", "--auth=scram-sha-256"];
    server.#run("initdb", [...options, "--encoding=UTF8", "--locale=C", "--no-sync", "data"]);
    process.once("exit", server.#quit);
    await server.start();
    return server;
  }

  url(database = "postgres", port = this.port): string {
    return `postgres://tasks:${PostgresServer.password}@127.0.0.1:${port}/${database}`;
  }

  /** Runs SQL through psql, and returns what it prints. */
  sql(text: string, database = "postgres"): string {
    return this.#run("psql", [
      "-XqAt",
      "-v",
      "ON_ERROR_STOP=1",
      "-c",
      text,
      this.url(database),
    ]).trim();
  }

  /** Returns the name of a new, empty database. */
  createDatabase(): string {
    const name = `test_${++this.#databases}`;
    this.sql(`create database ${name}`);
    return name;
  }

  /** Resolves once the server takes connections, which after a kill is when it has recovered. */
  async start(): Promise<void> {
    const settings = {
      port: this.port,
      listen_addresses: "127.0.0.1",
      unix_socket_directories: "",
      ...this.#settings,
    };
    const options = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    const server = spawn(this.#program("postgres"), ["-D", "data", ...options], {
      ...this.#spawnOptions(),
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process = server;
    await waitForLog(server, "ready to accept connections");
  }

  /** Starts PgBouncer in transaction mode, with fewer server connections than clients. Returns its port. */
  async startPooler(): Promise<number> {
    const port = await freePort();
    const config = [
      "[databases]",
      `* = host=127.0.0.1 port=${this.port}`,
      "[pgbouncer]",
      "listen_addr = 127.0.0.1",
      `listen_port = ${port}`,
      "unix_socket_dir =",
      "auth_type = scram-sha-256",
      "auth_file = pooler-users",
      "pool_mode = transaction",
      "default_pool_size = 3",
      "server_round_robin = 1",
    ];
    this.#write("pooler.ini", config.join("\n"));
    this.#write("pooler-users", `"tasks" "${PostgresServer.password}"\n`);
    this.#pooler = spawn(findPgBouncer() ?? "pgbouncer", ["pooler.ini"], {
      ...this.#spawnOptions(),
      stdio: ["ignore", "ignore", "pipe"],
    });
    await waitForLog(this.#pooler, "process up");
    return port;
  }

  /** Restarts the server with a self-signed certificate for localhost. Returns the certificate's path. */
  async enableTls(): Promise<string> {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
    const files = ["-keyout", "data/server.key", "-out", "data/server.crt"];
    execFileSync(
      findProgram("openssl") ?? "openssl",
      ["req", "-x509", "-subj", "/CN=localhost", ...key, ...files],
      {
        ...this.#spawnOptions(),
        stdio: "pipe",
      },
    );
    this.#settings.ssl = "on";
    await this.stop();
    await this.start();
    return path.join(this.#folder, "data/server.crt");
  }

  /** Restarts the server so that this database accepts only connections over TLS. */
  async requireTlsFor(database: string): Promise<void> {
    const rules = [`hostnossl ${database} all all reject`, "host all all all scram-sha-256"];
    this.#write("data/pg_hba.conf", rules.join("\n"));
    await this.stop();
    await this.start();
  }

  /** Whether psql connects to the URL with these variables. */
  acceptsPsql(url: string, env: Record<string, string>): boolean {
    return spawnSync(this.#program("psql"), ["-Xwc", "select", url], { env }).status === 0;
  }

  /** A clean shutdown. */
  stop(): Promise<void> {
    return this.#end("SIGINT");
  }

  /** A crash: every process of the server gets SIGKILL. */
  async kill(): Promise<void> {
    const pid = this.#process?.pid;
    // Stopped first, so that it starts no more children and reaps none whose id could be reused.
    if (pid === undefined || !this.#process?.kill("SIGSTOP")) return;
    const children = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
      .split("\n")
      .map((line) => line.trim().split(/\s+/).map(Number))
      .flatMap(([child, parent]) => (parent === pid && child ? child : []));
    for (const child of children) process.kill(child, "SIGKILL");
    await this.#end("SIGKILL");
    // A new server refuses to start while a process of the old one has its shared memory.
    while (children.some(isRunning)) await sleep(10);
  }

  async remove(): Promise<void> {
    this.#pooler?.kill("SIGKILL");
    await this.#end("SIGQUIT");
    process.off("exit", this.#quit);
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  readonly #quit = (): void => {
    this.#pooler?.kill("SIGKILL");
    this.#process?.kill("SIGQUIT");
  };

  #write(name: string, text: string): void {
    writeFileSync(path.join(this.#folder, name), text, { mode: 0o644 });
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    const server = this.#process;
    this.#process = undefined;
    if (server?.kill(signal)) await once(server, "exit");
  }

  #run(program: string, args: string[]): string {
    return execFileSync(this.#program(program), args, {
      ...this.#spawnOptions(),
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  #program(name: string): string {
    const folder = programFolder();
    if (!folder) throw new Error(missingPostgres());
    return path.join(folder, name);
  }

  #spawnOptions(): { cwd: string; env: NodeJS.ProcessEnv; uid?: number; gid?: number } {
    return { cwd: this.#folder, env: { HOME: this.#folder, LC_ALL: "C" }, ...user };
  }
}

function waitForLog(server: ChildProcess, text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let log = "";
    server.stderr?.on("data", (chunk) => {
      log = log.slice(-4000) + chunk;
      if (log.includes(text)) resolve();
    });
    server.once("error", reject);
    server.once("exit", () => reject(new Error(`${server.spawnfile} did not start:\n${log}`)));
  });
}

function isRunning(pid: number): boolean {
  const { stdout } = spawnSync("ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" });
  return /^\s*[^Z\s]/.test(stdout);
}

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}
