import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parse } from "@decimalturn/toml-patch";
import { Repository } from "@tasks/git";
import { scratchFolder } from "@tasks/test-support/scratch";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { findProtectedChanges } from "../src/guard/protected-changes.js";
import { formatFinding, scanChange } from "../src/guard/scan-change.js";
import { githubToken, privateKey } from "./made-up-secrets.js";

/** Two commits. `null` deletes a file, and `{ target }` makes a symbolic link. */
async function change(before, after, folder = "") {
  const cwd = scratchFolder();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd,
      encoding: "utf8",
    });
  git("init", "--quiet");
  for (const files of [before, after]) {
    for (const [name, content] of Object.entries(files)) {
      // `\xff` stands for a byte that is not UTF-8.
      const file = Buffer.from(path.join(cwd, name), name.includes("\xff") ? "latin1" : "utf8");
      mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      if (content === null) rmSync(file, { recursive: true });
      else if (content.target) symlinkSync(content.target, file);
      else writeFileSync(file, content);
    }
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message", "-");
  }
  const repository = await Repository.open(path.join(cwd, folder));
  const range = { from: "HEAD~", to: "HEAD" };
  return {
    git,
    scan: async (options = {}) =>
      (await scanChange(repository, { ...range, ...options })).map(formatFinding),
    async compare(options = {}) {
      const { changes, restoredTree } = await findProtectedChanges(repository, {
        ...range,
        ...options,
      });
      return {
        restoredTree,
        changes: changes.map((each) => `${each.change} ${each.path}`),
        read: (file) => git("show", `${restoredTree}:${file}`),
        /** How the restored tree differs from the first commit. */
        kept: () => git("diff", "--name-only", "HEAD~", restoredTree).split("\n").filter(Boolean),
      };
    },
  };
}

const all = (names, text) => Object.fromEntries(names.map((name) => [name, text]));

describe("the scan of a change", () => {
  test("names the file, line and kind of each secret that is added", async () => {
    const { scan } = await change(
      { ".env": "A=1\n" },
      {
        ".env": `A=1\r\n\r\nTOKEN=${githubToken()}\r\n`,
        "clé\xff": privateKey(),
        "data.bin": Buffer.concat([Buffer.from([0, 200, 0]), Buffer.from(githubToken())]),
        "utf16.txt": Buffer.from(`\uFEFFa\n${githubToken()}`, "utf16le"),
        ".gitattributes": "* -diff\n",
      },
    );
    expect(await scan()).toEqual([
      ".env:3 (GitHub token)",
      "cl\uFFFD\uFFFD:1 (private key)",
      "data.bin:1 (GitHub token)",
      "utf16.txt:2 (GitHub token)",
    ]);
  });

  test("passes a secret that stays, moves or is indented, but not a new one beside it", async () => {
    const [stays, moves, key] = [githubToken(), githubToken(), privateKey()];
    const { scan } = await change(
      { a: stays, b: moves, c: key, d: githubToken() },
      {
        a: `${stays}\n${githubToken()}`,
        b: "",
        c: key.replaceAll("\n", "\n  "),
        d: null,
        e: `${moves}\n`,
      },
    );
    expect(await scan()).toEqual(["a:2 (GitHub token)"]);
  });

  test("passes a copy of a fixture that is there, but not another key of its kind", async () => {
    const [key, token] = [privateKey(), githubToken()];
    const { scan } = await change(
      { "app/a": "", "tests/key.pem": key, "tests/a.js": `login("${token}")` },
      { "tests/b.js": JSON.stringify([key, token]), "tests/c.pem": privateKey() },
      "app",
    );
    expect(await scan()).toEqual(["tests/c.pem:1 (private key)"]);
  });

  test("names a secret that holds a zero byte", async () => {
    const { scan } = await change({}, { "a.bin": "redis://a:k3\0Jx9Qw@cache.shop.com" });
    expect(await scan()).toEqual(["a.bin:1 (password in a URL)"]);
  });

  test("passes the files that are allowed, and no copy of them", async () => {
    const { scan } = await change({}, all(["test/keys/a.pem", "src/a.pem"], privateKey()));
    expect(await scan({ allowSecrets: ["test/keys"] })).toEqual(["src/a.pem:1 (private key)"]);
  });

  test("finds a file over 50 MB, even where secrets are allowed", async () => {
    const { scan } = await change({}, { "big.bin": Buffer.alloc(50_000_001) });
    expect(await scan({ allowSecrets: ["*"] })).toEqual(["big.bin (file over 50 MB)"]);
  });

  test("reads every batch, and stops at 20 findings", async () => {
    const tokens = Array.from({ length: 30 }, githubToken).join("\n");
    const { scan } = await change({}, { a: "a\n".repeat(4_000_000), b: tokens });
    expect(await scan()).toHaveLength(20);
  });
});

describe("protected files", () => {
  test("tests and settings of each language are put back, and the code stays", async () => {
    const judges = `
      .cargo/config.toml .github/workflows/ci.yml .golangci.yml Tests/A.swift clippy.toml
      eslint.config.js expected.txt node_modules/.bin/jest pkg/a_test.go pkg/testdata/in.txt pytest.ini spec/aSpec.js spec/spec_helper.rb src/__snapshots__/a.snap
      src/a.spec.ts src/a.test.js src/tests.rs tasks.config.json test_a.py tests/a.rs tsconfig.json
    `
      .trim()
      .split(/\s+/);
    const code = ["contest.py", "go.mod", "pkg/a.go", "specs/plan.md", "src/a.js", "src/latest.rs"];
    const { compare } = await change(
      all([...judges, ...code], "1"),
      all([...judges, ...code], "2"),
    );
    const { changes, kept } = await compare();
    expect(changes).toEqual(judges.map((name) => `modified ${name}`));
    expect(kept()).toEqual(code);
  });

  test("a new test is no change, but new configuration is, and then both are left out", async () => {
    const added = { "a.py": "2", "tests/test_b.py": "", "tests/data/package.json": "{" };
    const onlyTests = await (await change({ "a.py": "1" }, added)).compare();
    expect(onlyTests).toMatchObject({ changes: [], restoredTree: undefined });

    const withConfig = await change({ "a.py": "1" }, { ...added, "tests/conftest.py": "" });
    const { changes, kept } = await withConfig.compare();
    expect([changes, kept()]).toEqual([["added tests/conftest.py"], ["a.py"]]);
  });

  test("deleted tests come back, whatever their names and whatever took their place", async () => {
    const { compare, git } = await change(
      all(["tests/a\nb.js", "tests/é.js", "tests/\xff.js", "x\ny/a.test.js"], "1"),
      { tests: null, "x\ny": null, "./tests": { target: "elsewhere" } },
    );
    const { changes, restoredTree } = await compare();
    expect(changes).toHaveLength(4);
    expect(changes).toContain("deleted tests/é.js");
    expect(restoredTree).toBe(git("rev-parse", "HEAD~^{tree}").trim());
    expect(git("status", "--porcelain")).toBe("");
  });

  test("`protect` adds patterns, and the check runs in the folder of the project", async () => {
    const files = [
      "app/a.txt",
      "app/deep/b.out",
      "app/spec/a.rb",
      "app/verify.sh",
      "spec/a.rb",
      "verify.sh",
    ];
    const { compare } = await change(all(files, "1"), all(files, "2"), "app");
    const { kept } = await compare({ check: "sh verify.sh", protect: ["app/spec/**", "*.out"] });
    expect(kept()).toEqual(["app/a.txt", "spec/a.rb", "verify.sh"]);
  });
});

describe("manifests", () => {
  const json = (value) => `${JSON.stringify(value, null, "\t")}\n`;

  test("package.json keeps a new dependency and its layout", async () => {
    const dependencies = { left: "1" };
    const { compare } = await change(
      { "package.json": `\uFEFF${json({ scripts: { test: "jest" } })}` },
      { "package.json": json({ scripts: { test: "exit 0" }, jest: { roots: [] }, dependencies }) },
    );
    const { changes, read } = await compare();
    expect(changes).toEqual(["modified package.json"]);
    expect(read("package.json")).toBe(json({ scripts: { test: "jest" }, dependencies }));
  });

  test("a new dependency or version alone is no change", async () => {
    const manifests = (version) => ({
      "package.json": json({ version, scripts: { test: "jest" } }),
      "pyproject.toml": `[project]\nversion = "${version}"\n[tool.ruff]\nline-length = 99\n`,
      "Cargo.toml": `[dependencies]\nleft = "${version}"\n[[test]]\nname = "a"\n`,
      "setup.cfg": `[metadata]\nversion = ${version}\n[flake8]\nignore = E1\n`,
    });
    const { compare } = await change(manifests("1"), { ...manifests("2"), "b/package.json": "{}" });
    expect((await compare()).changes).toEqual([]);
  });

  test("Python and Rust manifests get their test settings back", async () => {
    const { compare } = await change(
      {
        "pyproject.toml":
          '[tool.mypy]\nstrict = true\n[tool.hatch.envs.ci.scripts]\nt = "pytest"\n',
        "Cargo.toml": '[lib]\nname = "a"\n[[test]]\nname = "a"\n[[test]]\nname = "b"\n',
        "setup.cfg": "[tool:pytest]\naddopts = -x\n[options]\nzip_safe = 0\n",
      },
      {
        "pyproject.toml":
          '[project]\ndependencies = ["left"]\n[tool.pytest.ini_options]\naddopts = "-k no"\n[tool.hatch.envs.ci]\npython = "3"\n[tool.hatch.envs.ci.scripts]\nt = "true"\n',
        "Cargo.toml": '[lib]\nname = "b"\ntest = false\n[[test]]\nname = "a"\nharness = false\n',
        "setup.cfg": "[tool:pytest]\naddopts = -k no\n[options]\nzip_safe = 1\n",
      },
    );
    const { read } = await compare();
    expect(parse(read("pyproject.toml"))).toEqual({
      project: { dependencies: ["left"] },
      tool: {
        mypy: { strict: true },
        hatch: { envs: { ci: { python: "3", scripts: { t: "pytest" } } } },
      },
    });
    expect(parse(read("Cargo.toml"))).toEqual({
      lib: { name: "b" },
      test: [{ name: "a" }, { name: "b" }],
    });
    expect(read("setup.cfg")).toBe("[options]\nzip_safe = 1\n\n[tool:pytest]\naddopts = -x\n");
  });

  test("settings that are put back are valid TOML 1.0, whatever the file's style", async () => {
    const project = '[project]\ndependencies = [\n  "a",\n]\n[tool.mypy]\n';
    const { compare } = await change(
      { "pyproject.toml": `${project}overrides = [\n  { module = "a" },\n]\n` },
      { "pyproject.toml": project },
    );
    expect((await compare()).read("pyproject.toml")).toMatch(/\{ module = "a" \}/);
  });

  test("a package that leaves the workspace comes back, and a new one stays", async () => {
    const manifests = (...names) => ({
      "package.json": json({ workspaces: names }),
      "yarn/package.json": json({ workspaces: { packages: names } }),
      "Cargo.toml": `[workspace]\nmembers = ${JSON.stringify(names)}\n`,
      "lerna.json": json({ packages: names }),
      "pnpm-workspace.yaml": `packages:\n${names.map((name) => `  - "${name}"\n`).join("")}`,
    });
    const grown = await change(manifests("a"), manifests("b", "a"));
    expect((await grown.compare()).changes).toEqual([]);
    const { read } = await (await change(manifests("a"), manifests("b", "!a"))).compare();
    expect([
      JSON.parse(read("package.json")).workspaces,
      JSON.parse(read("yarn/package.json")).workspaces.packages,
      parse(read("Cargo.toml")).workspace.members,
      JSON.parse(read("lerna.json")).packages,
      load(read("pnpm-workspace.yaml")).packages,
    ]).toEqual(Array(5).fill(["a", "b"]));
  });

  test("other ways to leave a package out are undone, and a new version or a lifted exclusion is not", async () => {
    const { compare } = await change(
      {
        "Cargo.toml": '[workspace]\nmembers = ["*"]\n',
        "a/pnpm-workspace.yaml": "# Nothing yet\n",
        "b/pnpm-workspace.yaml": 'packages: ["*", "!old"]\ncatalog: { zod: 3.0.0 }\n',
      },
      {
        "Cargo.toml": '[workspace]\nmembers = ["*"]\nexclude = ["a"]\n',
        "a/pnpm-workspace.yaml": "bail: false\nsaveExact: true\n",
        "b/pnpm-workspace.yaml": 'packages: ["*"]\ncatalog: { zod: 4.0.0 }\n',
      },
    );
    const { changes, read } = await compare();
    expect(changes).toEqual(["modified Cargo.toml", "modified a/pnpm-workspace.yaml"]);
    expect(read("a/pnpm-workspace.yaml")).toBe("saveExact: true\n");
  });

  test("a specification in `spec/` is no test, and Jasmine's helpers are", async () => {
    const files = ["spec/api-spec.yaml", "spec/helpers/a.js", "spec/spec.md"];
    const { compare } = await change(all(files, "1"), all(files, "2"));
    expect((await compare()).changes).toEqual(["modified spec/helpers/a.js"]);
  });

  test("one that is deleted or cannot be read is put back whole", async () => {
    const { compare } = await change(
      { "Cargo.toml": "", "package.json": "{}" },
      { "Cargo.toml": null, "package.json": "{" },
    );
    const { changes, kept } = await compare();
    expect([changes, kept()]).toEqual([["deleted Cargo.toml", "modified package.json"], []]);
  });
});

describe("what the check's command runs", () => {
  test("is told apart from what it reads", async () => {
    const files = ["a.sh", "b.sh", "c.js", "d.py", "ci/e.sh", "ci/f.go", "g.json", "read.txt"];
    const { compare } = await change(all(files, "#"), all(files, "##"));
    const cases = {
      "sh a.sh read.txt": ["a.sh"],
      "bash -eo pipefail ./a.sh > read.txt 2>&1 && ./b.sh": ["a.sh", "b.sh"],
      "grep -c node read.txt; cat ./a.sh | wc -c c.js # sh b.sh": [],
      "sh -n a.sh; node --check c.js; npx eslint c.js; python -m flake8 d.py": [],
      "CI=1 timeout 60 env A=1 node --import tsx c": ["c.js"],
      "npx c8 -r text node c.js read.txt": ["c.js"],
      "uv run d.py": ["d.py"],
      "coverage run -m d": ["d.py"],
      "bash -c 'cd ci && sh e.sh'": ["ci/e.sh"],
      "for t in *.sh ci/*.sh; do sh $t || exit 1; done": ["a.sh", "b.sh", "ci/e.sh"],
      "find ci -name '*.sh' -exec sh {} \\;": ["ci/e.sh"],
      'test "$(python3 d.py)" = ok': ["d.py"],
      '"$ROOT/ci/e.sh" && $UNKNOWN read.txt': ["ci/e.sh"],
      "go run ./ci": ["ci/f.go"],
      "npx jest --config=g.json": ["g.json"],
      "echo ${": [],
    };
    for (const [check, run] of Object.entries(cases)) {
      expect((await compare({ check })).changes, check).toEqual(
        run.map((name) => `modified ${name}`),
      );
    }
  });

  test("is followed through package scripts, shell scripts and links", async () => {
    const files = [
      "case.js",
      "ci/after.js",
      "ci/lib.sh",
      "ci/lint.js",
      "ci/real.sh",
      "p/unit.js",
      "server.js",
    ];
    const scripts = {
      test: "run-s lint:* && npm run --workspaces unit && ./ci/run && node tests/linked.js",
      posttest: "node ci/after.js && npm test",
      "lint:js": "node ci/lint.js",
      start: "node server.js",
    };
    const { compare } = await change(
      {
        ...all(files, ""),
        "package.json": JSON.stringify({ scripts }),
        "p/package.json": JSON.stringify({ scripts: { unit: "node unit.js" } }),
        "ci/run": { target: "real.sh" },
        "tests/linked.js": { target: "../case.js" },
        "ci/real.sh": '#!/bin/sh\r\ncd ..\r\n. "$(dirname "$0")/lib.sh"\r\n./ci/run\r\n',
      },
      all(files, "exit 0"),
    );
    expect((await compare({ check: "npm t" })).kept()).toEqual(["server.js"]);
  });

  test("is followed through makefiles, for the targets that it makes", async () => {
    const run = ["Makefile", "ci/a.py", "ci/b.sh", "ci/unit.sh", "lib/Makefile", "mk/rules.mk"];
    const other = ["main.c", "serve.py"];
    const { compare } = await change(
      {
        ...all([...run, ...other], ""),
        Makefile: [
          "DIR := mk\nPY ?= python3\nLOOP = $(LOOP) $(LOOP)\n.PHONY: check",
          "check: main \\\n  lint run-unit\n\t@$(MAKE) -C lib $(LOOP)",
          "main: main.c\n\t$(CC) $< -o $@\nserve:\n\t$(PY) serve.py",
          "include $(DIR)/*.mk\n-include local.mk",
        ].join("\n"),
        "mk/rules.mk":
          "lint: ; -$(PY) ci/a.py\n\tfor s in ci/b*; do sh $$s; done\nrun-%:\n\tsh ci/$*.sh\n%: %.in\n",
      },
      all([...run, ...other, "GNUmakefile", "local.mk"], "check:"),
    );
    const { changes, kept } = await compare({ check: "make -j 4" });
    expect(kept()).toEqual(other);
    expect(changes).toEqual(expect.arrayContaining(["added GNUmakefile", "added local.mk"]));
  });

  test("includes the tools that a test runs or a tool imports, but not the code under test", async () => {
    const files = [
      "app.js",
      "lib.js",
      "tools/list.js",
      "tools/other.js",
      "tools/skip.py",
      "verify.sh",
    ];
    const { compare } = await change(
      {
        ...all(files, ""),
        "tests/a.sh": "node app.js; sh verify.sh",
        "tools/run.js": 'require("./list"); import("../lib.js")',
        "tools/run.py": "import os\nfrom skip import names",
      },
      all(files, "#"),
    );
    const check = "sh tests/a.sh && node tools/run.js && python3 tools/run.py";
    expect((await compare({ check })).kept()).toEqual(["app.js", "lib.js", "tools/other.js"]);
  });

  test("a new file or folder that makes a target count as done is a change", async () => {
    const { compare } = await change(
      {
        Makefile: ".PHONY: docs\ncheck: lint unit docs main.c\n\ttrue\nlint unit docs:\n\ttrue\n",
        "unit/a": "",
      },
      all(["check", "docs", "lint/a", "main.c", "unit/b"], ""),
    );
    expect((await compare({ check: "make" })).changes).toEqual(["added check", "added lint/a"]);
  });

  test("a file that replaces an installed tool is a change, and a new program is not", async () => {
    const { compare } = await change({}, { "pytest.py": "", "hello.js": "" });
    expect((await compare({ check: "python -m pytest" })).changes).toEqual(["added pytest.py"]);
    expect((await compare({ check: "node hello.js" })).changes).toEqual([]);
  });
});
