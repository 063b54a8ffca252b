name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # A container is chosen before its job can read a file.
  python:
    runs-on: ubuntu-latest
    outputs:
      version: ${{ steps.read.outputs.version }}
    steps:
      - uses: actions/checkout@v5
      - id: read
        run: echo "version=$(cat .python-version)" >> "$GITHUB_OUTPUT"

  test:
    needs: python
    runs-on: ubuntu-latest
    # Debian, as root, so that `make test` can fetch Chromium and Prometheus.
    container: python:${{ needs.python.outputs.version }}-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make test

  install-count-serve:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install --constraint constraints.txt ".[serve]" httpx
      - run: python .github/smoke.py
