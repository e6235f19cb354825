#!/usr/bin/env bash
# Installs the Claude Code client that the interoperability tests drive (test/support/README.md).
set -euo pipefail

version=2.1.358
folder="${TEST_CACHE_DIR:-$(dirname "$0")/../.cache}/claude-code"

if grep -qs "\"version\": \"$version\"" "$folder"/node_modules/@anthropic-ai/claude-code-*/package.json; then
  exit 0
fi
mkdir -p "$folder"
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-package-lock \
  "@anthropic-ai/claude-code@$version"
