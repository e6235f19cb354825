#!/usr/bin/env bash
# Installs the peers into FOLDER, for `npm run bench -- --peers FOLDER`. It takes 1.5 GB.
# It needs npm, apt-get (only to download: no root) and, for pueue, micromamba.
set -euo pipefail
mkdir -p "${1:?Usage: bench/install-peers.sh FOLDER}/bin"
cd "$1"

apt-get download taskwarrior task-spooler
for package in *.deb; do dpkg --extract "$package" debian && rm "$package"; done
ln -sf ../debian/usr/bin/{task,tsp} bin/

npm install --prefix npm --ignore-scripts --no-audit --no-fund backlog.md@1.52 task-master-ai@0.43
ln -sf ../npm/node_modules/.bin/{backlog,task-master,task-master-mcp} bin/

micromamba create --yes --prefix "$PWD/conda" --channel conda-forge pueue=4.0.3
ln -sf ../conda/bin/{pueue,pueued} bin/
