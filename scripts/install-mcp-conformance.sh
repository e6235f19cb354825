#!/usr/bin/env bash
# Installs the MCP conformance suite for the tests. It needs Node 22 or later to run, so it cannot
# be a dependency of the workspace.
set -euo pipefail

cache="${TEST_CACHE_DIR:-$(cd "$(dirname "$0")/.." && pwd)/.cache}"
npm install --prefix "$cache/mcp-conformance" --ignore-scripts --no-audit --no-fund \
  --loglevel error @modelcontextprotocol/conformance@0.1.16
