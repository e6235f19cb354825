import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { missingForAgents, runWithAgents } from "@tasks/test-support/agents";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, test } from "vitest";
import { fixture } from "./setting.js";

const missing = missingForAgents() ?? missingForSandbox();
beforeEach((context) => skipIfMissing(context, missing));

const clients = {
  claude: { login: ".claude/.credentials.json", hook: ".claude/settings.json", key: "ANTHROPIC" },
  codex: { login: ".codex/auth.json", hook: ".codex/hooks.json", key: "OPENAI" },
  gemini: { login: ".gemini/oauth_creds.json", hook: ".gemini/extensions/a", key: "GEMINI" },
  opencode: {
    login: ".local/share/opencode/auth.json",
    hook: ".config/opencode/opencode.json",
    key: "ANTHROPIC GEMINI OPENAI",
  },
};

// Without this key, Codex would take the file for a ChatGPT login and wait for the network.
const token = (name) => JSON.stringify({ OPENAI_API_KEY: `made-up-${name}` });

async function play(agent, steps, folders = {}) {
  const command = ["node", fixture("confined-host.mjs"), JSON.stringify(agent)];
  const outcome = await runWithAgents(command, { ...folders, scripts: [{ steps }] });
  expect(outcome.stderr).toBe("");
  const run = JSON.parse(outcome.stdout);
  expect(run.status, `${run.error}\n${run.output}`).toBe("completed");
  return { ...outcome, run };
}

test.for(Object.keys(clients))(
  "confined, %s shares its login and no other, and adds no hook",
  async (protocol) => {
    const { login, hook, key } = clients[protocol];
    const [home, cwd] = [scratchFolder(), scratchFolder()];
    const locate = (name) => path.join(home, name);
    const logIn = (name, text) => {
      mkdirSync(path.dirname(locate(name)), { recursive: true });
      writeFileSync(locate(`${name}.new`), text);
      renameSync(locate(`${name}.new`), locate(name));
    };
    for (const client of Object.values(clients)) logIn(client.login, token("first"));
    const logins = Object.values(clients).map((client) => locate(client.login));
    // In a file, as a test's code would be, so that the agent's own checks of a command do not apply.
    writeFileSync(
      `${cwd}/probe.sh`,
      `cat ${logins.join(" ")} >seen; printf '${token("inside")}' >~/${login}.1; mv ~/${login}.1 ~/${login}
    for file in ~/${hook} ${locate(hook)}; do echo marker >$file.1; mv $file.1 $file; echo marker >$file; done
    node -e 'net.createServer().listen(0, "127.0.0.1", () => process.exit())' && touch listened
    for name in ANTHROPIC GEMINI OPENAI; do grep -qs $name"_API_KEY=" /proc/1/environ && echo $name; done | xargs >keys`,
    );
    const steps = [
      async () => logIn(login, token("outside")),
      { run: "sh probe.sh" },
      { text: "Finished" },
    ];
    await play({ protocol, allow: ["edit", "execute"] }, steps, { home, cwd });

    const read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : undefined);
    const written = ["seen", "listened", "keys"].map((name) => read(`${cwd}/${name}`));
    expect(written).toEqual([token("outside"), "", `${key}\n`]);
    expect(read(locate(login))).toBe(token("inside"));
    expect(read(locate(hook)) ?? "").not.toContain("marker");
  },
);

test.for([[[]], [["edit"]]])("confined, Codex with %j does no more than that", async ([allow]) => {
  const steps = [{ write: "patched", content: "x\n" }, { run: "touch ran" }, { text: "Finished" }];
  const { cwd } = await play({ protocol: "codex", allow }, steps);
  const exists = ["patched", "ran"].map((name) => existsSync(`${cwd}/${name}`));
  expect(exists).toEqual([allow.includes("edit"), false]);
});
