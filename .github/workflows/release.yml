name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    # The tests take about 45 minutes on two cores.
    timeout-minutes: 180
    env:
      SIDEEYE_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: mamba-org/setup-micromamba@v2
      - name: Refuse a tag that is not the version
        run: test "$(deno run -A cli/main.ts version)" = "sideeye ${GITHUB_REF_NAME#v}"
      # Ubuntu's AppArmor denies these to ordinary users, and the sandboxes and private copies need them.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          SIDEEYE_TEST_REQUIRE_SANDBOX: 1
      - run: deno task release
      - name: Run what will be shipped
        run: |
          tar -xzf dist/release/*-x86_64-linux.tar.gz -C "$RUNNER_TEMP" --strip-components=1
          status=0
          "$RUNNER_TEMP/sideeye" demo || status=$?
          test "$status" = 1
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/release/*
        env:
          GH_TOKEN: ${{ github.token }}
