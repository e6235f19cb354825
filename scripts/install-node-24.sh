#!/usr/bin/env bash
# Puts Node 24 where the tests look for it: the MCP conformance suite does not run on Node 20.
set -euo pipefail

folder="${TEST_CACHE_DIR:-$(cd "$(dirname "$0")/.." && pwd)/.cache}/node24"
[[ ! -x $folder/bin/node ]] || exit 0

# The one on PATH, or one that a GitHub runner keeps.
for node in "$(command -v node)" "${RUNNER_TOOL_CACHE:-}"/node/24.*/*/bin/node; do
  if [[ -x $node && $("$node" --version) == v24.* ]]; then
    mkdir -p "$folder/bin"
    exec ln -sf "$node" "$folder/bin/node"
  fi
done

if ! command -v micromamba >/dev/null; then
  echo "Install micromamba, or link Node 24 as $folder/bin/node." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge nodejs=24
