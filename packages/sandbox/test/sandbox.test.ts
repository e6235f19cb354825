// The same tests run on bubblewrap and on Seatbelt, with marker files in a scratch home.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { createSandbox, removeAbandonedFolders } from "../src/index.js";

const missing = missingForSandbox();
beforeEach((context) => skipIfMissing(context, missing));

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text, {
      mode: text.startsWith("#!") ? 0o755 : 0o644,
    });
  }
}

/** `files` go in the home. In a variable, `~` stands for the home. */
async function setUp({ files = {}, variables = {}, before = (_home) => {}, ...options } = {}) {
  const root = scratchFolder();
  const [home, workspace] = [path.join(root, "home"), path.join(root, "data/workspace")];
  write(root, { "home/.profile": "", "data/workspace/a.txt": "", "data/list/1.json": "task" });
  write(home, files);
  before(home);
  const env = { PATH: process.env.PATH, HOME: home };
  for (const [name, value] of Object.entries(variables)) env[name] = value.replaceAll("~", home);
  const sandbox = await createSandbox({
    folder: path.join(root, "data/sandbox"),
    hide: [path.join(root, "data")],
    userEnv: env,
    ...options,
  });
  function start(script, scope = {}) {
    const session = sandbox.open({ workspace, ...scope });
    const launch = session.wrap({
      argv: ["/bin/sh", "-c", script],
      cwd: workspace,
      env: { ...env, REAL: home, TOP: root, NODE: process.execPath },
    });
    const child = spawn(launch.argv[0], launch.argv.slice(1), {
      cwd: workspace,
      env: launch.env,
      detached: true,
    });
    onTestFinished(() => void child.kill());
    let [stdout, stderr] = ["", ""];
    child.stdout.on("data", (text) => (stdout += text));
    child.stderr.on("data", (text) => (stderr += text));
    const ended = once(child, "close").then(async ([status]) => {
      return { status, stdout: stdout.trim(), stderr, restored: await session.close() };
    });
    return { child, ended };
  }
  const run = async (script, scope) => {
    const { status, stdout, stderr } = await start(`${script}\nexit 0`, scope).ended;
    expect(status, stderr).toBe(0);
    return stdout;
  };
  const read = (name) => fs.readFileSync(path.resolve(home, name), "utf8");
  return { root, home, workspace, sandbox, start, run, read };
}

async function listen(address) {
  const server = net.createServer((socket) => socket.end("connected")).listen(address);
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return server;
}

const connect = (address) =>
  `"$NODE" -e 'net.connect(${JSON.stringify(address)}).on("error", () => console.log("refused")).pipe(process.stdout)'`;

test("the temporary folder of a killed process is removed, and that of a live one stays", async () => {
  const { sandbox, workspace } = await setUp();
  const live = sandbox.open({ workspace });
  onTestFinished(async () => void (await live.close()));
  const script = `import { createSandbox } from "${new URL("../dist/index.js", import.meta.url)}";
    const sandbox = await createSandbox(${JSON.stringify(sandbox.options)});
    console.log(sandbox.open(${JSON.stringify({ workspace })}).temporaryFolder);
    process.kill(process.pid, "SIGKILL");`;
  const { stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", script]);
  const folders = [String(stdout).trim(), live.temporaryFolder];
  expect(folders.map(fs.existsSync)).toEqual([true, true]);
  await removeAbandonedFolders(sandbox.options.folder);
  expect(folders.map(fs.existsSync)).toEqual([false, true]);
});

test("a command writes its workspace, and nothing else reaches the user's files", async () => {
  const { run, read, home, root, workspace } = await setUp({
    files: { "project/a.txt": "one", ".npmrc": "one" },
    read: ["~/project"],
  });
  await run(`echo done >a.txt; echo x >>"$REAL/project/a.txt"; echo x >>~/.npmrc; echo x >~/.bashrc
    echo x >"$REAL/.bashrc"; echo x >"$TOP/new"; echo x >../list/1.json
    ln "$REAL/project/a.txt" hard && echo x >>hard; ln -s "$REAL/project/a.txt" soft; echo x >>soft
    mv "$REAL/project" "$REAL/moved"; rm -r "$REAL/.npmrc"`);
  const files = [`${workspace}/a.txt`, "project/a.txt", ".npmrc", "../data/list/1.json"];
  expect(files.map(read)).toEqual(["done\n", "one", "one", "task"]);
  expect(fs.readdirSync(home).sort()).toEqual([".npmrc", ".profile", "project"]);
  expect(fs.readdirSync(root).sort()).toEqual(["data", "home"]);
});

test.runIf(process.platform === "linux")("a project in /dev/shm can be read", async () => {
  const project = fs.mkdtempSync("/dev/shm/tasks-test-");
  onTestFinished(() => fs.rmSync(project, { recursive: true }));
  write(project, { "a.txt": "one" });
  const { run } = await setUp({ read: [project] });
  expect(await run(`echo two >>${project}/a.txt; cat ${project}/a.txt`)).toBe("one");
});

test("a write to a hidden folder fails, and the workspace cannot be swapped for a link", async () => {
  const { run, workspace } = await setUp();
  const script = `mkdir ../other || echo refused; rm a.txt; cd ..; rmdir workspace || echo refused`;
  expect(await run(script)).toBe("refused\nrefused");
  expect(fs.lstatSync(workspace).isDirectory()).toBe(true);
});

test("credentials cannot be read, even beside a toolchain or through a variable", async () => {
  const secrets = [
    ".ssh/id",
    ".aws/credentials",
    ".config/gh/hosts.yml",
    ".config/unknown/token",
    ".zshrc",
    "notes/a.txt",
    ".cargo/credentials.toml",
    ".docker/config.json",
    "tool/key.json",
  ];
  const programs = [".cargo/bin/one", ".docker/bin/two", "tool/bin/three", ".local/bin/four"];
  const { run } = await setUp({
    files: Object.fromEntries([
      ...secrets.map((name) => [name, "secret"]),
      ...programs.map((name) => [name, "#!/bin/sh\necho ran"]),
    ]),
    variables: {
      PATH: `${programs.map((name) => `~/${path.dirname(name)}`).join(":")}:${process.env.PATH}`,
      KEY_DIR: "~/.ssh",
      OLDPWD: "~/notes",
      XDG_CONFIG_HOME: "~/.config",
      GOOGLE_APPLICATION_CREDENTIALS: "~/tool/key.json",
    },
  });
  const script = `for name in ${secrets.join(" ")}; do cat ~/$name "$REAL/$name"; done; cat ../list/*`;
  expect(await run(`${script}; one; two; three; four`)).toBe("ran\nran\nran\nran");
});

test("start-up files stay hidden where they are links into a folder of scripts", async () => {
  const { run } = await setUp({
    files: {
      "dotfiles/bin/mine": "#!/bin/sh\necho ran",
      "dotfiles/zshrc": "secret",
      "zsh/.zshenv": "secret",
      "notes/a": "secret",
    },
    before: (home) => fs.symlinkSync("dotfiles/zshrc", `${home}/.zshrc`),
    variables: {
      PATH: `~/dotfiles/bin:${process.env.PATH}`,
      ZDOTDIR: "~/zsh",
      CDPATH: "~/notes",
      DIRENV_DIFF: "secret",
    },
  });
  const script = 'mine; echo $DIRENV_DIFF; cd "$REAL"; cat dotfiles/zshrc zsh/.zshenv notes/a';
  expect(await run(script)).toBe("ran");
});

test.runIf(process.platform === "linux")(
  "the library path applies inside, and the launcher loads nothing from the workspace",
  async () => {
    // The empty entry, which `LD_LIBRARY_PATH=/opt/lib:$LD_LIBRARY_PATH` leaves, is the current folder.
    const { run, workspace } = await setUp({ variables: { LD_LIBRARY_PATH: "/opt/lib:" } });
    write(workspace, { "libcap.so.2": "marker" });
    expect(await run("echo $LD_LIBRARY_PATH")).toBe("/opt/lib:");
  },
);

test("variables pass, except credentials, which no other process gives away", async () => {
  const url = "postgres://me:made-up@db/tasks";
  const { run } = await setUp({
    variables: {
      GH_TOKEN: "x",
      AWS_SECRET_ACCESS_KEY: "x",
      MINE: `ghp_${"x".repeat(36)}`,
      COPY: url,
      MODEL_KEY: "model",
      NPM_TOKEN: "npm",
      AWS_REGION: "region",
      VAULT_TOKEN: "opened",
    },
    hideEnv: ["MODEL_*"],
    secrets: [url],
    env: ["VAULT_TOKEN"],
  });
  const script =
    "echo $GH_TOKEN $AWS_SECRET_ACCESS_KEY $MINE $COPY $MODEL_KEY $NPM_TOKEN $AWS_REGION $VAULT_TOKEN";
  expect(await run(script)).toBe("npm region opened");
  expect(await run(script, { env: ["MODEL_KEY"] })).toBe("model npm region opened");

  const outside = spawn("sleep", ["60"], {
    env: { PATH: process.env.PATH, MARKER: "made-up-marker" },
  });
  onTestFinished(() => void outside.kill());
  const look = `cat /proc/${outside.pid}/environ; ps -Ewwp ${outside.pid}; kill -0 ${outside.pid} && echo made-up-marker`;
  expect(await run(look)).not.toContain("made-up-marker");
});

test("toolchains work wherever they are installed", async () => {
  const elsewhere = scratchFolder();
  const print = (file) => `#!/bin/sh\ncat ${file}`;
  write(elsewhere, { "bin/temporary": print(`${elsewhere}/lib/name`), "lib/name": "temporary " });
  const { run } = await setUp({
    files: {
      ".pyenv/shims/shim": print("~/.pyenv/versions/3/name"),
      ".pyenv/versions/3/name": "shim ",
      ".local/share/tool/versions/1/linked": print('"$REAL/.local/share/tool/name"'),
      ".local/share/tool/name": "linked ",
      ".local/bin/launcher": '#!/bin/sh\nexec "$HOME/code/cli/dist/main"',
      "code/cli/package.json": "launcher ",
      "code/cli/dist/main": print("~/code/cli/package.json"),
      "code/other/.env": "secret",
      "agents/mine/main.sh": 'cat "$(dirname "$0")/name"',
      "agents/mine/name": "command ",
      "dotfiles/npmrc": "cafile=~/certs/npm.pem",
      "certs/npm.pem": "npm ",
      "certs/node.pem": "node ",
      "jdk/name": "jdk ",
      ".cargo/config.toml": "cargo",
    },
    before(home) {
      fs.symlinkSync("../share/tool/versions/1/linked", `${home}/.local/bin/linked`);
      fs.symlinkSync("dotfiles/npmrc", `${home}/.npmrc`);
    },
    variables: {
      PATH: `${elsewhere}/bin:~/.pyenv/shims:~/.local/bin:${process.env.PATH}`,
      SSL_CERT_FILE: "~/certs/node.pem",
      JAVA_HOME: "~/jdk",
    },
    commands: ["sh ~/agents/mine/main.sh"],
  });
  const script = `/bin/sh -lc temporary; shim; linked; launcher; sh ~/agents/mine/main.sh; grep -q cafile ~/.npmrc && cat ~/certs/npm.pem
    cat "$SSL_CERT_FILE" "$JAVA_HOME/name" "$CARGO_HOME/config.toml" "$REAL/code/other/.env"`;
  expect(await run(script)).toBe("temporary shim linked launcher command npm node jdk cargo");
});

test("package managers keep their settings, and have somewhere to download to", async () => {
  const { run, home } = await setUp({
    files: {
      ".npmrc": "//npm.example.invalid/:_authToken=$" + "{GITHUB_TOKEN}",
      ".local/share/cargo/config.toml": "cargo ",
      ".local/share/cargo/credentials": "secret",
      ".local/share/pnpm/pnpm": "#!/bin/sh",
      ".cache/puppeteer/chrome/old/name": "chrome ",
      ".cache/ms-playwright/firefox-1/name": "firefox ",
    },
    variables: {
      PATH: `~/.local/share/pnpm:${process.env.PATH}`,
      CARGO_HOME: "~/.local/share/cargo",
      GITHUB_TOKEN: "secret",
      MAVEN_OPTS: "-Xmx1g",
    },
  });
  const script = `cat "$CARGO_HOME/config.toml" ~/.local/share/cargo/credentials ~/.cache/puppeteer/*/*/name "$XDG_CACHE_HOME"/ms-playwright/*/name
    mkdir ~/.cache/puppeteer/chrome/new "$XDG_CACHE_HOME/ms-playwright/__dirlock" "$npm_config_store_dir" && touch "$TMPPREFIX" && echo written
    env | grep ^GITHUB_TOKEN; test "$MAVEN_OPTS" = "-Duser.home=$HOME -Xmx1g" && echo maven`;
  expect(await run(script)).toBe("cargo chrome firefox written\nGITHUB_TOKEN=\nmaven");
  expect(fs.readdirSync(`${home}/.cache/puppeteer/chrome`)).toEqual(["old"]);
});

test.for([{}, { PNPM_HOME: "~/.local/share/pnpm" }] as Record<string, string>[])(
  "an agent finds the version of pnpm that the set-up fetched, given %o",
  async (variables) => {
    const { run } = await setUp({ files: { ".local/share/pnpm/pnpm": "#!/bin/sh" }, variables });
    const tools = '"$' + '{PNPM_HOME:-$HOME/.local/share/pnpm}/.tools"';
    await run(`mkdir -p ${tools} && echo pinned >${tools}/pnpm`);
    expect(await run(`cat ${tools}/pnpm`, { home: "agent" })).toBe("pinned");
  },
);

test("homes and caches are kept, and temporary files are not", async () => {
  const { run } = await setUp({
    homeFiles: { ".gitconfig": "config\n" },
    variables: { GOCACHE: "~/.cache/go" },
  });
  const temporary = await run(
    `mkdir -p "$GOCACHE"; echo cache >"$GOCACHE/a"; echo session >~/a; echo x >>~/.gitconfig; touch "$TMPDIR/a" && echo "$TMPDIR"`,
    { home: "agent" },
  );
  const script = 'cat "$GOCACHE/a" ~/a ~/../agent/b ~/.gitconfig';
  expect(await run(script, { home: "agent" })).toBe("cache\nsession\nconfig");
  expect(await run(`${script} ~/../agent/a`)).toBe("cache\nconfig");
  expect([path.isAbsolute(temporary), fs.existsSync(temporary)]).toEqual([true, false]);
});

test("a link that a command leaves in its home is not followed from outside", async () => {
  const { run, home } = await setUp({ files: { ".config/pip/pip.conf": "", "notes/a": "" } });
  await run('rm -r ~/.config; ln -s "$REAL/notes" ~/.config');
  await run("true");
  expect(fs.readdirSync(`${home}/notes`)).toEqual(["a"]);
});

test("more can be opened", async () => {
  const { run, read } = await setUp({
    files: { "data/a": "data", "out/a": "", ".aws/config": " aws" },
    read: ["~/data", "~/.aws"],
    write: ["~/out"],
  });
  expect(await run("echo x >~/data/a; echo x >~/out/a; cat ~/data/a ~/.aws/config")).toBe(
    "data aws",
  );
  expect(read("out/a")).toBe("x\n");
});

test("localhost can be reached, and of the Unix sockets only those where it may write", async () => {
  const { run, home, workspace } = await setUp({ files: { "open/a": "" }, read: ["~/open"] });
  const { port } = (await listen({ port: 0, host: "127.0.0.1" })).address();
  const sockets = [`${workspace}/s`, `${home}/s`, `${home}/open/s`];
  for (const socket of sockets) await listen(socket);
  const script = [{ port, host: "127.0.0.1" }, ...sockets].map(connect).join("; ");
  expect(await run(script)).toBe("connectedconnectedrefused\nrefused");
});

const loginFolders = (home) => [
  {
    path: `${home}/.agent`,
    writable: ["login.json"],
    private: ["sessions/", "history"],
    settings: { "settings.json": "{}", "hooks/": "" },
  },
];

test("a login that is replaced by a rename is shared both ways, and settings stay as they are", async () => {
  const { start, run, read, home } = await setUp({
    files: {
      ".agent/login.json": "first\n",
      ".agent/status.sh": "mine",
      ".agent/history": "secret",
      ".agent/sessions/old": "",
    },
    hide: ["~/.agent"],
  });
  const scope = { home: "agent", loginFolders: loginFolders(home) };
  const { child, ended } = start(
    `cd ~/.agent; cat login.json history; read go; cat login.json; echo third >login.json.1; mv login.json.1 login.json
    for name in settings.json status.sh hooks/a; do mkdir -p hooks; echo x >$name; rm $name; echo x >$name; done; mv hooks old; echo x >sessions/new`,
    scope,
  );
  await once(child.stdout, "data");
  write(home, { ".agent/next": "second\n" });
  fs.renameSync(`${home}/.agent/next`, `${home}/.agent/login.json`);
  child.stdin.end("\n");
  expect((await ended).stdout).toBe("first\nsecond");
  expect([read(".agent/login.json"), read(".agent/status.sh")]).toEqual(["third\n", "mine"]);
  for (const name of ["settings.json", "hooks/a"]) {
    expect(fs.existsSync(`${home}/.agent/${name}`) && read(`.agent/${name}`)).not.toBe("x\n");
  }
  expect(await run("cat ~/.agent/sessions/new", scope)).toBe("x");
  if (process.platform === "linux")
    expect(fs.readdirSync(`${home}/.agent/sessions`)).toEqual(["old"]);
  expect(await run('cat ~/.agent/login.json "$REAL/.agent/login.json"')).toBe("");
});

test("a program in a login folder does not hide the login after another agent has run", async () => {
  const { run, home } = await setUp({
    files: { ".agent/login.json": "login", ".agent/local/tool": "#!/bin/sh\n" },
    variables: { PATH: `~/.agent/local:${process.env.PATH}` },
    hide: ["~/.agent"],
  });
  const [own] = loginFolders(home);
  const show = (folder) =>
    run("cat ~/.agent/login.json", { home: "agent", loginFolders: [folder] });
  expect([await show({ ...own, path: `${home}/.other` }), await show(own)]).toEqual(["", "login"]);
});

test("a variable that only looks like the loader's stays off the command line", async () => {
  const { start } = await setUp({ variables: { LD_SDK_KEY: "made-up" } });
  const { child, ended } = start("echo $LD_SDK_KEY");
  expect((await ended).stdout).toBe("made-up");
  expect(child.spawnargs.join()).not.toContain("made-up");
});

test("settings that are a link can be read, and are the same link afterwards", async () => {
  const { run, home, read } = await setUp({
    files: { "dotfiles/settings.json": "mine", ".agent/login.json": "", "notes/a": "secret" },
    before: (home) => fs.symlinkSync("../dotfiles/settings.json", `${home}/.agent/settings.json`),
  });
  const scope = { loginFolders: loginFolders(home) };
  const script =
    'cd ~/.agent; cat settings.json notes/a; ln -s "$REAL/notes" notes; rm settings.json; echo x >settings.json';
  expect([await run(script, scope), await run(script, scope)]).toEqual(["mine", "mine"]);
  expect([read(".agent/settings.json"), read("dotfiles/settings.json")]).toEqual(["mine", "mine"]);
});

test("a link that one worker's command has replaced is not the user's to another worker", async () => {
  const { start, home, workspace } = await setUp({
    files: { ".agent/login.json": "" },
    before: (home) => fs.symlinkSync("mine", `${home}/.agent/settings.json`),
  });
  const scope = { workspace, loginFolders: loginFolders(home) };
  const { child, ended } = start("ln -sfn other ~/.agent/settings.json; echo; read go", scope);
  await once(child.stdout, "data");
  const userEnv = { PATH: process.env.PATH, HOME: home };
  const session = (await createSandbox({ folder: scratchFolder(), userEnv })).open(scope);
  child.stdin.end("\n");
  await ended;
  await session.close();
  expect(fs.readlinkSync(`${home}/.agent/settings.json`)).toBe("mine");
});

/** A setting is a link, and a worker was killed while a command could replace it. */
async function setUpAfterKill() {
  const here = await setUp({
    files: { ".agent/login.json": "" },
    before: (home) => fs.symlinkSync("mine", `${home}/.agent/settings.json`),
  });
  const { home, workspace } = here;
  const scope = { workspace, loginFolders: loginFolders(home) };
  const options = { folder: scratchFolder(), userEnv: { PATH: process.env.PATH, HOME: home } };
  const entry = new URL("../dist/index.js", import.meta.url);
  const script = `const { createSandbox } = await import("${entry}");
    (await createSandbox(${JSON.stringify(options)})).open(${JSON.stringify(scope)});
    process.kill(process.pid, "SIGKILL");`;
  spawnSync(process.execPath, ["--input-type=module", "-e", script]);
  return { ...here, scope };
}

test("a killed worker's login folder may be removed", async () => {
  const { run, home } = await setUpAfterKill();
  fs.rmSync(`${home}/.agent`, { recursive: true });
  expect(await run("echo ran")).toBe("ran");
});

test("a link that was replaced before its worker was killed is put back by the next one", async () => {
  const { run, home, scope } = await setUpAfterKill();
  fs.rmSync(`${home}/.agent/settings.json`);
  fs.writeFileSync(`${home}/.agent/settings.json`, "the agent's");
  await run("true", scope);
  expect(fs.readlinkSync(`${home}/.agent/settings.json`)).toBe("mine");
});

test("a link that the user changes between two commands stays changed", async () => {
  const { run, home, read } = await setUp({
    files: { "one/settings.json": "one", "two/settings.json": "two", ".agent/login.json": "" },
    before: (home) => fs.symlinkSync("../one/settings.json", `${home}/.agent/settings.json`),
  });
  const show = () => run("cat ~/.agent/settings.json", { loginFolders: loginFolders(home) });
  expect(await show()).toBe("one");
  fs.rmSync(`${home}/.agent/settings.json`);
  fs.symlinkSync("../two/settings.json", `${home}/.agent/settings.json`);
  expect([await show(), read(".agent/settings.json")]).toEqual(["two", "two"]);
});

test("a link in a folder of settings can be followed, unless it leads to a credential", async () => {
  const { run, home } = await setUp({
    files: { "code/hook/name": "mine", ".ssh/id": "secret", ".agent/hooks/own": "" },
    before(home) {
      fs.symlinkSync("../../code/hook", `${home}/.agent/hooks/linked`);
      fs.symlinkSync("../../.ssh", `${home}/.agent/hooks/keys`);
    },
  });
  const script = "cd ~/.agent/hooks; echo x >linked/name; cat linked/name keys/id";
  expect(await run(script, { loginFolders: loginFolders(home) })).toBe("mine");
});

test.runIf(process.platform === "linux" && process.getuid() === 0)(
  "root is told at the start that it cannot work in another user's private folder",
  async () => {
    const home = scratchFolder();
    fs.chownSync(home, 65534, 65534);
    const create = () => createSandbox({ folder: `${home}/sandbox` });
    fs.chmodSync(home, 0o750);
    await expect(create()).rejects.toThrow(`root cannot enter ${home},`);
    fs.chmodSync(home, 0o755);
    await create();
  },
);

test.runIf(process.platform === "linux" && process.getuid() === 0)(
  "a socket in another user's private folder does not stop root's sandbox",
  async () => {
    const shared = scratchFolder();
    fs.mkdirSync(`${shared}/theirs`, { mode: 0o700 });
    fs.chownSync(`${shared}/theirs`, 65534, 65534);
    await listen(`${shared}/theirs/s`);
    const { run } = await setUp({ read: [shared] });
    expect(await run(connect(`${shared}/theirs/s`))).toBe("refused");
  },
);
