import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test } from "vitest";
import { checkSandbox, toSeatbeltArguments } from "../src/index.js";
import { describeFix, describeInstall } from "../src/systems/system.js";

test.runIf(process.platform === "linux").for([
  [undefined, /bubblewrap is not installed\.\nInstall/],
  [
    "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
    /uid map: Permission denied\n./,
  ],
  ['while [ "$1" != -- ]; do shift; done; shift; exec "$@"', /was not confined/],
])("the self-test refuses when bwrap is: %s", async ([script, message]) => {
  const folder = scratchFolder();
  if (script) writeFileSync(`${folder}/bwrap`, `#!/bin/sh\n${script}`, { mode: 0o755 });
  await expect(checkSandbox({ PATH: folder })).rejects.toMatchObject({
    code: "sandbox_unavailable",
    message: expect.stringMatching(message),
  });
});

test("the fix fits the system", () => {
  const reader = (files) => (file) => files[file] ?? "";
  const install = (text) => describeInstall(reader({ "/etc/os-release": text }));
  expect(install("ID=linuxmint\nID_LIKE=ubuntu")).toContain("sudo apt install bubblewrap");
  expect(install('NAME="Fedora"\nID=fedora')).toContain("sudo dnf install bubblewrap");
  const fix = (files) => describeFix("linux", reader(files), reader(files));
  expect(fix({ "/.dockerenv": "-" })).toContain("--security-opt seccomp=unconfined");
  expect(fix({ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" })).toContain(
    "apparmor_parser",
  );
  expect(fix({ "/proc/sys/user/max_user_namespaces": "0\n" })).toContain(
    "sysctl user.max_user_namespaces",
  );
});

test("a Seatbelt profile has paths only as parameters, and the longest path's rule last", () => {
  const outer = scratchFolder();
  const inner = `${outer}/") (allow default`;
  writeFileSync(inner, "");
  const args = toSeatbeltArguments({
    rules: [
      { path: inner, access: "hidden" },
      { path: outer, access: "write" },
    ],
  });
  expect(args.slice(0, 5)).toEqual(["-D", `P0=${outer}`, "-D", `P1=${inner}`, "-p"]);
  expect(args[5]).not.toContain("allow default");
  expect(args[5].split("(")).toHaveLength(args[5].split(")").length);
  expect(args[5]).toMatch(
    /\(allow file-write\* \(subpath \(param "P0".*\(deny file-write\* \(subpath \(param "P1"/s,
  );
});

test("a Seatbelt profile allows DNS after it has hidden the folder of the resolver's socket", () => {
  const profile = toSeatbeltArguments({ rules: [{ path: "/var/run", access: "scratch" }] }).at(-2);
  const rules = profile.match(/^.*network-outbound.*$/gm);
  expect(rules.slice(-2)).toEqual([
    expect.stringContaining("(deny "),
    expect.stringMatching(/^\(allow .*mDNSResponder/),
  ]);
});

test.runIf(process.platform === "linux")(
  "the self-test mounts nothing on a temporary socket, which may be gone a moment later",
  async () => {
    const folder = scratchFolder();
    const server = createServer().listen(`${folder}/other.sock`);
    onTestFinished(() => void server.close());
    await once(server, "listening");
    writeFileSync(`${folder}/bwrap`, '#!/bin/sh\necho "$@" >&2', { mode: 0o755 });
    const { message } = await checkSandbox({ PATH: folder }).catch((error) => error);
    expect(message).toContain("--unshare-user");
    expect(message).not.toContain("other.sock");
  },
);
