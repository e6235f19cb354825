name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - name: Fetch Node 24, which the MCP conformance suite needs in either job
        uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - name: Let the tests make namespaces of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
