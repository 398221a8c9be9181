# Builds the packages from a tag and tests them on several systems. They are kept as an artifact of the run, and are
# published nowhere.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag is the project's version
        run: grep -F "project(weft VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - name: Test the portable build
        run: make test BUILD=build/portable TOOLCHAIN=conda-forge
      - name: Make the packages
        run: make package
      - name: Lint the wheel and the rpm
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq rpmlint ocl-icd-libopencl1
          rpmlint --rpmlintrc packaging/weft.rpmlintrc build/packages/*.rpm
          pipx run auditwheel show build/packages/*.whl | tee audit.txt
          grep -qE 'manylinux_2_(1[0-9]|2[0-8])_' <(head -4 audit.txt)
      - name: Test the conda package, and pip's build from git
        run: tests/integration/packages/run.sh build/packages conda "git+file://$PWD"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages
          if-no-files-found: error

  install:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - { image: "ubuntu:22.04", formats: tarball deb wheel }
          - { image: "ubuntu:24.04", formats: tarball deb wheel }
          - { image: "debian:13", formats: tarball deb wheel }
          - { image: "almalinux:8", formats: tarball rpm }
          - { image: "almalinux:9", formats: tarball rpm wheel }
          - { image: "fedora:latest", formats: tarball rpm wheel }
          - { image: "archlinux:latest", formats: tarball wheel }
    container: ${{ matrix.image }}
    steps:
      - name: Install a loader, Python and the test's tools
        env:
          IMAGE: ${{ matrix.image }}
          DEBIAN_FRONTEND: noninteractive
        run: |
          case $IMAGE in
          ubuntu* | debian*) apt-get update -qq && apt-get install -qq ocl-icd-libopencl1 python3-venv xz-utils ;;
          archlinux*) pacman -Syu --noconfirm ocl-icd python diffutils ;;
          *) dnf install -y ocl-icd python3 tar xz diffutils findutils ;;
          esac
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - name: Install and run the packages
        run: tests/integration/packages/run.sh packages ${{ matrix.formats }}
