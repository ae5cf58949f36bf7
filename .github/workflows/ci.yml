name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    # .ci/run installs Debian 12's packages, Postgres 15 among them.
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 40
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git procps
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-reports
          path: "**/target/surefire-reports"
