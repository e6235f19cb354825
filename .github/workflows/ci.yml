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
    timeout-minutes: 40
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

  # Tests that need Linux namespaces or a program that is not installed skip themselves.
  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm test
      - run: npm run test:long
      - name: The sandbox's tests on Seatbelt, which may not skip themselves
        run: REQUIRE_ALL_TESTS=1 npx vitest run packages/sandbox

  # `tasks run` and `tasks work` need WSL, so this covers the build, lists, import, MCP and the board.
  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm run setup
      - run: >-
          npx vitest run packages/todo-v1 packages/formats
          packages/tools/test/list-tools.test.ts packages/tools/test/questions.test.ts
          packages/core/test/file-store.test.ts apps/mcp/test/protocol.test.ts
          apps/board/test/server.test.ts apps/cli/test/attention.test.ts
          apps/cli/test/several-ids.test.ts apps/cli/test/import-export.test.ts
