import { renderBashScript } from "../completion/bash.js";
import { renderFishScript } from "../completion/fish.js";
import { loadGrammar } from "../completion/grammar.js";
import { renderZshScript } from "../completion/zsh.js";
import { type Command, defineCommand } from "../framework/command.js";
import type { CommandGroups } from "../framework/command-groups.js";

const scripts = { bash: renderBashScript, zsh: renderZshScript, fish: renderFishScript };

/** Takes the commands as an argument, since importing their table would be circular. */
export default function createCompletionCommand(groups: CommandGroups): Command {
  return defineCommand({
    arguments: { shell: { choices: ["bash", "zsh", "fish"], help: "The shell" } },
    examples: [
      "echo 'eval \"$(tasks completion bash)\"' >> ~/.bashrc",
      "echo 'eval \"$(tasks completion zsh)\"' >> ~/.zshrc    # after compinit",
      "mkdir -p ~/.config/fish/completions; tasks completion fish > ~/.config/fish/completions/tasks.fish",
    ],
    async run({ shell }) {
      const script = scripts[shell](await loadGrammar(groups));
      return { json: { shell, script }, text: () => script };
    },
  });
}
