#!/usr/bin/env bash
# Installs the MCP conformance suite for the tests. It needs Node 22 or later to run, so it cannot
# be a dependency of the workspace.
set -euo pipefail

version=0.1.16
folder="${TEST_CACHE_DIR:-$(cd "$(dirname "$0")/.." && pwd)/.cache}/mcp-conformance"

if grep -qs "\"version\": \"$version\"" "$folder/node_modules/@modelcontextprotocol/conformance/package.json"; then
  exit 0
fi
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel error \
  "@modelcontextprotocol/conformance@$version"
