#!/usr/bin/env bash
# Installs the peers into FOLDER, for `npm run bench -- --peers FOLDER`. It takes about 3 GB.
# It needs npm, apt-get (only to download, so not as root) and, for pueue and Bun, micromamba.
set -euo pipefail
mkdir -p "${1:?Usage: bench/install-peers.sh FOLDER}/bin"
cd "$1"

apt-get download taskwarrior task-spooler
for package in *.deb; do dpkg --extract "$package" debian && rm "$package"; done
ln -sf ../debian/usr/bin/{task,tsp} bin/

npm install --prefix npm --ignore-scripts --no-audit --no-fund backlog.md@1.52 task-master-ai@0.43
ln -sf ../npm/node_modules/.bin/{backlog,task-master,task-master-mcp} bin/

npm install --prefix orchestrators --ignore-scripts --no-audit --no-fund \
  ralph-tui@0.11.0 ralphy-cli@4.7.2 @ai-hero/sandcastle@0.13.0
ln -sf ../orchestrators/node_modules/.bin/{ralph-tui,ralphy} bin/

# ralph-tui runs on Bun.
micromamba create --yes --prefix "$PWD/conda" --channel conda-forge pueue=4.0.3 bun=1.3
ln -sf ../conda/bin/{pueue,pueued,bun} bin/
