name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The tests take about 45 minutes on two cores.
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        if: runner.arch == 'X64'
      # Ubuntu's AppArmor denies these to ordinary users, and the sandboxes and private copies need them.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          SIDEEYE_TEST_REQUIRE_SANDBOX: 1

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        id: demo
        continue-on-error: true
        with:
          args: demo
      - name: The demo finds its bug
        run: test "$STATUS" = 1
        env:
          STATUS: ${{ steps.demo.outputs.exit-code }}

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task demo
      # The other tests explore Apple's own sh and coreutils, which take no inserted library.
      - run: deno task test tests/portable
