import { spawnSync } from "node:child_process";

const isInside = "TASKS_BENCH_HAS_OWN_NETWORK";

/**
 * Runs this whole program again in a network namespace with only loopback, so that no peer pays for
 * entering one, and exits. In there, it does nothing.
 */
export function leaveTheNetwork() {
  if (process.env[isInside]) return;
  // Root needs no user namespace, and in one could not hand Postgres to another user.
  const asUser = process.getuid() === 0 ? [] : ["--map-current-user", "--keep-caps"];
  const script = 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"';
  const { status, error } = spawnSync(
    "unshare",
    ["--net", ...asUser, "sh", "-c", script, "sh", ...process.argv],
    { stdio: "inherit", env: { ...process.env, [isInside]: "1" } },
  );
  if (error) console.error(`The peers run only in a network namespace: ${error.message}`);
  process.exit(status ?? 1);
}
