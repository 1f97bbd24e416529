# shellcheck shell=bash
# Finds or installs the compiler and libraries. Sourced by the other scripts.

WEIR_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
WEIR_CACHE=${WEIR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/weir}

# shellcheck source=scripts/lib/debian.sh
source "$WEIR_ROOT/scripts/lib/debian.sh"

die() {
  echo "error: $*" >&2
  exit 1
}

# Prints the conda-style tool on PATH; fails if there is none or WEIR_TOOLCHAIN=system.
conda_tool() {
  [[ ${WEIR_TOOLCHAIN:-} != system ]] || return 1
  command -v micromamba || command -v mamba || command -v conda
}

# fill_once FOLDER NOTICE COMMAND...: runs the command, unless it has filled that folder before.
fill_once() {
  mkdir -p "${1%/*}"
  (
    flock 9
    [[ ! -e $1/.complete ]] || exit 0
    echo "$2" >&2
    rm -rf "$1"
    "${@:3}" >&2 && touch "$1/.complete"
  ) 9>"$1.lock"
}

# conda_env FILE: prints the prefix of the environment that FILE lists, creating it on first use.
conda_env() {
  local file=$1 tool prefix packages
  tool=$(conda_tool) || die "micromamba, mamba or conda is needed to install $file"
  prefix=$WEIR_CACHE/env-$(sha256sum <"$file" | cut -c1-12)
  mapfile -t packages < <(sed -n '/^dependencies:/,$s/^ *- *//p' "$file")
  fill_once "$prefix" "Installing the packages of ${file#"$WEIR_ROOT"/} into $prefix" \
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" || die "could not install the packages of $file"
  echo "$prefix"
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
    use_packages "${BUILD_PACKAGES[@]}"
    [[ -z $UNPACKED ]] || WEIR_CMAKE_FLAGS+=("-DCMAKE_PREFIX_PATH=$UNPACKED/usr")
  fi
  # Relative paths let every checkout share one cache.
  export CCACHE_DIR=${CCACHE_DIR:-$WEIR_CACHE/ccache} CCACHE_BASEDIR=$WEIR_ROOT CCACHE_NOHASHDIR=1
}

# Puts the Python of the tests, its modules and kcat on PATH.
use_test_tools() {
  local prefix=/usr
  if conda_tool >/dev/null; then
    prefix=$(conda_env "$WEIR_ROOT/scripts/lib/test-environment.yml") || exit 1
  fi
  export PATH=$prefix/bin:$PATH
  [[ $prefix != /usr ]] || use_packages "${TEST_PACKAGES[@]}"
}

# Puts valgrind on PATH.
use_valgrind() {
  local prefix
  if conda_tool >/dev/null; then
    prefix=$(conda_env "$WEIR_ROOT/scripts/lib/bench-environment.yml") || exit 1
    export PATH=$prefix/bin:$PATH
  else
    use_packages valgrind
  fi
}

# Builds the weir command and exports its path as WEIR_BIN, unless that is set.
use_weir() {
  if [[ -z ${WEIR_BIN:-} ]]; then
    "$WEIR_ROOT/scripts/build" weir >&2
    export WEIR_BIN=$WEIR_ROOT/build/release/bin/weir
  fi
  command -v "$WEIR_BIN" >/dev/null || die "WEIR_BIN is '$WEIR_BIN', which is not a program"
}

# build_dir FLAVOUR: each toolchain has build trees of its own.
build_dir() {
  if conda_tool >/dev/null; then
    echo "$WEIR_ROOT/build/conda-$1"
  else
    echo "$WEIR_ROOT/build/system-$1"
  fi
}
