#!/usr/bin/env bash
# Installs what the tests of `tasks pr` need: gh, and GitHub's published description of its API.
set -euo pipefail

cache="${TEST_CACHE_DIR:-$(cd "$(dirname "$0")/.." && pwd)/.cache}"

if [[ ! -f $cache/github-api/api.github.com.json ]]; then
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  # The package unpacks to several hundred megabytes, of which the tests read one file.
  (cd "$download" && npm pack --silent @octokit/openapi@24.0.0 >/dev/null)
  tar -xzf "$download"/*.tgz -C "$download" --strip-components=2 package/generated/api.github.com.json
  mkdir -p "$cache/github-api"
  mv "$download/api.github.com.json" "$cache/github-api/"
fi

if command -v gh >/dev/null || [[ -x $cache/gh/bin/gh ]]; then exit 0; fi
if ! command -v micromamba >/dev/null; then
  echo "Install gh or micromamba." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$cache/gh" --channel conda-forge gh
