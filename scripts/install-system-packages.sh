#!/usr/bin/env bash
# Installs, with apt, those programs that the tests drive and this machine lacks.
set -euo pipefail
PATH="$PATH:/usr/sbin:/sbin"

missing=()
for pair in chromium:chromium tmux:tmux zsh:zsh fish:fish ip:iproute2 ps:procps script:bsdutils \
  pgbouncer:pgbouncer openssl:openssl git-lfs:git-lfs git-crypt:git-crypt firefox-esr:firefox-esr bwrap:bubblewrap; do
  command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
done
compgen -G "/usr/lib/postgresql/*/bin/postgres" >/dev/null || missing+=(postgresql)
[[ ${#missing[@]} -gt 0 ]] || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120)
[[ $EUID -eq 0 ]] || apt=(sudo "${apt[@]}")
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
