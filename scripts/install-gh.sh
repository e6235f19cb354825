#!/usr/bin/env bash
# Installs what the stand-in for GitHub needs: gh, and GitHub's published schemas.
set -euo pipefail

cache="${TEST_CACHE_DIR:-$(cd "$(dirname "$0")/.." && pwd)/.cache}"

download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
mkdir -p "$cache/github-api"

# The packages unpack to several hundred megabytes, of which the tests read two files.
extract() {
  local file=$cache/github-api/${2##*/}
  [[ -f $file ]] && return
  tar -xzf "$download/$(cd "$download" && npm pack --silent "$1")" -C "$download" "package/$2"
  mv "$download/package/$2" "$file"
}
extract @octokit/openapi@24.0.0 generated/api.github.com.json
extract @octokit/graphql-schema@16.0.0 schema.graphql

if command -v gh >/dev/null || [[ -x $cache/gh/bin/gh ]]; then exit 0; fi
if ! command -v micromamba >/dev/null; then
  echo "Install gh or micromamba." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$cache/gh" --channel conda-forge gh
