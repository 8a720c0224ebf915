# Builds and tries the wheels and the source package. For a tag such as v0.2.0 it also publishes them.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The stable ABI makes one wheel serve every Python from 3.11. Each is built on its own kind of CPU.
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15
          - macos-15-intel
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
          rust-toolchain: stable
          target: ${{ matrix.runner == 'windows-11-arm' && 'aarch64' || '' }}
      - run: python -m pip install dist/*.whl
      - run: python xtask/installed.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup update stable
      - run: pipx run maturin sdist --out dist
      - run: python -m pip install dist/*.tar.gz
      - run: python xtask/installed.py
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  # PyPI must list this workflow, with the environment pypi, as a trusted publisher.
  publish:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag is the version
        run: test -f "dist/nestcv-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: pypa/gh-action-pypi-publish@release/v1
