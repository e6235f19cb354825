import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { InstallCache } from "../src/index.js";

const sh = (cwd: string, script: string) =>
  execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" }).trim();

const standard =
  "mkdir -p deps/lib; echo clean >deps/lib/a.js; echo b >deps/b.js; ln -s b.js deps/link";

function setUp(maxBytes?: number) {
  const top = scratchFolder();
  const folder = path.join(top, "cache");
  const held = new Set<string>();
  const locks = {
    tryLock: (name: string) => !held.has(name) && Boolean(held.add(name)),
    unlock: (name: string) => void held.delete(name),
  };
  const installs: string[] = [];
  let count = 0;
  async function provide({
    key = "one",
    script = standard,
    outputs = ["deps"],
    isComplete = true,
  } = {}) {
    const root = path.join(top, `workspace${"x".repeat(count++)}`);
    mkdirSync(root);
    const install = async () => {
      installs.push(key);
      await new Promise(setImmediate);
      sh(root, script);
      return isComplete;
    };
    const copy = await new InstallCache({ folder, locks, maxBytes }).provide({
      key,
      root,
      outputs,
      install,
    });
    return { root, copy, sh: (script: string) => sh(root, script) };
  }
  const countCopies = () => Number(sh(top, "find . -name a.js | wc -l"));
  return { top, folder, locks, installs, provide, countCopies };
}

test("concurrent requests share one install, and each gets files of its own", async () => {
  const { provide, installs } = setUp();
  const [first, second, third] = await Promise.all([provide(), provide(), provide()]);
  first.sh("echo edited >>deps/lib/a.js");
  second.sh("echo edited >>deps/lib/a.js");
  for (const each of [third, await provide()]) expect(each.sh("cat deps/lib/a.js")).toBe("clean");
  expect(installs).toEqual(["one"]);
});

test("a released copy is used again without being copied", async () => {
  const { provide, countCopies } = setUp();
  const first = await provide();
  const identity = first.sh("ls -i deps/lib/a.js");
  first.sh("mkdir deps/.cache; echo old >deps/.cache/result");
  expect(await first.copy?.listEdits()).toEqual([]);
  first.copy?.release();
  const second = await provide();
  expect([second.sh("ls -i deps/lib/a.js"), second.sh("ls -A deps")]).toEqual([
    identity,
    "b.js\nlib\nlink",
  ]);
  expect(countCopies()).toBe(2);
});

test.for([
  ["cp -p deps/lib/a.js t; echo dirty >deps/lib/a.js; touch -r t deps/lib/a.js", "deps/lib/a.js"],
  ["rm deps/b.js", "deps/b.js"],
  ["chmod +x deps/b.js", "deps/b.js"],
  ["ln -sfn lib deps/link", "deps/link"],
  ["mv deps/lib deps/other", "deps/lib"],
  ["mv deps/lib lib; ln -s $PWD/lib deps/lib", "deps/lib"],
  ["rm deps/b.js; mkdir deps/b.js", "deps/b.js"],
  ["rm -r deps", "deps"],
  ["mv deps real; ln -s real deps", "deps"],
])("after `%s`, the edit is named and the next workspace does not see it", async ([edit, name]) => {
  const { provide, installs } = setUp();
  const describe = "cd deps; find . | sort; cat lib/a.js link; test ! -x b.js; test ! -L lib";
  const first = await provide();
  const expected = first.sh(describe);
  first.sh(edit as string);
  expect(await first.copy?.listEdits()).toEqual([name]);
  first.copy?.release();
  expect((await provide()).sh(describe)).toBe(expected);
  expect(installs).toHaveLength(1);
});

test("scripts and links that hold the workspace's path get each workspace's own", async () => {
  const { provide } = setUp();
  const script = `${standard}; printf '#!/bin/sh\necho %s' "$PWD" >deps/where; chmod +x deps/where
    ln -s "$PWD/deps/b.js" deps/absolute; echo "$PWD" >map; echo x >"deps/$(printf 'caf\\351')"`;
  const request = { script, outputs: ["deps", "map", "absent"] };
  const [first, second] = [await provide(request), await provide(request)];
  second.copy?.release();
  for (const { sh, root, copy } of [first, await provide(request)]) {
    expect(sh("deps/where; cat map; readlink deps/absolute; cat deps/caf*")).toBe(
      `${root}\n${root}\n${root}/deps/b.js\nx`,
    );
    expect(await copy?.listEdits()).toEqual([]);
  }
});

test("a failed install caches nothing, and the next request runs its own", async () => {
  const { provide, installs } = setUp();
  const [failed, next] = [provide({ script: "mkdir deps; exit 1" }), provide()];
  await expect(failed).rejects.toThrow();
  expect((await next).sh("cat deps/lib/a.js")).toBe("clean");
  expect(installs).toHaveLength(2);
});

test("a process that is killed while it stores an install leaves nothing that is used", async () => {
  const { top, folder, provide, installs, countCopies } = setUp();
  // The first output has been moved into the cache by the time the second is looked at.
  const program = `
    import { execSync } from "node:child_process";
    import { InstallCache } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
    const install = async () => {
      execSync("mkdir -p deps/lib more; echo half >deps/lib/a.js");
      setImmediate(() => process.kill(process.pid, "SIGKILL"));
      return true;
    };
    await new InstallCache({ folder: ${JSON.stringify(folder)}, locks: { tryLock: () => true, unlock() {} } })
      .provide({ key: "one", root: process.cwd(), outputs: ["deps", "more"], install });`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", program], { cwd: top });
  expect((await once(child, "exit"))[1]).toBe("SIGKILL");
  expect(sh(folder, "find . -name a.js | wc -l")).toBe("1");

  expect((await provide()).sh("cat deps/lib/a.js")).toBe("clean");
  expect([installs.length, countCopies()]).toEqual([1, 2]);
});

test.for(["rm files/0/b.js", ": >files/0/b.js", "rm -r files/0", ": >entry.json"])(
  "an entry that `%s` has damaged is installed again",
  async (damage) => {
    const { folder, provide, installs } = setUp();
    await provide();
    sh(path.join(folder, "one"), damage);
    expect((await provide()).sh("cat deps/b.js")).toBe("b");
    expect(installs).toHaveLength(2);
  },
);

test("an install whose outputs are not its whole result runs in each workspace", async () => {
  const { provide, installs } = setUp();
  for (const { root, copy } of [await provide({ isComplete: false }), await provide()])
    expect([copy, readFileSync(path.join(root, "deps/b.js"), "utf8")]).toEqual([undefined, "b\n"]);
  expect(installs).toHaveLength(2);
});

test("copies of a new install take the place of the old one's spares", async () => {
  const { provide, countCopies } = setUp();
  for (const key of ["one", "two"]) {
    const workspaces = [await provide({ key }), await provide({ key })];
    for (const { copy } of workspaces) copy?.release();
  }
  expect(countCopies()).toBe(4);
});

test("past the size limit, the install that was used longest ago goes", async () => {
  const { folder, provide } = setUp(3500);
  const script = "mkdir deps; head -c 1000 /dev/zero >deps/a.js";
  for (const key of ["one", "two", "one", "three"])
    (await provide({ key, script })).copy?.release();
  expect(readdirSync(folder).sort()).toEqual(["one", "temporary", "three"]);
});

test("clearing the cache leaves the copies that are in use", async () => {
  const { folder, locks, provide, countCopies } = setUp();
  const [used, idle] = [await provide(), await provide()];
  idle.copy?.release();
  expect(await new InstallCache({ folder, locks }).clear()).toBe(16);
  expect([used.sh("cat deps/b.js"), countCopies()]).toEqual(["b", 1]);
  used.copy?.release();
  expect(countCopies()).toBe(0);
});

test("a release does not follow a link out of the workspace", async () => {
  const { top, provide } = setUp();
  const { root, copy, sh } = await provide({ script: "mkdir -p app/deps", outputs: ["app/deps"] });
  mkdirSync(path.join(top, "users/deps"), { recursive: true });
  rmSync(path.join(root, "app"), { recursive: true });
  sh("ln -s ../users app");
  copy?.release();
  expect(existsSync(path.join(top, "users/deps"))).toBe(true);
});

test("installs that are each too large to keep beside the other both reach their workspaces", async () => {
  const { provide } = setUp(1);
  const workspaces = await Promise.all(["one", "two", "three"].map((key) => provide({ key })));
  for (const { sh } of workspaces) expect(sh("cat deps/b.js")).toBe("b");
});

test("a spare is not lent if the cache is cleared while it is checked", async () => {
  const { folder, locks, provide } = setUp();
  const script = `${standard}; echo "$PWD" >deps/where`;
  (await provide({ script })).copy?.release();
  const [{ sh, root }] = await Promise.all([
    provide({ script }),
    new InstallCache({ folder, locks }).clear(),
  ]);
  expect(sh("cat deps/where")).toBe(root);
});
