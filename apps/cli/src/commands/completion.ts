import { bashScript } from "../completion/bash.js";
import { fishScript } from "../completion/fish.js";
import { loadGrammar } from "../completion/grammar.js";
import { zshScript } from "../completion/zsh.js";
import { defineCommand } from "../framework/command.js";

const scripts = { bash: bashScript, zsh: zshScript, fish: fishScript };

export default defineCommand({
  arguments: { shell: { choices: ["bash", "zsh", "fish"], help: "The shell" } },
  examples: [
    "echo 'eval \"$(tasks completion bash)\"' >> ~/.bashrc",
    "echo 'eval \"$(tasks completion zsh)\"' >> ~/.zshrc    # after compinit",
    "tasks completion fish > ~/.config/fish/completions/tasks.fish",
  ],
  async run({ shell }) {
    const script = scripts[shell](await loadGrammar());
    return { json: { shell, script }, text: () => script };
  },
});
