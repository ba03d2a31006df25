name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.11" }
          - { os: ubuntu-24.04, python: "3.x" } # the newest
          - { os: ubuntu-24.04-arm, python: "3.12" }
          - { os: macos-15, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Run the README's test command
        run: |
          tests=$(grep -m1 '^python3 -m venv .*pytest$' README.md)
          bash -c "$tests"
