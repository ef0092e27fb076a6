#!/usr/bin/env bash
# What Counterflow is built with, and how quickstart and .ci/run install it.
# shellcheck disable=SC2034 # The scripts that source this file read the lists.

llvm_version=22

apt_packages=(
  "clang-$llvm_version" "clang-tools-$llvm_version" "libclang-rt-$llvm_version-dev"
  "libclang-$llvm_version-dev" "llvm-$llvm_version-dev" "llvm-$llvm_version-tools"
  cmake ninja-build make g++ python3 python3-pytest python3-pytest-xdist python3-yaml
  libcli11-dev libfmt-dev liblz4-dev liblzma-dev libspdlog-dev libxxhash-dev
  libyaml-cpp-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
  libgmock-dev libgtest-dev librapidcheck-dev
)

# Users' programs are compiled against this C library and C++ library. Old ones
# let a program run on machines other than the one that built it.
# An older spdlog does not say which fmt it can use.
conda_packages=(
  "clangxx=$llvm_version" "clangdev=$llvm_version" "llvmdev=$llvm_version" "lit=$llvm_version"
  "sysroot_linux-64=2.28" "libstdcxx-devel_linux-64=12" "libgcc-devel_linux-64=12"
  cmake ninja make python pytest pytest-xdist pyyaml zlib libxml2-devel liblzma-devel liblzma-static
  cli11 fmt lz4-c lz4-c-static "spdlog>=1.15" xxhash yaml-cpp zstd-static nlohmann_json
  gmock gtest rapidcheck
)

# The tests compare with plain clang, whose headers include one of cuRAND's.
conda_cuda_packages=(
  cuda-nvcc-tools cuda-nvvm-tools cuda-nvvm-impl cuda-crt-dev_linux-64
  cuda-nvcc-dev_linux-64 cuda-cudart-dev cuda-cudart-static
  cuda-cccl cuda-driver-dev cuda-profiler-api cuda-nvdisasm cuda-cuobjdump
  cuda-cupti-dev cuda-nvtx-dev libcurand-dev
)

say() { echo "== $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

# Prints a command, then runs it.
show() {
  echo "\$ $*"
  "$@"
}

# apt_install PACKAGE...: succeeds if they are all there afterwards.
apt_install() {
  command -v apt-get >/dev/null || return 1
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    # sudo may ask for a password only where someone can type it.
    command -v sudo >/dev/null || return 1
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; } || return 1
    as_root=(sudo)
  fi
  say "installing with apt: ${missing[*]}"
  # One unreachable source fails the update, though the others may do.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

# conda_install PREFIX PACKAGE...: installs them unless it already has.
# Returns 1 if there is no conda to do it with.
conda_install() {
  local prefix=$1 conda action=create
  shift
  local stamp=$prefix/.counterflow-packages cache=${prefix%/*}/cache
  [[ ! -f $stamp || $(<"$stamp") != "$*" ]] || return 0
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $conda ]] || return 1

  say "installing from conda-forge into $prefix: $*"
  [[ ! -d $prefix/conda-meta ]] || action=install
  mkdir -p "$cache"
  MAMBA_ROOT_PREFIX=$cache CONDA_PKGS_DIRS=$cache/pkgs CONDA_REGISTER_ENVS=false \
    "$conda" $action --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "$@" >"$cache/log" 2>&1 || {
    tail -n 30 "$cache/log" >&2
    die "$conda failed; $cache/log has all that it said"
  }
  echo "$*" >"$stamp"
}
