# Builds and tests the binaries, the wheels and the source distribution. For a tag, it attaches them
# to that release. See docs/releasing.md.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

# Do not set RUSTFLAGS: it would replace the flags of .cargo/config.toml.
env:
  RUSTUP_TOOLCHAIN: "1.100"
  MACOSX_DEPLOYMENT_TARGET: "11.0"

jobs:
  metadata:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.manifest.outputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Read the version
        id: manifest
        shell: python
        run: |
          import os, sys, tomllib
          from pathlib import Path

          package, extension = (
              tomllib.loads(Path(path).read_text())["package"]
              for path in ["Cargo.toml", "python/Cargo.toml"]
          )
          version = package["version"]
          if extension["version"] != version:
              sys.exit(f"python/Cargo.toml has version {extension['version']}, expected {version}")
          if os.environ["GITHUB_REF_TYPE"] == "tag":
              if os.environ["GITHUB_REF_NAME"] != f"v{version}":
                  sys.exit(f"the tag is {os.environ['GITHUB_REF_NAME']}, expected v{version}")
              url = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
              if package.get("repository") != url:
                  sys.exit(f"cargo binstall requires `repository = \"{url}\"` in Cargo.toml")
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print(f"version={version}", file=output)

  build:
    needs: metadata
    strategy:
      fail-fast: false
      matrix:
        # The containers have glibc 2.28, so the files also run on older distributions.
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - target: x86_64-apple-darwin
            runner: macos-26-intel
          - target: aarch64-apple-darwin
            runner: macos-26
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
          - target: aarch64-pc-windows-msvc
            runner: windows-11-arm
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
      # These names must match `package.metadata.binstall` in Cargo.toml.
      ARCHIVE_NAME: a2ui-batch-${{ matrix.target }}-v${{ needs.metadata.outputs.version }}
      ARCHIVE_SUFFIX: ${{ contains(matrix.target, 'windows') && '.zip' || '.tgz' }}
      ARCHIVE_MODULE: ${{ contains(matrix.target, 'windows') && 'zipfile' || 'tarfile' }}
      PROGRAM_NAME: a2ui-batch${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        if: ${{ !matrix.container }}
        with:
          python-version: "3.13"
      - name: Add Python and rustup to the container
        if: ${{ matrix.container }}
        run: |
          curl --fail --silent --show-error https://sh.rustup.rs |
            sh -s -- -y --default-toolchain none --no-modify-path
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp313-cp313/bin >>"$GITHUB_PATH"
      - name: Install Rust and maturin
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
          python -m pip install "maturin>=1.9.4,<2"
      - name: Build the program
        # With a static C runtime, Windows needs no Visual C++ redistributable.
        run: |
          cargo build --release --locked --target "$TARGET" \
            --config "target.'cfg(windows)'.rustflags = ['-C', 'target-feature=+crt-static']"
      - name: Create and test the archive
        run: |
          mkdir dist "$ARCHIVE_NAME"
          cp "target/$TARGET/release/$PROGRAM_NAME" README.md CHANGELOG.md LICENSE "$ARCHIVE_NAME"
          python -m "$ARCHIVE_MODULE" --create "dist/$ARCHIVE_NAME$ARCHIVE_SUFFIX" "$ARCHIVE_NAME"
          python -m "$ARCHIVE_MODULE" --extract "dist/$ARCHIVE_NAME$ARCHIVE_SUFFIX" target/extracted
          bash .github/smoke_test.sh "$PWD/target/extracted/$ARCHIVE_NAME/$PROGRAM_NAME"
      - name: Build the wheel
        run: python -m maturin build --release --locked --target "$TARGET" --compatibility pypi --out dist
      - name: Install and test the wheel
        run: |
          python -m pip install --no-index --find-links dist a2ui-batch
          python .github/smoke_test.py
          bash .github/smoke_test.sh python -m a2ui_batch
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    needs: metadata
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          # The oldest version that the package supports.
          python-version: "3.10"
      - name: Install Rust and maturin
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          python -m pip install "maturin>=1.9.4,<2"
      - name: Build the source distribution
        run: python -m maturin sdist --out dist
      - name: Install and test it
        run: |
          python -m pip install dist/*.tar.gz
          python .github/smoke_test.py
          bash .github/smoke_test.sh python -m a2ui_batch
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  attach:
    needs: [build, sdist]
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Attach the files to the release, which is a draft if it is new
        working-directory: dist
        run: |
          sha256sum -- a2ui* >SHA256SUMS
          if ! gh release view "$GITHUB_REF_NAME" >/dev/null; then
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md."
          fi
          gh release upload "$GITHUB_REF_NAME" --clobber ./*
