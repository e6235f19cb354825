#!/usr/bin/env bash
# Installs Codex, its ACP adapter, Gemini CLI and OpenCode for the tests (test/support/README.md).
set -euo pipefail

arch=$(node -p process.arch)
packages=(
  "node-linux-$arch@24.24.0"
  @openai/codex@0.177.4
  @agentclientprotocol/codex-acp@2.14.1
  @google/gemini-cli@0.72.0
  "opencode-linux-$arch@1.19.5"
)
folder="${TEST_CACHE_DIR:-$(dirname "$0")/../.cache}/agents"

is_installed() {
  for package in "${packages[@]}"; do
    grep -qs "\"version\": \"${package##*@}\"" "$folder/node_modules/${package%@*}/package.json" || return 1
  done
}

if is_installed; then exit 0; fi
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-package-lock "${packages[@]}"
