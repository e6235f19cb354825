import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { findCheckoutLink, getWorkspaceVariables } from "../src/index.js";
import { folderWith } from "./folder.js";

function setUp() {
  const [checkout, root] = [folderWith({ "src/shop/a.py": "", ".env": "" }), scratchFolder()];
  const place = { checkout, root, cwd: root };
  const getEnv = (env: NodeJS.ProcessEnv, isSetUp = false) => ({
    ...env,
    ...getWorkspaceVariables(env, place, { isSetUp }),
  });
  const find = (prepared: string[], env = {}) =>
    findCheckoutLink({ ...place, tracked: ["src/shop/a.py"], prepared, env });
  return { ...place, getEnv, find };
}

test("search paths that lead into the checkout lead into the workspace", () => {
  const { checkout, root, getEnv } = setUp();
  const alias = path.join(scratchFolder(), "alias");
  symlinkSync(checkout, alias);
  const PATH = `${checkout}/node_modules/.bin:${checkout}-tools:bin:/usr/bin`;
  expect(getEnv({ PATH, PYTHONPATH: `${alias}/src`, NODE_PATH: checkout })).toMatchObject({
    PATH: `${root}/node_modules/.bin:${checkout}-tools:bin:/usr/bin`,
    PYTHONPATH: `${root}/src`,
    NODE_PATH: root,
  });
  expect(getEnv({ PATH, HOME: checkout }).PATH).toBe(PATH);
});

test("the checkout's virtualenv is replaced by the workspace's, or by none", () => {
  const { checkout, root, getEnv } = setUp();
  const env = { VIRTUAL_ENV: `${checkout}/env`, PATH: `${checkout}/env/bin:/usr/bin` };
  expect(getEnv(env)).toMatchObject({ VIRTUAL_ENV: undefined, PATH: "/usr/bin" });
  folderWith({ "env/pyvenv.cfg": "" }, root);
  expect(getEnv(env)).toMatchObject({
    VIRTUAL_ENV: `${root}/env`,
    PATH: `${root}/env/bin:/usr/bin`,
  });
});

test("a virtualenv elsewhere serves checks until the workspace has one, and never a set-up", () => {
  const { root, getEnv } = setUp();
  const env = { VIRTUAL_ENV: "/envs/shop", PATH: "/envs/shop/bin:/usr/bin" };
  expect(getEnv(env)).toMatchObject(env);
  expect(getEnv(env, true)).toMatchObject({
    VIRTUAL_ENV: undefined,
    PATH: "/usr/bin",
    PIP_REQUIRE_VIRTUALENV: "true",
  });
  folderWith({ ".venv/pyvenv.cfg": "" }, root);
  expect(getEnv(env).PATH).toBe(`${root}/.venv/bin:/usr/bin`);
});

test("a link to tracked files is found, also behind a link that is harmless itself", async () => {
  const { checkout, root, find } = setUp();
  folderWith({ "node_modules/@scope/dep/index.js": "" }, checkout);
  for (const name of ["node_modules", ".env"])
    symlinkSync(`${checkout}/${name}`, `${root}/${name}`);
  symlinkSync(".", `${checkout}/node_modules/loop`);
  symlinkSync("self", `${checkout}/node_modules/self`);
  expect(await find(["node_modules", ".env"])).toBeUndefined();

  const file = `${checkout}/node_modules/@scope/shop`;
  symlinkSync("../../src/shop", file);
  expect(await find(["node_modules"])).toEqual({
    kind: "link",
    file,
    target: `${checkout}/src/shop`,
  });
});

test("an editable install of the checkout is found in a copied virtualenv, and in the active one", async () => {
  const { checkout, root, find } = setUp();
  const finder = `MAPPING = {'shop': '${checkout}/src/shop'}`;
  folderWith({ ".venv/lib/site-packages/__editable___shop_finder.py": finder }, root);
  expect(await find([".venv/"])).toMatchObject({ kind: "editable_install" });

  const venv = scratchFolder();
  execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
  const env = { PATH: `${venv}/bin` };
  const site = execFileSync(`${venv}/bin/python`, [
    "-c",
    "import site; print(site.getsitepackages()[0])",
  ]);
  folderWith({ "other.pth": `${root}/src\n` }, site.toString().trim());
  expect(await find([], env)).toBeUndefined();
  folderWith({ "shop.pth": `${checkout}/src\n` }, site.toString().trim());
  expect(await find([], env)).toMatchObject({
    kind: "editable_install",
    target: `${checkout}/src`,
  });
});

test("a version manager's shim is asked without the workspace's programs on PATH", async () => {
  const { root, find } = setUp();
  // As pyenv's shims do, it finds its interpreter on PATH.
  const shims = folderWith({ python3: "#!/usr/bin/env sh\n" });
  folderWith({ "bin/sh": `#!/bin/sh\n: >${root}/marker` }, root);
  for (const file of [`${shims}/python3`, `${root}/bin/sh`]) chmodSync(file, 0o755);
  await find([], { PATH: `${root}/bin:${shims}:/bin` });
  expect(existsSync(`${root}/marker`)).toBe(false);
});

test("a virtualenv that a tracked version file selects is searched too", async () => {
  const { checkout, root } = setUp();
  const site = folderWith({ "shop.pth": `${checkout}/src\n` });
  folderWith({ ".python-version": site }, checkout);
  const shim = '#!/bin/sh\nread -r site <.python-version; echo "$site"';
  const env = { PATH: folderWith({ python3: shim }) };
  const tracked = ["src/shop/a.py", ".python-version"];
  expect(await findCheckoutLink({ checkout, root, tracked, prepared: [], env })).toMatchObject({
    kind: "editable_install",
  });
});

test("a workspace inside the checkout must not find its packages above, unless that is the home", async () => {
  const { checkout } = setUp();
  const root = folderWith({ "a.js": "" }, `${checkout}/.tasks/workspace`);
  const find = (HOME = "/nonexistent") =>
    findCheckoutLink({ checkout, root, tracked: [], prepared: [], env: { HOME } });
  expect(await find()).toBeUndefined();
  folderWith({ "node_modules/dep/index.js": "" }, checkout);
  expect(await find()).toMatchObject({ kind: "parent_folder", target: `${checkout}/node_modules` });
  expect(await find(checkout)).toBeUndefined();
});

test("the user's settings make no tool share files with the checkout or another workspace", () => {
  const { checkout, root, getEnv } = setUp();
  const HOME = folderWith({ ".cargo/config.toml": '[build]\ntarget-dir = "/shared"\n' });
  folderWith({ "pnpm-lock.yaml": "" }, root);
  const env = { HOME, UV_PROJECT: checkout, UV_SYSTEM_PYTHON: "1", CARGO_BUILD_BUILD_DIR: "/b" };
  expect(getEnv(env)).toMatchObject({
    CARGO_TARGET_DIR: `${root}/target`,
    CARGO_BUILD_BUILD_DIR: undefined,
    UV_PROJECT: root,
    UV_SYSTEM_PYTHON: undefined,
    pnpm_config_package_import_method: "clone-or-copy",
  });
  expect(getEnv({ HOME: root, CARGO_TARGET_DIR: "/shared" }).CARGO_TARGET_DIR).toBeUndefined();
});
