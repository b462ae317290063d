name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # So that tools/loopback-only can cut the drivers off from the network, and Chromium has shared memory.
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN --shm-size 1g
    env:
      CCACHE_DIR: /cache/ccache
      CCACHE_MAXSIZE: 1G
      XDG_CACHE_HOME: /cache
    steps:
      # Without git, the next step would fetch an archive and not a repository.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make zstd
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-go@v6
        with:
          go-version: "1.25"
          cache: false
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - uses: actions/cache@v4
        with:
          path: /cache
          key: build-${{ github.sha }}
          restore-keys: build-
      - run: .ci/run
