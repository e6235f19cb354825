import { spawnSync } from "node:child_process";

const insideVariable = "TASKS_BENCH_HAS_OWN_NETWORK";

/**
 * Runs this program again in a network namespace with only loopback, then exits. Inside that
 * namespace it does nothing. One namespace for the whole run keeps its cost out of the peers' times.
 */
export function rerunInNetworkNamespace() {
  if (process.env[insideVariable]) return;
  // Root needs no user namespace, and inside one it could not run Postgres as another user.
  const asUser = process.getuid() === 0 ? [] : ["--map-current-user", "--keep-caps"];
  const script = 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"';
  const { status, error } = spawnSync(
    "unshare",
    ["--net", ...asUser, "sh", "-c", script, "sh", ...process.argv],
    { stdio: "inherit", env: { ...process.env, [insideVariable]: "1" } },
  );
  if (error) console.error(`The peers run only in a network namespace: ${error.message}`);
  process.exit(status ?? 1);
}
