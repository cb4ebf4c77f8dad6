# A tag `vVERSION` publishes the archives and the wheels. Run by hand, it only builds and tries them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, os: macos-15-intel }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-pc-windows-msvc, os: windows-2025 }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag and the address against Cargo.toml
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" <(tr -d '\r' <Cargo.toml)
          grep -Fx "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" <(tr -d '\r' <Cargo.toml)
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # On Linux it builds in a manylinux container, so the programs need only an old glibc.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out dist
      - name: Make the archive from the wheel's program
        run: |
          python -m zipfile --extract dist/*.whl wheel
          chmod +x wheel/*.data/scripts/*
          sh packaging/archive "$TARGET" wheel/*.data/scripts archives
      - name: Try both
        run: |
          python -m pip install --no-index dist/*.whl
          sh packaging/try overlay-lint
          tar -xzf "archives/overlay-lint-$TARGET.tar.gz"
          sh packaging/try "./overlay-lint-$TARGET/overlay-lint"
          python -c 'import pathlib; print("OVERLAY_LINT_DOWNLOADS=" + pathlib.Path("archives").resolve().as_uri())' >>"$GITHUB_ENV"
      - name: Try the Action with that archive
        uses: ./
        with:
          paths: fixtures/spirv-backends/pass
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            archives
            dist

  github:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes archives/* dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  pypi:
    needs: github
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
