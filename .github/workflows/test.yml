name: Test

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
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
          cache: maven
      # The test kit installs each Postgres release with it.
      - uses: mamba-org/setup-micromamba@v2
      # The runner has Docker, but only the test kit's local processes have been tested.
      - run: mvn --batch-mode --no-transfer-progress verify -Dwalhouse.servers=local
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-reports
          path: |
            */target/*-reports
            integration-tests/target/model-*.log
