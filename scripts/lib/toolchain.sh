# shellcheck shell=bash
# Finds or installs the compiler and libraries. Sourced by the other scripts.

WEIR_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
WEIR_CACHE=${WEIR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/weir}

die() {
  echo "error: $*" >&2
  exit 1
}

# Prints the conda-style tool on PATH; fails if there is none or WEIR_TOOLCHAIN=system.
conda_tool() {
  [[ ${WEIR_TOOLCHAIN:-} != system ]] || return 1
  command -v micromamba || command -v mamba || command -v conda
}

# conda_env FILE: prints the prefix of the environment that FILE lists, creating it on first use.
conda_env() {
  local file=$1 tool prefix
  tool=$(conda_tool) || die "micromamba, mamba or conda is needed to install $file"
  prefix=$WEIR_CACHE/env-$(sha256sum <"$file" | cut -c1-12)
  mkdir -p "$WEIR_CACHE"
  (
    flock 9
    [[ ! -e $prefix/.complete ]] || exit 0
    echo "Installing the packages of ${file#"$WEIR_ROOT"/} into $prefix" >&2
    rm -rf "$prefix"
    local -a packages
    mapfile -t packages < <(sed -n '/^dependencies:/,$s/^ *- *//p' "$file")
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "${packages[@]}" >&2 || exit 1
    touch "$prefix/.complete"
  ) 9>"$prefix.lock" || die "could not install the packages of $file"
  echo "$prefix"
}

# apt_install PACKAGE...: installs those that are missing, or says how to.
apt_install() {
  command -v dpkg-query >/dev/null ||
    die "put micromamba, mamba or conda on PATH, or install your system's equivalents of: $*"
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || die "system packages are missing; run: sudo apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Puts the toolchain on PATH, and sets WEIR_CMAKE_FLAGS and WEIR_PREFIX (empty for the system's).
use_toolchain() {
  WEIR_PREFIX=
  WEIR_CMAKE_FLAGS=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  if conda_tool >/dev/null; then
    WEIR_PREFIX=$(conda_env "$WEIR_ROOT/environment.yml") || exit 1
    export PATH=$WEIR_PREFIX/bin:$PATH
    export PKG_CONFIG_PATH=$WEIR_PREFIX/lib/pkgconfig
    WEIR_CMAKE_FLAGS+=("-DCMAKE_PREFIX_PATH=$WEIR_PREFIX" "-DCMAKE_CXX_COMPILER=$WEIR_PREFIX/bin/g++")
  else
    apt_install git g++ cmake ninja-build ccache pkg-config librdkafka-dev librocksdb-dev \
      libgtest-dev libgmock-dev librapidcheck-dev nlohmann-json3-dev libcli11-dev libfmt-dev \
      zlib1g-dev libprotobuf-dev libcpp-httplib-dev prometheus-cpp-dev libsqlite3-dev \
      libbenchmark-dev
  fi
  # Relative paths let every checkout share one cache.
  export CCACHE_DIR=${CCACHE_DIR:-$WEIR_CACHE/ccache} CCACHE_BASEDIR=$WEIR_ROOT CCACHE_NOHASHDIR=1
}
